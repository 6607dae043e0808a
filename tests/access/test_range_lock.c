/* Writers that rewrite gaps and writers that do not, each through an open of its own. */
#include "access/scratch_file.h"

#include <pthread.h>

#include "access/fs/range_lock.h"
#include "common/clock.h"

enum {
    WRITERS = 5,
    PIECE = 24,
    PIECES = 6000,
    BYTES = WRITERS * PIECE * PIECES,
    ROUNDS = 25
};

struct writer {
    struct weir_file *file;
    struct weir_layout *layout;
    const char *data;
    int rc;
};

static void *write_share(void *context)
{
    struct writer *w = context;

    w->rc = weir_file_write(w->file, w->layout, w->data, w->layout, NULL, NULL);
    return NULL;
}

static void interleaved_writers_lose_nothing(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct writer writers[WRITERS];
        pthread_t threads[WRITERS];
        char *data = random_bytes(BYTES);

        fill_file(*state, "", 0);
        for (int i = 0; i < WRITERS; i++) {
            /* Every other round without mapping, whose mark would keep all others from sieving. */
            static const enum weir_method methods[] = { WEIR_METHOD_SIEVE, WEIR_METHOD_DIRECT,
                                                        WEIR_METHOD_PLAIN, WEIR_METHOD_MAP };

            writers[i] =
                (struct writer){ open_with(*state, methods[dice(0, round % 2 ? 3 : 1)]),
                                 strided(i * PIECE, PIECE, PIECES, WRITERS * PIECE), data, 0 };
        }
        for (int i = 0; i < WRITERS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, write_share, &writers[i]), 0);
        for (int i = 0; i < WRITERS; i++) {
            pthread_join(threads[i], NULL);
            assert_int_equal(writers[i].rc, 0);
            weir_file_close(writers[i].file, NULL);
            weir_layout_destroy(writers[i].layout);
        }
        assert_file_holds(*state, data, BYTES);
        free(data);
    }
}

static enum weir_method method_of_a_write(struct weir_file *file)
{
    struct weir_layout *layout = strided(0, 8, 100, 16);
    struct weir_outcome outcome;

    assert_int_equal(weir_file_write(file, layout, (char[800]){ 0 }, NULL, &outcome, NULL), 0);
    weir_layout_destroy(layout);
    return outcome.method;
}

static struct range_lock open_locks(const struct scratch_file *scratch, bool may_mark)
{
    return (struct range_lock){
        .fd = open(scratch->path, O_RDWR), .usable = true, .readable = true, .may_mark = may_mark
    };
}

/* Locks of open files have no pid, like all locks on a server. */
static void the_programs_own_lock_is_not_waited_for(void **state)
{
    static const struct flock locks[] = {
        { .l_type = F_WRLCK },
        { .l_type = F_RDLCK },
        { .l_type = F_WRLCK, .l_start = 100000 },
        { .l_type = F_WRLCK, .l_start = 50, .l_len = 1 },
        { .l_type = F_RDLCK, .l_start = 0, .l_len = 5000 },
    };
    const struct scratch_file *scratch = *state;

    for (size_t i = 0; i < 2 * COUNT_OF(locks); i++) {
        struct weir_file *file = open_with(scratch, WEIR_METHOD_SIEVE);
        int command = i % 2 ? F_SETLK : F_OFD_SETLK;

        assert_int_equal(fcntl(scratch->fd, command, &locks[i / 2]), 0);
        for (int write = 0; write < 3; write++)
            assert_int_equal(method_of_a_write(file), WEIR_METHOD_PLAIN);
        assert_int_equal(fcntl(scratch->fd, command, &(struct flock){ .l_type = F_UNLCK }), 0);
        assert_int_equal(method_of_a_write(file), WEIR_METHOD_SIEVE);
        weir_file_close(file, NULL);
    }
}

static void the_program_can_lock_a_file_that_it_has_written(void **state)
{
    const struct scratch_file *scratch = *state;
    struct weir_file *file = open_with(scratch, WEIR_METHOD_AUTO);

    for (int write = 0; write < 3; write++)
        method_of_a_write(file);
    for (int64_t deadline_ns = weir_clock_ns() + 10 * SECOND_NS; lockf(scratch->fd, F_TLOCK, 0);) {
        assert_true(weir_clock_ns() < deadline_ns);
        usleep(1000);
    }
    weir_file_close(file, NULL);
}

static void a_section_is_exclusive_beside_the_programs_lock(void **state)
{
    const struct scratch_file *scratch = *state;
    struct range_lock locks = open_locks(scratch, false), other = open_locks(scratch, false);
    struct flock own = { .l_type = F_WRLCK, .l_start = 50, .l_len = 1 };

    assert_int_equal(fcntl(scratch->fd, F_SETLK, &own), 0);
    assert_int_equal(range_lock_enter(&locks, LOCK_FOR_EXCLUSIVE, 0, 100), 0);
    assert_false(range_lock_may_rmw(&locks));
    assert_false(range_lock_claim(&other, 60, 70));
    range_lock_leave(&locks);
    assert_true(range_lock_claim(&other, 60, 70));
    close(locks.fd);
    close(other.fd);
}

static void *enter_exclusively(void *locks)
{
    return (void *)(intptr_t)range_lock_enter(locks, LOCK_FOR_EXCLUSIVE, 0, 100);
}

