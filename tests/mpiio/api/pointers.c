/* The individual and the shared file pointer. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/harness.h"

static void seeks_count_etypes(const struct test *test)
{
    static const struct {
        MPI_Offset offset;
        int whence;
        int class;
        MPI_Offset position;
    } rows[] = {
        { 5, MPI_SEEK_SET, MPI_SUCCESS, 5 },          { 4, MPI_SEEK_CUR, MPI_SUCCESS, 9 },
        { -7, MPI_SEEK_CUR, MPI_SUCCESS, 2 },         { -3, MPI_SEEK_CUR, MPI_ERR_ARG, 2 },
        { 0, MPI_SEEK_END, MPI_SUCCESS, 15 },         { -15, MPI_SEEK_END, MPI_SUCCESS, 0 },
        { 10, MPI_SEEK_END, MPI_SUCCESS, 25 },        { -16, MPI_SEEK_END, MPI_ERR_ARG, 25 },
        { -1, MPI_SEEK_SET, MPI_ERR_ARG, 25 },        { 0, 12345, MPI_ERR_ARG, 25 },
        { INT64_MAX, MPI_SEEK_CUR, MPI_ERR_ARG, 25 },
    };
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK_OK(MPI_File_set_size(file, 8 + 7 * 12 + 4));
    CHECK_OK(file_take_view(file, 8, MPI_INT, type_spaced(2, MPI_INT, 12), "native"));
    for (int i = 0; i < LENGTH(rows); i++) {
        check_step("row %d", i);
        CHECK_CLASS(MPI_File_seek(file, rows[i].offset, rows[i].whence), rows[i].class);
        CHECK_EQUAL(file_position(file), rows[i].position);
        CHECK_CLASS(MPI_File_seek_shared(file, rows[i].offset, rows[i].whence), rows[i].class);
        CHECK_EQUAL(file_shared_position(file), rows[i].position);
    }
    CHECK_EQUAL(file_size(file), 8 + 7 * 12 + 4);
    file_close(&file);
}

static void the_end_may_lie_before_the_view_or_in_a_hole(const struct test *test)
{
    static const struct {
        int size_bytes;
        int end;
    } rows[] = { { 0, 0 }, { 20, 0 }, { 21, 1 }, { 22, 2 }, { 24, 2 }, { 25, 2 }, { 26, 3 } };
    MPI_File file = file_open(test, CREATE_RDWR, "");

    file_view_strided(file, (struct strided){ 20, 2, 5, 0 });
    for (int i = 0; i < LENGTH(rows); i++) {
        check_step("%d bytes", rows[i].size_bytes);
        CHECK_OK(MPI_File_set_size(file, rows[i].size_bytes));
        CHECK_OK(MPI_File_seek(file, 0, MPI_SEEK_END));
        CHECK_EQUAL(file_position(file), rows[i].end);
    }
    file_close(&file);
}

static void set_view_zeroes_both_pointers(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK_OK(MPI_File_seek(file, 3, MPI_SEEK_SET));
    CHECK_OK(MPI_File_write_shared(file, "ab", 2, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_set_view(file, 4, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_EQUAL(file_position(file), 0);
    CHECK_EQUAL(file_shared_position(file), 0);
    file_close(&file);
}

static void append_only_sets_the_first_position(const struct test *test)
{
    disk_put(test, "abcde", 5);
    MPI_File file = file_open(test, MPI_MODE_RDWR | MPI_MODE_APPEND, "");

    CHECK_EQUAL(file_position(file), 5);
    CHECK_EQUAL(file_shared_position(file), 5);
    MPI_Barrier(test->comm);
    if (test->rank == 1) {
        CHECK_OK(MPI_File_write(file, "fg", 2, MPI_CHAR, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_write_at(file, 0, "A", 1, MPI_CHAR, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_write_shared(file, "F", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    }
    file_close(&file);
    CHECK_DISK(test, "AbcdeFg", 7);
}

static void each_open_has_its_own_shared_pointer(const struct test *test)
{
    MPI_File first = file_open(test, CREATE_RDWR, "");
    MPI_File second = file_open(test, MPI_MODE_RDWR, "");

    CHECK_OK(MPI_File_write_shared(first, "ab", 2, MPI_CHAR, MPI_STATUS_IGNORE));
    MPI_Barrier(test->comm);
    CHECK_EQUAL(file_shared_position(first), 2 * test->ranks);
    CHECK_EQUAL(file_shared_position(second), 0);
    file_close(&first);
    file_close(&second);
}

static void racing_ranks_share_out_the_records(const struct test *test)
{
    enum {
        RECORDS = 150,
        MOST_RANKS = 8
    };
    MPI_File file = file_open(test, CREATE_RDWR, "");
    int total = test->ranks * RECORDS;
    int times_read[MOST_RANKS * RECORDS] = { 0 };
    int latest[MOST_RANKS] = { 0 };
    MPI_Status status;
    int record;

    CHECK_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    for (record = test->rank * RECORDS; record < (test->rank + 1) * RECORDS; record++)
        CHECK_OK(MPI_File_write_shared(file, &record, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
    CHECK_EQUAL(file_size(file), total * sizeof(int));

    while (CHECK_OK(MPI_File_read_shared(file, &record, 1, MPI_INT, &status)) &&
           status_count(&status, MPI_INT) == 1 && CHECK(record >= 0 && record < total) &&
           CHECK(record >= latest[record / RECORDS])) {
        latest[record / RECORDS] = record + 1;
        times_read[record]++;
    }
    MPI_Allreduce(MPI_IN_PLACE, times_read, total, MPI_INT, MPI_SUM, test->comm);
    for (record = 0; record < total; record++)
        CHECK_EQUAL(times_read[record], 1);
    file_close(&file);
}

static void ordered_calls_go_by_rank_not_arrival(const struct test *test)
{
    static const char *const words[] = { "one", "", "three", "4" };
    const char *word = words[test->rank];
    MPI_File file = file_open(test, CREATE_RDWR, "");
    char text[8] = "";

    usleep((test->ranks - test->rank) * 3000);
    for (int round = 0; round < 2; round++)
        CHECK_OK(MPI_File_write_ordered(file, word, strlen(word), MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_DISK(test, "onethree4onethree4", 18);
    CHECK_OK(MPI_File_seek_shared(file, -9, MPI_SEEK_CUR));
    CHECK_OK(MPI_File_read_ordered(file, text, strlen(word), MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_TEXT(text, word);
    file_close(&file);
}

/* Rank 0 makes no MPI call until rank 1's bytes are in the file. */
static void the_shared_pointer_needs_no_help_from_other_ranks(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    if (test->rank == 1)
        CHECK_OK(MPI_File_write_shared(file, "ab", 2, MPI_CHAR, MPI_STATUS_IGNORE));
    while (disk_size(test) < 2)
        usleep(1000);
    file_close(&file);
}

