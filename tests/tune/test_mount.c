/* A mount's knobs for scans and small files, on a client whose calls answer to them. */
#include "unit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/units.h"
#include "tune/client/apply.h"
#include "tune/client/probe.h"
#include "tune/tuner.h"

enum {
    LATENCY_US = 20000,
    ROUND_TRIPS = 25, /* in an interval */
    THREADS = 4
};

struct client {
    int64_t of[KNOBS], osc_in_flight;
    int64_t getattrs, metadata_rpcs, opens, reads, misses, rpcs, rpc_bytes;
    int64_t metadata_latency_us, data_on_mdt_rpcs, queued_pages;
    int failure;
    struct period tuned, untuned;
    struct tuner_config config;
    struct model model;
    struct node node;
    struct tuner tuner;
};

static int list(void *self, device_list *devices)
{
    (void)self;
    node_offer(devices, DEVICE_OSC, "fs-OST0000-osc-1");
    node_offer(devices, DEVICE_MDC, "fs-MDT0000-mdc-1");
    node_offer(devices, DEVICE_MOUNT, "fs-1");
    return 0;
}

#define TALLY(name) name " %" PRId64 " samples [x] 20000 20000 %" PRId64 "\n"

static int read_stats(const struct client *c, enum device_kind kind, char *text, int size)
{
    if (kind == DEVICE_MDC)
        return snprintf(text, size, "snapshot_time 1\n" TALLY("req_waittime") TALLY("ost_read"),
                        c->metadata_rpcs, c->metadata_rpcs * c->metadata_latency_us,
                        c->data_on_mdt_rpcs, INT64_C(0));
    if (kind == DEVICE_OSC)
        return snprintf(text, size, "snapshot_time 1\n" TALLY("read_bytes") TALLY("ost_read"),
                        c->rpcs, c->rpc_bytes, c->rpcs, c->rpcs * LATENCY_US);
    return snprintf(text, size,
                    "snapshot_time 1\n" TALLY("read_bytes") "open %" PRId64 " samples [regs]\n"
                                                            "getattr %" PRId64 " samples [regs]\n",
                    c->reads, c->reads * 64 * KIB, c->opens, c->getattrs);
}

static int64_t *knob_of(struct client *c, const struct device *device, enum node_file knob)
{
    return device->kind == DEVICE_OSC && knob == KNOB_IN_FLIGHT ? &c->osc_in_flight : &c->of[knob];
}

static int read_file(void *self, const struct device *device, enum node_file file, char *text,
                     int size)
{
    const struct client *c = self;

    if (file == FILE_STATS)
        return c->failure ? c->failure : read_stats(c, device->kind, text, size);
    if (file < KNOBS || file == FILE_DIRTY_BYTES || file == FILE_GRANT_BYTES)
        return snprintf(text, size, "%" PRId64 "\n",
                        file < KNOBS ? *knob_of(self, device, file) : 0);
    return file > FILE_IMPORT && file != FILE_READ_AHEAD_STATS
               ? -ENOENT
               : snprintf(
                     text, size,
                     "snapshot_time 1\nstate: FULL\nmodify_RPCs_in_flight: 0\n"
                     "read RPCs in flight: 0\nwrite RPCs in flight: 0\npending read pages: %" PRId64
                     "\n"
                     "pending write pages: 0\nmisses %" PRId64 " samples\n",
                     c->queued_pages, c->misses);
}

static int write_knob(void *self, const struct device *device, enum node_file knob, int64_t value)
{
    *knob_of(self, device, knob) = value;
    return 0;
}

static int set_up(void **state)
{
    static const struct node_ops ops = { list, read_file, write_knob, NULL };
    struct client *c = *state = weir_new(struct client, 1);

    *c = (struct client){ { 1024, 8, 64, 256, 64, 4, 32, 7 },
                          8,
                          .metadata_latency_us = LATENCY_US,
                          .config = config_default() };
    c->node = (struct node){ &ops, c, .page_bytes = 4 * KIB };
    c->tuner = (struct tuner){ &c->node, &c->config, .model = &c->model };
    return 0;
}

static int tear_down(void **state)
{
    tuner_release(&((struct client *)*state)->tuner);
    free(*state);
    return 0;
}

static void tick(struct client *c)
{
    tuner_tick(&c->tuner, c->tuner.ticks * c->config.interval_ns, c->tuner.ticks);
}

/* A batch of getattrs in each round trip, up to what the scanner can use. */
static void scan(struct client *c, int intervals, int64_t most)
{
    for (int i = 0; i < intervals; i++) {
        c->metadata_rpcs += ROUND_TRIPS;
        c->getattrs += ROUND_TRIPS * min64(c->of[KNOB_STATAHEAD], most);
        tick(c);
    }
}

/* A file that is read whole takes a round trip for each 4 MiB, and any other one for each read. */
static void sample_files(struct client *c, int intervals, int64_t file_mb, int64_t reads)
{
    for (int i = 0; i < intervals; i++) {
        bool whole = file_mb <= c->of[KNOB_WHOLE_READ];
        int64_t trips = whole ? 1 + file_mb / 4 : reads,
                files = ROUND_TRIPS * (int64_t)THREADS / trips;

        c->opens += files;
        c->reads += files * reads;
        c->misses += files * (whole ? 2 : reads);
        c->rpcs += files * trips;
        c->rpc_bytes += files * (whole ? file_mb * MIB : reads * 64 * KIB);
        tick(c);
    }
}

