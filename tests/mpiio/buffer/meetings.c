/* Ranks that hold interleaved writes, and meet or fail to. Without locks, a rank that writes alone
 * needs a call for each record, so the number of calls tells which it was. */
#include <stdlib.h>
#include <unistd.h>

#include "buffer/unwatched.h"

/* The planner's patience follows the costs of this machine's disk, so the ranks hold a lot. */
#define HINTS CLUSTER " weir_locks=none weir_buffer=on"

enum {
    ALL = 4 * RECORDS,
    TRIES = 20
};

static int64_t all_writes(const struct test *test)
{
    int64_t count = atomic_exchange(&pwrites, 0);

    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, test->comm);
    return count;
}

static void at_a_barrier(const struct test *test, MPI_File file)
{
    (void)file;
    MPI_Barrier(test->comm);
}

static void at_a_reduction(const struct test *test, MPI_File file)
{
    (void)file;
    MPI_Allreduce(MPI_IN_PLACE, &(int){ 1 }, 1, MPI_INT, MPI_SUM, test->comm);
}

static void at_a_new_view(const struct test *test, MPI_File file)
{
    (void)test;
    CHECK_OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
}

static void at_a_sync(const struct test *test, MPI_File file)
{
    (void)test;
    CHECK_OK(MPI_File_sync(file));
}

/* On a busy machine a rank may be too late some of the time. */
static bool write_together(const struct test *test, MPI_File file,
                           void (*meet)(const struct test *, MPI_File))
{
    bool together = false;

    for (int i = 0; i < TRIES && !together; i++) {
        all_writes(test);
        CHECK_OK(write_records(file, test->rank, test->ranks, ALL));
        meet(test, file);
        CHECK_EQUAL(unwatched_size(test), (int64_t)ALL * RECORD_BYTES);
        together = all_writes(test) < RECORDS / 10;
    }
    return together;
}

static void ranks_that_meet_write_together(const struct test *test)
{
    void (*const places[])(const struct test *, MPI_File) = { at_a_barrier, at_a_reduction,
                                                              at_a_new_view, at_a_sync };

    for (int i = 0; i < LENGTH(places); i++) {
        MPI_File file = file_open(test, CREATE_RDWR, HINTS);

        check_step("place %d", i);
        CHECK_OK(MPI_File_set_size(file, 0));
        CHECK(write_together(test, file, places[i]));
        file_close(&file);
        CHECK_DISK(test, records_image(), (int64_t)ALL * RECORD_BYTES);
    }
}

static void they_meet_again_after_one_has_stayed_away(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, HINTS);

    for (int absent = 0; absent < test->ranks; absent++) {
        for (int i = 0; i <= absent; i++) {
            if (test->rank != absent)
                CHECK_OK(write_records(file, test->rank, test->ranks, RECORDS));
            MPI_Barrier(test->comm);
        }
        CHECK(write_together(test, file, at_a_barrier));
    }
    if (test->rank == 0)
        CHECK_OK(write_records(file, 0, 2, RECORDS));
    MPI_Barrier(test->comm);
    file_close(&file);
    CHECK_DISK(test, records_image(), (int64_t)ALL * RECORD_BYTES);
}

static void no_rank_waits_for_a_late_one_to_write(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, HINTS);

    for (int end = 100; end <= 200; end += 100) {
        if (test->rank == 0)
            CHECK_OK(write_records(file, 1, 2, end));
        else
            CHECK(unwatched_await_size(test, (int64_t)end * RECORD_BYTES));
        if (end == 100)
            MPI_Barrier(test->comm);
    }
    file_close(&file);
}

static void a_strided_call_is_held_for_the_others(const struct test *test)
{
    struct strided blocks = blocks_in_turn(test, RECORD_BYTES, RECORDS);
    MPI_File file = file_open(test, CREATE_RDWR, CLUSTER " weir_locks=none");
    uint8_t *packed = strided_gather(blocks, records_image());
    bool together = false;

    file_view_strided(file, blocks);
    for (int i = 0; i < TRIES && !together; i++) {
        all_writes(test);
        CHECK_OK(
            MPI_File_write_at(file, 0, packed, strided_size(blocks), MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_sync(file));
        together = all_writes(test) < RECORDS / 10;
    }
    CHECK(together);
    file_close(&file);
    CHECK_DISK(test, records_image(), (int64_t)test->ranks * RECORDS * RECORD_BYTES);
    free(packed);
}

/* The records of each rank come to more than a log holds where calls are cheap. */
static void ranks_whose_logs_fill_write_together(const struct test *test)
{
    enum {
        COUNT = 11000
    };
    int64_t size = (int64_t)test->ranks * COUNT * RECORD_BYTES;
    uint8_t *image = bytes_pattern(size, 3);
    MPI_File file = file_open(test, CREATE_RDWR, HINTS);
    bool together = false;

    for (int i = 0; i < TRIES && !together; i++) {
        all_writes(test);
        for (int64_t at = (int64_t)test->rank * RECORD_BYTES; at < size; at += size / COUNT)
            CHECK_OK(
                MPI_File_write_at(file, at, image + at, RECORD_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_sync(file));
        together = all_writes(test) < COUNT / 2;
    }
    CHECK(together);
    file_close(&file);
    CHECK_DISK(test, image, size);
    free(image);
}

static void an_aggregators_error_reaches_every_rank(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, HINTS);

    CHECK(write_together(test, file, at_a_barrier));
    limit_file_size(test->rank == 0 ? 1 : -1);
    CHECK_OK(write_records(file, test->rank, test->ranks, ALL));
    CHECK_CLASS(MPI_File_close(&file), MPI_ERR_IO);
    limit_file_size(-1);
}

static const struct test_case cases[] = {
    CASE(ranks_that_meet_write_together),        CASE(they_meet_again_after_one_has_stayed_away),
    CASE(no_rank_waits_for_a_late_one_to_write), CASE(a_strided_call_is_held_for_the_others),
    CASE(ranks_whose_logs_fill_write_together),  CASE(an_aggregators_error_reaches_every_rank),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