static void a_sequential_view_starts_at_the_shared_pointer(const struct test *test)
{
    MPI_File file = file_open(test, MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL, "");
    MPI_Offset unused;

    CHECK_OK(MPI_File_write_ordered(file, &"ab"[test->rank], 1, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_OK(file_take_view(file, MPI_DISPLACEMENT_CURRENT, MPI_CHAR, type_spaced(1, MPI_CHAR, 2),
                            "native"));
    CHECK_OK(MPI_File_write_ordered(file, &"cd"[test->rank], 1, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_CHAR, MPI_CHAR, "native",
                               MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_ordered(file, &"ef"[test->rank], 1, MPI_CHAR, MPI_STATUS_IGNORE));

    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL),
                MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_seek(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_CLASS(MPI_File_seek_shared(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_CLASS(MPI_File_get_position(file, &unused), MPI_ERR_UNSUPPORTED_OPERATION);
    file_close(&file);
    CHECK_DISK(test, "abc\0d\0ef", 8);
}

static const struct test_case cases[] = {
    CASE(seeks_count_etypes, .repeat = EACH_SITE),
    CASE(the_end_may_lie_before_the_view_or_in_a_hole, .ranks = 1),
    CASE(set_view_zeroes_both_pointers, .repeat = EACH_SITE),
    CASE(append_only_sets_the_first_position, .repeat = EACH_SITE),
    CASE(each_open_has_its_own_shared_pointer, .repeat = EACH_SITE),
    CASE(racing_ranks_share_out_the_records, .repeat = EACH_SITE),
    CASE(ordered_calls_go_by_rank_not_arrival, .ranks = 4, .repeat = EACH_SITE),
    CASE(the_shared_pointer_needs_no_help_from_other_ranks, .ranks = 2),
    CASE(a_sequential_view_starts_at_the_shared_pointer, .ranks = 2, .repeat = EACH_SITE),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
