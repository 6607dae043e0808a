/* Writers that pad and writers that do not, each through an open of its own. */
#include "access/scratch_file.h"

#include <pthread.h>

#include "access/fs/range_lock.h"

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
            /* Every other round without mapping, whose mark would keep all others from padding. */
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

static void a_mark_stops_padding_while_it_lasts(void **state)
{
    struct weir_file *sieving = open_with(*state, WEIR_METHOD_SIEVE);
    struct weir_file *exact = open_with(*state, WEIR_METHOD_PLAIN);

    assert_int_equal(method_of_a_write(sieving), WEIR_METHOD_SIEVE);
    method_of_a_write(exact);
    assert_int_equal(method_of_a_write(sieving), WEIR_METHOD_PLAIN);
    weir_file_close(exact, NULL);
    assert_int_equal(method_of_a_write(sieving), WEIR_METHOD_SIEVE);
    weir_file_close(sieving, NULL);
}

static void the_programs_own_lock_is_not_waited_for(void **state)
{
    const struct scratch_file *scratch = *state;
    struct weir_file *file = open_with(scratch, WEIR_METHOD_SIEVE);

    assert_int_equal(lockf(scratch->fd, F_LOCK, 0), 0);
    assert_int_equal(method_of_a_write(file), WEIR_METHOD_PLAIN);
    weir_file_close(file, NULL);
}

static void the_rest_of_a_range_is_locked_all_the_same(void **state)
{
    const struct scratch_file *scratch = *state;
    struct range_lock locks = { .fd = open(scratch->path, O_RDWR),
                                .usable = true,
                                .readable = true };
    struct flock own = { .l_type = F_WRLCK, .l_start = 50, .l_len = 1 };

    assert_int_equal(fcntl(scratch->fd, F_SETLK, &own), 0);
    assert_int_equal(range_lock_enter(&locks, LOCK_FOR_EXCLUSIVE, 0, 100), 0);
    assert_false(range_lock_may_rmw(&locks));
    for (int offset = 49; offset <= 51; offset += 2) {
        struct flock probe = { .l_type = F_RDLCK, .l_start = offset, .l_len = 1 };

        assert_int_equal(fcntl(scratch->fd, F_OFD_GETLK, &probe), 0);
        assert_int_equal(probe.l_type, F_WRLCK);
    }
    range_lock_leave(&locks);
    close(locks.fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        file_test(interleaved_writers_lose_nothing),
        file_test(a_mark_stops_padding_while_it_lasts),
        file_test(the_programs_own_lock_is_not_waited_for),
        file_test(the_rest_of_a_range_is_locked_all_the_same),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
