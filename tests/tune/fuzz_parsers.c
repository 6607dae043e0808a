/* Lustre's files, listings of them, samples, models and logs. */
#include <sys/mman.h>
#include <unistd.h>

#define FUZZ_ROUNDS 25000
#include "fuzz.h"
#include "tune/client/listing.h"
#include "tune/client/probe.h"
#include "tune/report/gain.h"
#include "tune/report/log_reader.h"
#include "tune/samples.h"

static void probe_listing(const char *path)
{
    device_list devices = { 0 };
    struct node node = { 0 };

    if (listing_open(path, &node, NULL) == 0)
        node_list(&node, &devices);
    WEIR_EACH (device, &devices) {
        struct reading r = reading_unknown(), zero = { .generation = UNKNOWN };
        struct traffic traffic;

        probe_counters(&node, device, &r, NULL);
        probe_rest(&node, device, &r, NULL);
        if (traffic_between(device->kind, &zero, &r, 1, 65536, &traffic))
            features_of(&traffic, &traffic);
    }
    free(devices.at);
    node_close(&node);
}

static void read_log(const char *path)
{
    struct experiment experiment = { 0 };
    int64_t damaged = 0;

    log_reader_add(&experiment, path, &damaged, NULL);
    experiment_finish(&experiment);
    free(gain_estimate(&experiment).at);
    experiment_release(&experiment);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    int fd = memfd_create("input", 0);
    char *path = weir_print("/proc/self/fd/%d", fd);
    sample_list samples = { 0 };
    struct model model = { 0 };

    if (write(fd, bytes, size_bytes) < 0)
        abort();
    probe_listing(path);
    read_log(path);
    samples_load(&samples, path, NULL);
    if (model_load(&model, path, NULL) == 0)
        model_probability(&model, &(struct features){ 0 });
    model_release(&model);
    free(samples.at);
    free(path);
    close(fd);
    return 0;
}

#ifndef WITH_LIBFUZZER
#define OSC "\nosc.fs-OST0000-osc-ff."
#define MDC "\nmdc.fs-MDT0000-mdc-ff."
#define PERIOD(number, tuned)                                                                      \
    "{\"host\":\"a\",\"pid\":1,\"filesystem\":\"f\",\"period\":" number                            \
    ",\"period_ms\":9,\"tuned\":" tuned                                                            \
    ",\"work\":{\"metadata\":{\"seconds\":1e1,\"calls\":5,\"rpcs\":1,\"rpc_us\":0}}}\n"

static void damage_file(const char *path)
{
    char content[2048];
    FILE *stream = weir_need(fopen(path, "r"));

    damage_and_parse(content, fread(content, 1, sizeof(content), stream));
    fclose(stream);
    unlink(path);
}

int main(void)
{
    static const char listing[] =
        OSC "stats=\nsnapshot_time 1.0\nread_bytes 9 samples [bytes] 1 4096 922337203685477580\n"
            "ost_read 9 samples [usecs] 1 2 3 4" OSC "rpc_stats=\nread RPCs in flight: 1\n"
            "write RPCs in flight: 2\npending read pages: 17592186044416\npending write pages: 4\n"
            "pages per rpc\n1: 0\n2: 0" OSC "import=\n state: FULL\n max_brw_size: 4194304" OSC
            "max_pages_per_rpc=1024" OSC "max_mb_per_rpc_read=0.063" MDC
            "stats=\nsnapshot_time 1\nreq_waittime 9 samples [us] 1 2 3\nobd_ping 1 samples [us] 1 "
            "1 922337203685477580" MDC
            "rpc_stats=\nmodify_RPCs_in_flight: 1\nrpcs in flight\n0: 1\n1: 922337203685477580\n";
    static const char log[] = PERIOD("2", "true") PERIOD("3", "false");
    struct tree_node nodes[] = { { 3, 1, 2, 0.5F },
                                 { TREE_LEAF, .value = 1 },
                                 { TREE_LEAF, .value = -1 } };
    tree one = { nodes, 3, 3 };
    struct sample_file file;

    damage_and_parse(listing, sizeof(listing) - 1);
    damage_and_parse(log, sizeof(log) - 1);
    if (!freopen("/dev/null", "w", stderr) || samples_open(&file, "seed.csv", NULL) < 0 ||
        model_save(&(struct model){ { { &one, 1, 1 }, { &one, 1, 1 } } }, "seed.json", NULL) < 0)
        abort();
    samples_put(&file, "seed", 1, "none", &(struct sample){ .ratio = 1.5F });
    samples_close(&file, NULL);
    damage_file("seed.csv");
    damage_file("seed.json");
    return EXIT_SUCCESS;
}
#endif
