/* Many threads at once. cmocka's checks are for the main thread, so the others count faults. */
#include "site.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/clock.h"
#include "forbid.h"
#include "sim/random.h"

enum {
    THREADS = 8
};

/* Threads own the stripes of a volume in turn. The stripes are no multiple of a block, so that
 * neighbours share blocks, but never bytes: the model of each byte is exact. */
struct crowd {
    struct disk *disk;
    int64_t stripe_bytes, stripes;
    int rounds; /* for each thread, and more while `held` */
    char *model;
    atomic_bool held;
    atomic_int started, faults;
    pthread_t threads[THREADS];
};

static bool take_step(struct crowd *crowd, struct random_stream *random, int thread, char *found)
{
    int64_t stripe = random_below(random, crowd->stripes / THREADS) * THREADS + thread;
    int64_t skip = random_below(random, 2) * random_below(random, crowd->stripe_bytes);
    int64_t size = crowd->stripe_bytes - skip, offset = stripe * crowd->stripe_bytes + skip;
    int64_t choice = random_below(random, 100);

    size -= random_below(random, 2) * random_below(random, size);
    char *model = crowd->model + offset;

    if (choice == 0)
        return disk_flush(crowd->disk) == 0;
    if (choice < 30)
        return disk_read(crowd->disk, found, size, offset) == 0 && memcmp(found, model, size) == 0;
    if (choice < 40) {
        memset(model, 0, size);
        return disk_zero(crowd->disk, size, offset) == 0;
    }
    for (int64_t at = 0; at < size; at += 61)
        memset(model + at, (int)random_below(random, 256), min64(61, size - at));
    return disk_write(crowd->disk, model, size, offset) == 0;
}

static void *work(void *self)
{
    struct crowd *crowd = self;
    int thread = crowd->started++;
    struct random_stream random = random_seeded(thread, "load");
    char *found = weir_new(char, crowd->stripe_bytes);

    for (int round = 0; round < crowd->rounds || crowd->held; round++)
        crowd->faults += !take_step(crowd, &random, thread, found);
    free(found);
    return NULL;
}

static void crowd_start(struct crowd *crowd, struct site *site, const char *name, int channels)
{
    int64_t size_bytes = round_up(crowd->stripes * crowd->stripe_bytes, 512);

    crowd->disk = site_add(site, name, size_bytes, channels);
    crowd->model = weir_new(char, size_bytes);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&crowd->threads[i], NULL, work, crowd), 0);
}

/* Checks the volume as it is, and once more after the pool has been reopened. */
static void crowd_finish(struct crowd *crowd, struct site *site, const char *name)
{
    crowd->held = false;
    for (int i = 0; i < THREADS; i++)
        pthread_join(crowd->threads[i], NULL);
    assert_done(site, crowd->faults);
    assert_holds(crowd->disk, crowd->model, crowd->stripes * crowd->stripe_bytes, 0);
    site_close(site);
    site_open(site);
    assert_holds(site_attach(site, name), crowd->model, crowd->stripes * crowd->stripe_bytes, 0);
    free(crowd->model);
}

static void run_crowd(struct site *site, struct crowd crowd)
{
    site_create(site);
    site_open(site);
    crowd_start(&crowd, site, "a", 2);
    crowd_finish(&crowd, site, "a");
}

static void neighbours_in_one_block_keep_their_bytes(void **state)
{
    run_crowd(*state, (struct crowd){ .stripe_bytes = 700, .stripes = 16, .rounds = 300 });
}

/* These write the channels over more than once. */
static const struct crowd heavy = { .stripe_bytes = 150001, .stripes = 96, .rounds = 200 };

static void direct_io_matches_the_model(void **state)
{
    run_crowd(*state, heavy);
}

static void cached_io_matches_the_model(void **state)
{
    ((struct site *)*state)->setup.cached = true;
    run_crowd(*state, heavy);
}

static void emulated_channels_match_the_model(void **state)
{
    ((struct site *)*state)->recipe.slowdown = 1;
    run_crowd(*state, (struct crowd){ .stripe_bytes = 40001, .stripes = 64, .rounds = 100 });
}

/* As a container's runtime does. It cannot be undone, so this test is the last. */
static void it_works_where_io_uring_is_forbidden(void **state)
{
    struct site *site = *state;

    assert_true(forbid_io_uring());
    run_crowd(site, heavy);
    assert_says(site->notices, "io_uring");
}

