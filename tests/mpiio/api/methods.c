/* A hint forces a method, except where the method is unsafe; the report says which was taken. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/report.h"

enum {
    BLOCK_BYTES = 8 * KIB,
    BLOCKS = 32
};

struct expectation {
    const char *hints;
    const char *written_by;
    const char *read_by;
};

static void transfer_and_report(const struct test *test, const char *hints, struct report *report)
{
    uint8_t *image = bytes_pattern(test->ranks * BLOCKS * BLOCK_BYTES, 1);
    struct strided blocks = blocks_in_turn(test, BLOCK_BYTES, BLOCKS);
    struct method collective = { "collective", hints, .aggregates = true };
    struct test hinted = *test;

    check_step("%s", hints);
    hinted.method = &collective;
    disk_put(test, "", 0);
    MPI_File file = file_open(&hinted, MPI_MODE_RDWR, WITH_REPORT);
    CHECK_OK(file_write_blocks(&hinted, file, blocks, image));
    CHECK_DISK(test, image, test->ranks * BLOCKS * BLOCK_BYTES);
    file_check_blocks(&hinted, file, blocks, image);
    report_close(test, &file, report);
    free(image);
}

static void check_methods(const struct test *test, struct expectation expected)
{
    struct report report;

    if (test->in_memory && strcmp(expected.written_by, "aggregate") != 0)
        expected.written_by = "memory";
    if (test->in_memory && strcmp(expected.read_by, "aggregate") != 0)
        expected.read_by = "memory";
    transfer_and_report(test, expected.hints, &report);
    CHECK_EQUAL(report_bytes(&report, "write", expected.written_by),
                test->ranks * BLOCKS * BLOCK_BYTES);
    CHECK_EQUAL(report_bytes(&report, "read", expected.read_by),
                test->ranks * BLOCKS * BLOCK_BYTES);
}

static void a_forced_method_is_taken(const struct test *test)
{
    const struct expectation rows[] = {
        { methods[METHOD_PLAIN].hints, "plain", "plain" },
        { methods[METHOD_SIEVE].hints, "sieve", "sieve" },
        { methods[METHOD_SIEVE_SMALL].hints, "sieve", "sieve" },
        { methods[METHOD_MAP].hints, "map", "map" },
        { methods[METHOD_AGGREGATE].hints, "aggregate", "aggregate" },
        { methods[METHOD_AGGREGATE_SMALL].hints, "aggregate", "aggregate" },
        { "romio_no_indep_rw=true", "aggregate", "aggregate" },
        { "weir_method=plain romio_cb_write=enable romio_cb_read=disable", "aggregate", "plain" },
    };

    for (int i = 0; i < LENGTH(rows); i++)
        check_methods(test, rows[i]);
}

static void direct_is_taken(const struct test *test)
{
    struct io_uring_params parameters = { 0 };

    disk_put(test, "", 0);
    int ring = (int)syscall(SYS_io_uring_setup, 1, &parameters);
    int fd = open(test->path, O_RDWR | O_DIRECT);
    if (ring < 0 || fd < 0)
        test_skip("this machine offers no io_uring or no O_DIRECT");
    else
        check_methods(test,
                      (struct expectation){ methods[METHOD_DIRECT].hints, "direct", "direct" });
    close(ring);
    close(fd);
}

static void an_unsafe_method_is_not_taken(const struct test *test)
{
#define UNAGGREGATED " romio_cb_read=disable romio_cb_write=disable"
    static const struct expectation rows[] = {
        { "weir_method=map weir_fs=network" UNAGGREGATED, "plain", "plain" },
        { "weir_method=map weir_ranks_per_node=1" UNAGGREGATED, "plain", "plain" },
        { "weir_method=sieve weir_locks=none" UNAGGREGATED, "plain", "sieve" },
        { "weir_fs=network romio_ds_read=disable romio_ds_write=disable" UNAGGREGATED, "plain",
          "plain" },
    };

    for (int i = 0; i < LENGTH(rows); i++)
        check_methods(test, rows[i]);
}

static void a_contiguous_request_is_not_sieved(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "weir_method=sieve" WITH_REPORT);
    struct report report;

    CHECK_OK(MPI_File_write(file, "abc", 3, MPI_CHAR, MPI_STATUS_IGNORE));
    report_close(test, &file, &report);
    CHECK_EQUAL(report_bytes(&report, "write", "plain"), 3 * test->ranks);
}

static void the_report_counts_simulated_nodes(const struct test *test)
{
    struct report report;

    transfer_and_report(test, "weir_ranks_per_node=2", &report);
    CHECK_EQUAL(report_number(&report, "ranks"), 3);
    CHECK_EQUAL(report_number(&report, "nodes"), 2);
}

static const struct test_case cases[] = {
    CASE(a_forced_method_is_taken),
    CASE(direct_is_taken, .repeat = ON_DISK),
    CASE(an_unsafe_method_is_not_taken, .repeat = ON_DISK),
    CASE(a_contiguous_request_is_not_sieved, .repeat = ON_DISK),
    CASE(the_report_counts_simulated_nodes, .ranks = 3),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
