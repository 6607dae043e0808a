/* Public traces, in the folder that FLASH_TRACES names, against the table in its CREDITS.md. */
#include "unit.h"

#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "pool/sim/tenant.h"

static const struct expected {
    const char *file;
    int64_t requests;
    double seconds, mean_kib, reads_percent, unaligned_percent;
    enum tenant_kind kind;
} TABLE[] = {
    { "tencent-small-random.csv.gz", 50000, 54, 9.0, 82, 0, TENANT_LATENCY },
    { "tencent-mixed-60r.csv.gz", 50000, 147, 11.8, 60, 0, TENANT_LATENCY },
    { "tencent-mixed-75r.csv.gz", 50000, 87, 12.5, 76, 0, TENANT_LATENCY },
    { "tencent-large-reads.csv.gz", 50000, 77, 25.0, 83, 0, TENANT_LATENCY },
    { "msr-write-heavy.trace.gz", 10000, 243, 5.4, 20, 43, TENANT_LATENCY },
    { "websearch.disksim.gz", 24783, 60, 15.1, 100, 0, TENANT_LATENCY },
    { "tpcc.disksim.gz", 6999, 0.137, 8.3, 63, 87, TENANT_LATENCY },
    { "msr-burst.trace.gz", 10000, 1.02, 12.7, 83, 0, TENANT_BANDWIDTH },
    { "ycsb-rocksdb.blkparse.gz", 1694, 0.68, 114, 100, 0, TENANT_BANDWIDTH },
    { "cloudphysics-vm.vscsi.gz", 113872, 7200, 36.1, 41, 100, TENANT_BANDWIDTH },
};

static void each_agrees_with_the_table(void **state)
{
    (void)state;
    for (const struct expected *e = TABLE; e < TABLE + WEIR_COUNT_OF(TABLE); e++) {
        double count = (double)e->requests, unaligned = 0;
        struct weir_error err;
        struct trace *t;

        print_message("%s\n", e->file);
        if (trace_load(e->file, TRACE_AUTO, &t, &err) < 0)
            fail_msg("%s", err.text);
        WEIR_EACH (access, &t->accesses)
            unaligned += access->offset_bytes % 4096 || access->bytes % 4096;
        assert_int_equal(t->accesses.count, e->requests);
        /* Spreading adds the last second. */
        assert_float_equal(t->period_ns / 1e9, e->seconds, 0.02 * e->seconds);
        assert_float_equal((t->read_bytes + t->write_bytes) / 1024.0 / count, e->mean_kib,
                           0.01 * e->mean_kib);
        assert_float_equal(100.0 * t->reads / count, e->reads_percent, 0.6);
        assert_float_equal(100 * unaligned / count, e->unaligned_percent, 0.6);
        assert_int_equal(tenant_kind(&(struct tenant){ .trace = t }), e->kind);
        trace_destroy(t);
    }
}

static void each_is_known_without_its_name(void **state)
{
    char *bytes = weir_new(char, 8 * MIB);

    (void)state;
    for (const struct expected *e = TABLE; e < TABLE + WEIR_COUNT_OF(TABLE); e++) {
        gzFile file = gzopen(e->file, "rb");
        struct trace *t;

        assert_int_equal(trace_parse("", TRACE_AUTO, bytes, gzread(file, bytes, 8 * MIB), &t, NULL),
                         0);
        assert_non_null(strstr(e->file, trace_format_names[t->format]));
        trace_destroy(t);
        gzclose(file);
    }
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_agrees_with_the_table),
        cmocka_unit_test(each_is_known_without_its_name),
    };
    const char *folder = getenv("FLASH_TRACES");

    if (chdir(folder ? folder : TRACES) != 0) {
        printf("skipped: no %s; set FLASH_TRACES\n", folder ? folder : TRACES);
        return 77;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