static void *scribble(void *self)
{
    struct crowd *crowd = self;

    while (crowd->held)
        crowd->faults += disk_write(crowd->disk, "x", 1, 0) < 0;
    return NULL;
}

static void a_merge_does_not_undo_a_whole_write_or_a_trim(void **state)
{
    struct site *site = *state;
    struct crowd crowd = { .held = true };
    char block[BLOCK_BYTES], found;

    site_create(site);
    site_open(site);
    crowd.disk = site_add(site, "a", MIB, 1);
    assert_int_equal(pthread_create(crowd.threads, NULL, scribble, &crowd), 0);
    for (int round = 0; round < 400; round++) {
        memset(block, round % 3, sizeof(block));
        crowd.faults += (block[0] ? disk_write(crowd.disk, block, BLOCK_BYTES, 0)
                                  : disk_zero(crowd.disk, BLOCK_BYTES, 0)) < 0;
        for (int look = 0; look < 2; look++)
            crowd.faults += disk_read(crowd.disk, &found, 1, 1) < 0 || found != block[1];
    }
    crowd.held = false;
    pthread_join(crowd.threads[0], NULL);
    assert_done(site, crowd.faults);
}

static void volumes_come_change_and_go_under_load(void **state)
{
    struct site *site = *state;
    struct crowd crowd = { .stripe_bytes = 50048, .stripes = 64, .held = true };
    struct volume_status status;

    site_create(site);
    site_open(site);
    crowd_start(&crowd, site, "a", 1);
    for (int round = 0; round < 4; round++) {
        struct disk *guest = site_add(site, "guest", MIB, 1);

        assert_holds(guest, "\0\0\0", 4, 0);
        assert_int_equal(disk_write(guest, "mine", 4, 0), 0);
        disk_status(crowd.disk, &status);
        status.settings.parts = (round % 2 ? 1 : 3) * CHANNEL_PARTS;
        status.settings.size_bytes += round % 2 ? -8 * MIB : 8 * MIB;
        assert_done(site, live_change(site->live, "a", &status.settings, &site->err));
        assert_int_equal(disk_zero(crowd.disk, MIB, 8 * MIB), round % 2 ? -EINVAL : 0);
        disk_detach(guest);
        assert_done(site, live_remove(site->live, "guest", &site->err));
    }
    crowd_finish(&crowd, site, "a");
}

/* The second volume takes whatever the first has. */
static void decide_to_lend(struct policy *policy, const struct observation *rows, int count,
                           struct action *actions)
{
    (void)policy;
    if (count == 2)
        actions[1].harvest_bytes_per_s = actions[0].offer_bytes_per_s =
            rows[0].guaranteed_bytes_per_s;
}

static void a_policy_brings_about_a_loan(void **state)
{
    struct policy policy = { "test", 10 * MILLISECOND_NS, .decide = decide_to_lend };
    struct crowd crowd = { .stripe_bytes = 50048, .stripes = 64, .held = true };
    int64_t deadline_ns = weir_clock_ns() + 60 * SECOND_NS;
    struct volume_status status = { 0 };
    struct site *site = *state;

    site->recipe.slowdown = 1;
    site->setup.policy = &policy;
    site_create(site);
    site_open(site);
    site_add(site, "lender", MIB, 2);
    crowd_start(&crowd, site, "borrower", 2);
    for (; status.away_bytes == 0 && weir_clock_ns() < deadline_ns; usleep(10000))
        disk_status(crowd.disk, &status);
    crowd_finish(&crowd, site, "borrower");
    site_close(site);
    assert_true(status.away_bytes > 0);
}

static void windows_end_without_a_policy(void **state)
{
    int64_t deadline_ns = weir_clock_ns() + 60 * SECOND_NS;
    struct volume_status status = { 0 };
    struct site *site = *state;

    site_create(site);
    site_open(site);
    struct disk *disk = site_add(site, "a", MIB, 1);

    for (; status.last.window_ns == 0 && weir_clock_ns() < deadline_ns; usleep(10000))
        disk_status(disk, &status);
    assert_true(status.last.window_ns > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        site_test(neighbours_in_one_block_keep_their_bytes),
        site_test(a_merge_does_not_undo_a_whole_write_or_a_trim),
        site_test(direct_io_matches_the_model),
        site_test(cached_io_matches_the_model),
        site_test(emulated_channels_match_the_model),
        site_test(volumes_come_change_and_go_under_load),
        site_test(a_policy_brings_about_a_loan),
        site_test(windows_end_without_a_policy),
        site_test(it_works_where_io_uring_is_forbidden),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
