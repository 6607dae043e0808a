/* When a write is seen, when it is durable, and atomic mode. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/harness.h"

static atomic_int flushes;

int fsync(int fd)
{
    flushes++;
    return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fd)
{
    flushes++;
    return (int)syscall(SYS_fdatasync, fd);
}

/* Each node has a page cache of its own, so with one rank on each, every writer must flush. */
static void sync_reaches_the_device(const struct test *test)
{
    uint8_t *image = bytes_pattern(test->ranks * 4 * KIB, 1);

    for (int apart = 0; apart < 2; apart++) {
        MPI_File file = file_open(test, CREATE_RDWR, apart ? "weir_ranks_per_node=1" : "");

        CHECK_OK(file_write_blocks(test, file, blocks_in_turn(test, 64, 64), image));
        flushes = 0;
        CHECK_OK(MPI_File_sync(file));
        int flushers = flushes > 0;
        MPI_Allreduce(MPI_IN_PLACE, &flushers, 1, MPI_INT, MPI_SUM, test->comm);
        CHECK(flushers >=
              (apart && !test->method->aggregates && !test->in_memory ? test->ranks : 1));
        file_close(&file);
    }
    free(image);
}

/* The standard asks for syncs around the barrier, but programs leave them out. */
static void a_barrier_makes_writes_visible(const struct test *test)
{
    struct test neighbour = *test;
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_File other_open = file_open(test, MPI_MODE_RDONLY, "");

    neighbour.rank = (test->rank + 1) % test->ranks;
    for (int round = 1; round <= 2; round++) {
        int count = affordable(300, 100) * round;
        uint8_t *image = bytes_pattern(test->ranks * 24 * count, round);

        CHECK_OK(file_write_blocks(test, file, blocks_in_turn(test, 24, count), image));
        MPI_Barrier(test->comm);
        CHECK_EQUAL(file_size(other_open), test->ranks * 24 * count);
        file_check_blocks(test, file, blocks_in_turn(&neighbour, 24, count), image);
        file_check_blocks(test, other_open, blocks_in_turn(&neighbour, 24, count), image);
        MPI_Barrier(test->comm);
        free(image);
    }
    file_close(&other_open);
    file_close(&file);
}

static void a_rank_sees_its_own_tiny_writes_at_once(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    int writes = affordable(100, 40);

    for (int64_t i = 0; i < writes; i++) {
        MPI_Offset offset = (i * test->ranks + test->rank) * 50;
        int64_t seen = -1;

        CHECK_OK(MPI_File_write_at(file, offset, &i, 1, MPI_INT64_T, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_read_at(file, offset, &seen, 1, MPI_INT64_T, MPI_STATUS_IGNORE));
        CHECK_EQUAL(seen, i);
        CHECK(file_size(file) >= offset + 8);
    }
    file_close(&file);
    MPI_Barrier(test->comm);
    CHECK_EQUAL(disk_size(test), (writes * test->ranks - 1) * 50 + 8);
}

static void holes_read_as_zeros(const struct test *test)
{
    uint8_t *image = bytes_repeated(MIB + 1, 0);
    MPI_File file = file_open(test, CREATE_RDWR, "");

    image[MIB] = 'x';
    CHECK_OK(MPI_File_write_at_all(file, MIB, "x", test->rank == 0, MPI_CHAR, MPI_STATUS_IGNORE));
    MPI_Barrier(test->comm);
    file_check_blocks(test, file, (struct strided){ MIB % 5000 - 99, 100, 5000, MIB / 5000 + 1 },
                      image);
    file_close(&file);
    free(image);
}

static void atomicity_is_set_together(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    int atomic;

    for (int expected = 0; expected < 3; expected++) {
        CHECK_OK(MPI_File_get_atomicity(file, &atomic));
        CHECK_EQUAL(atomic, expected % 2);
        CHECK_OK(MPI_File_set_atomicity(file, expected % 2 ? 0 : 1 + test->rank));
    }
    CHECK(MPI_File_set_atomicity(file, test->rank == 0) != MPI_SUCCESS);
    file_close(&file);
}

/* All ranks write and read the same blocks; each read must find the bytes of one write. */
static void race_in_atomic_mode(const struct test *test, struct strided blocks, int rounds)
{
    int size_bytes = strided_size(blocks);
    uint8_t *buffer = bytes_repeated(size_bytes, 0);
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Status status;

    CHECK_OK(MPI_File_set_atomicity(file, 1));
    file_view_strided(file, blocks);
    for (int round = 0; round < rounds; round++) {
        bool together = round % 2 == 0 && test->method->aggregates;

        memset(buffer, 1 + round * test->ranks + test->rank, size_bytes);
        CHECK_OK((together ? MPI_File_write_at_all : MPI_File_write_at)(file, 0, buffer, size_bytes,
                                                                        MPI_BYTE, &status));
        CHECK_OK((together ? MPI_File_read_at_all : MPI_File_read_at)(file, 0, buffer, size_bytes,
                                                                      MPI_BYTE, &status));
        CHECK_EQUAL(status_bytes(&status), size_bytes);
        CHECK(buffer[0] != 0 && bytes_all_equal(buffer, size_bytes, buffer[0]));
    }
    file_close(&file);
    free(buffer);
}

static void atomic_strided_calls_do_not_mix(const struct test *test)
{
    race_in_atomic_mode(test, (struct strided){ 3, 64, 200, affordable(2000, 100) }, 3);
}

static void atomic_contiguous_calls_do_not_mix(const struct test *test)
{
    race_in_atomic_mode(test, (struct strided){ 3, MIB, MIB, 1 }, 6);
}

static const struct test_case cases[] = {
    CASE(sync_reaches_the_device, .repeat = EACH_METHOD),
    CASE(a_barrier_makes_writes_visible, .repeat = EACH_METHOD | EACH_SITE),
    CASE(a_rank_sees_its_own_tiny_writes_at_once, .repeat = EACH_METHOD),
    CASE(holes_read_as_zeros, .repeat = EACH_METHOD),
    CASE(atomicity_is_set_together),
    CASE(atomic_strided_calls_do_not_mix, .repeat = EACH_METHOD | EACH_SITE),
    CASE(atomic_contiguous_calls_do_not_mix, .repeat = EACH_SITE),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