static void no_lock_on_the_whole_file_overtakes_a_sleeper(void **state)
{
    const struct scratch_file *scratch = *state;
    struct range_lock holder = open_locks(scratch, false), sleeper = open_locks(scratch, false);
    int64_t deadline_ns = weir_clock_ns() + 10 * SECOND_NS;
    pthread_t thread;
    void *rc;

    assert_null(enter_exclusively(&holder));
    assert_int_equal(pthread_create(&thread, NULL, enter_exclusively, &sleeper), 0);
    for (struct flock any = { .l_type = F_UNLCK }; any.l_type == F_UNLCK; usleep(1000)) {
        any = (struct flock){ .l_type = F_WRLCK };
        assert_int_equal(fcntl(holder.fd, F_OFD_GETLK, &any), 0);
        assert_true(weir_clock_ns() < deadline_ns);
    }
    range_lock_leave(&holder);
    assert_int_equal(lockf(scratch->fd, F_TLOCK, 0), -1);
    pthread_join(thread, &rc);
    assert_null(rc);
    range_lock_leave(&sleeper);
    assert_int_equal(lockf(scratch->fd, F_TLOCK, 0), 0);
    close(holder.fd);
    close(sleeper.fd);
}

static void write_exactly(struct range_lock *locks)
{
    assert_int_equal(range_lock_enter(locks, LOCK_FOR_EXACT_WRITE, 0, 10), 0);
    range_lock_leave(locks);
}

static bool may_sieve(struct range_lock *locks)
{
    assert_int_equal(range_lock_enter(locks, LOCK_FOR_EXCLUSIVE, 0, 100), 0);
    bool may = range_lock_may_rmw(locks);

    range_lock_leave(locks);
    return may;
}

static void an_idle_mark_expires(void **state)
{
    /* Static, since the timer would still know them after a failure. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct range_lock busy;
    struct range_lock sieving = open_locks(*state, false);

    busy = open_locks(*state, true);
    busy.owner_mutex = &mutex;
    for (int burst = 0; burst < 2; burst++) {
        /* The timer leaves a mark alone while its owner holds the mutex. */
        pthread_mutex_lock(&mutex);
        write_exactly(&busy);
        assert_true(may_sieve(&sieving));
        write_exactly(&busy);
        assert_false(may_sieve(&sieving));
        pthread_mutex_unlock(&mutex);
        for (int64_t deadline_ns = weir_clock_ns() + 10 * SECOND_NS; !may_sieve(&sieving);) {
            assert_true(weir_clock_ns() < deadline_ns);
            usleep(1000);
        }
    }
    pthread_mutex_lock(&mutex);
    close(busy.fd);
    pthread_mutex_unlock(&mutex);
    close(sieving.fd);
}

static bool can_claim(struct range_lock *locks, int64_t low, int64_t high)
{
    if (!range_lock_claim(locks, low, high))
        return false;
    assert_true(range_lock_may_rmw(locks));
    range_lock_leave(locks);
    return true;
}

static void a_claim_gives_way_to_a_lock(void **state)
{
    static const enum lock_purpose purposes[] = { LOCK_FOR_EXACT_WRITE, LOCK_FOR_SHARED,
                                                  LOCK_FOR_EXCLUSIVE };
    struct range_lock claimer = open_locks(*state, false);
    struct range_lock other = open_locks(*state, false);

    for (size_t i = 0; i < COUNT_OF(purposes); i++) {
        assert_int_equal(range_lock_enter(&other, purposes[i], 99, 200), 0);
        assert_false(can_claim(&claimer, 0, 100));
        assert_true(can_claim(&claimer, 0, 99));
        range_lock_leave(&other);
        assert_true(can_claim(&claimer, 0, 100));
    }
    close(claimer.fd);
    close(other.fd);
}

static void a_claim_gives_way_to_a_mark(void **state)
{
    const struct scratch_file *scratch = *state;
    struct range_lock claimer = open_locks(scratch, false);
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct range_lock other;
    struct flock probe = { .l_type = F_WRLCK, .l_len = 2000 };

    other = open_locks(scratch, true);
    other.owner_mutex = &mutex;
    pthread_mutex_lock(&mutex);
    write_exactly(&other);
    write_exactly(&other);
    assert_false(can_claim(&claimer, 1000, 2000));
    /* The refused claim has left no lock behind. */
    assert_int_equal(fcntl(scratch->fd, F_OFD_GETLK, &probe), 0);
    assert_int_equal(probe.l_type, F_UNLCK);
    range_lock_unmark(&other);
    pthread_mutex_unlock(&mutex);
    assert_true(can_claim(&claimer, 1000, 2000));
    close(claimer.fd);
    close(other.fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        file_test(interleaved_writers_lose_nothing),
        file_test(the_programs_own_lock_is_not_waited_for),
        file_test(the_program_can_lock_a_file_that_it_has_written),
        file_test(no_lock_on_the_whole_file_overtakes_a_sleeper),
        file_test(a_section_is_exclusive_beside_the_programs_lock),
        file_test(an_idle_mark_expires),
        file_test(a_claim_gives_way_to_a_lock),
        file_test(a_claim_gives_way_to_a_mark),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