static void statahead_grows_while_a_scan_gains(void **state)
{
    struct client *c = *state;

    scan(c, 30, 100);
    assert_int_equal(c->of[KNOB_STATAHEAD], 128);
    assert_int_equal(tuner_restore(&c->tuner, ""), 0);
    assert_int_equal(c->of[KNOB_STATAHEAD], 32);
}

static void statahead_that_is_off_stays_off(void **state)
{
    struct client *c = *state;

    c->of[KNOB_STATAHEAD] = 0;
    for (int i = 0; i < 30; i++) {
        c->getattrs += 1000;
        scan(c, 1, 100);
        assert_int_equal(c->of[KNOB_STATAHEAD], 0);
    }
}

static void files_are_read_whole_only_while_that_is_faster(void **state)
{
    struct client *c = *state;

    sample_files(c, 20, 16, 25);
    assert_int_equal(c->of[KNOB_WHOLE_READ], 16);
    sample_files(c, 100, 16, 2);
    assert_int_equal(c->of[KNOB_WHOLE_READ], 4);
}

static void a_longer_step_finds_larger_files(void **state)
{
    struct client *c = *state;

    sample_files(c, 80, 36, 50);
    assert_int_equal(c->of[KNOB_WHOLE_READ], 64);
}

static void more_bytes_fetched_are_no_gain(void **state)
{
    struct client *c = *state;

    sample_files(c, 20, 16, 4);
    assert_int_equal(c->of[KNOB_WHOLE_READ], 4);
}

static void a_swamped_mds_gets_no_more_statahead(void **state)
{
    struct client *c = *state;

    c->metadata_latency_us = 500000;
    for (int i = 0; i < 60; i++) {
        scan(c, 1, 1000);
        assert_int_equal(c->of[KNOB_STATAHEAD], 32);
    }
}

static int64_t most_metadata_slots(struct client *c)
{
    int64_t most = 0;

    for (int i = 0; i < 60; i++) {
        c->metadata_rpcs += ROUND_TRIPS * c->of[KNOB_IN_FLIGHT];
        tick(c);
        most = max64(most, c->of[KNOB_IN_FLIGHT]);
    }
    tuner_restore(&c->tuner, "");
    return most;
}

static void an_mdc_with_data_on_mdt_is_never_raised(void **state)
{
    struct client *c = *state;
    const struct device mdc = { DEVICE_MDC, "fs-MDT0000-mdc-1" };
    struct setting current = { { 1024, 8, 64 } }, wanted = { { 1024, 9, 64 } };

    assert_true(most_metadata_slots(c) > 8);
    c->data_on_mdt_rpcs = 1;
    assert_int_equal(most_metadata_slots(c), 8);
    c->data_on_mdt_rpcs = 0; /* someone clears the counters */
    assert_int_equal(most_metadata_slots(c), 8);
    c->queued_pages = 1;
    assert_int_equal(setting_apply(&c->node, &mdc, &current, &wanted, NULL), -EBUSY);
    assert_int_equal(c->of[KNOB_IN_FLIGHT], 8);
}

static void take_period(void *self, const char *filesystem, const struct period *period)
{
    struct client *c = self;

    (void)filesystem;
    *(period->tuned ? &c->tuned : &c->untuned) = *period;
}

/* Read whole, 20 files are sampled in an interval instead of 10, for 51 times the bytes. */
static void an_experiment_counts_only_the_bytes_that_were_asked_for(void **state)
{
    struct client *c = *state;

    c->config.period_ns = 60 * SECOND_NS;
    c->tuner.hooks = (struct tuner_hooks){ c, .period = take_period };
    sample_files(c, 241, 16, 10);
    assert_in_range(100 * c->tuned.work[WORK_SMALL_READS].amount /
                        c->untuned.work[WORK_SMALL_READS].amount,
                    150, 200);
}

static void the_cause_of_unreadable_counters_is_named(void **state)
{
    static const struct {
        int failure;
        const char *cause;
    } cases[] = { { -EPERM, "locked down" },
                  { -EACCES, "as root" },
                  { -ENOENT, "not mounted" },
                  { -EIO, "Input/output" } };
    struct client *c = *state;
    struct weir_error err;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        c->failure = cases[i].failure;
        assert_int_equal(probe_check_counters(&c->node, &err), c->failure);
        assert_non_null(strstr(err.text, cases[i].cause));
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(statahead_grows_while_a_scan_gains),
        TEST(statahead_that_is_off_stays_off),
        TEST(files_are_read_whole_only_while_that_is_faster),
        TEST(a_longer_step_finds_larger_files),
        TEST(more_bytes_fetched_are_no_gain),
        TEST(a_swamped_mds_gets_no_more_statahead),
        TEST(an_mdc_with_data_on_mdt_is_never_raised),
        TEST(an_experiment_counts_only_the_bytes_that_were_asked_for),
        TEST(the_cause_of_unreadable_counters_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
