/* Cases that ROMIO or OMPIO get wrong. Their other faults need a set-up and have their own files:
 * lost bytes, a full disk, the size limit, atomic mode, large counts and external32. */
#include <stdlib.h>

#include "harness/harness.h"

static void a_short_read_through_a_view_counts_what_exists(const struct test *test)
{
    char text[] = "........";
    MPI_Status status;

    disk_put(test, "0123456789", 10);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "");
    file_view_strided(file, (struct strided){ 0, 2, 4, 0 });
    CHECK_OK(MPI_File_read(file, text, 8, MPI_BYTE, &status));
    CHECK_EQUAL(status_bytes(&status), 6);
    CHECK_TEXT(text, "014589..");
    file_close(&file);
}

static void a_short_collective_read_leaves_the_rest(const struct test *test)
{
    char text[] = "..........";
    MPI_Status status;

    disk_put(test, "0a1b2c3d4e", 10);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "");
    file_view_strided(file, blocks_in_turn(test, 1, 0));
    CHECK_OK(MPI_File_read_all(file, text, 10, MPI_BYTE, &status));
    CHECK_EQUAL(status_bytes(&status), 5);
    CHECK_TEXT(text, test->rank ? "abcde....." : "01234.....");
    file_close(&file);
}

static void a_short_nonblocking_read_completes(const struct test *test)
{
    char text[] = "................";
    MPI_Request request;
    MPI_Status status;

    disk_put(test, "0123456789", 10);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "");
    CHECK_OK(MPI_File_iread_at(file, 0, text, 16, MPI_BYTE, &request));
    CHECK_OK(MPI_Wait(&request, &status));
    CHECK_EQUAL(status_bytes(&status), 10);
    CHECK_TEXT(text, "0123456789......");
    file_close(&file);
}

static void an_indexed_type_of_subarrays_picks_what_pack_picks(const struct test *test)
{
    enum {
        FILE_BYTES = 2 * 5 * 24 * 4,
        INTS = 2 * 3 * 6
    };
    uint8_t *image = bytes_pattern(FILE_BYTES, 1);
    MPI_Datatype patch;
    MPI_Datatype filetype;
    int expected[INTS];
    int values[INTS];

    MPI_Type_create_subarray(2, (int[]){ 4, 6 }, (int[]){ 2, 3 }, (int[]){ 1, 2 }, MPI_ORDER_C,
                             MPI_INT, &patch);
    MPI_Type_indexed(2, (int[]){ 2, 1 }, (int[]){ 0, 4 }, patch, &filetype);
    MPI_Type_free(&patch);
    MPI_Type_commit(&filetype);
    MPI_Pack(image, 2, filetype, expected, sizeof(expected), &(int){ 0 }, MPI_COMM_SELF);

    disk_put(test, image, FILE_BYTES);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "");
    CHECK_OK(file_take_view(file, 0, MPI_INT, filetype, "native"));
    CHECK_OK(MPI_File_read_all(file, values, INTS, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_BYTES(values, expected, sizeof(expected));
    file_close(&file);
    free(image);
}

static void seek_end_finds_the_end(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK_OK(MPI_File_set_size(file, 10000000));
    CHECK_OK(MPI_File_seek(file, 0, MPI_SEEK_END));
    CHECK_EQUAL(file_position(file), 10000000);
    CHECK_OK(MPI_File_set_size(file, 100));
    file_view_strided(file, (struct strided){ 0, 2, 4, 0 });
    CHECK_OK(MPI_File_seek(file, 0, MPI_SEEK_END));
    CHECK_EQUAL(file_position(file), 50);
    file_close(&file);
}

static void an_empty_view_has_a_byte_offset(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK_OK(file_take_view(file, 12, MPI_INT, type_spaced(0, MPI_INT, 0), "native"));
    CHECK_EQUAL(file_byte_offset(file, 0), 12);
    CHECK_OK(MPI_File_seek(file, 0, MPI_SEEK_END));
    CHECK_EQUAL(file_position(file), 0);
    file_close(&file);
}

static const struct test_case cases[] = {
    CASE(a_short_read_through_a_view_counts_what_exists, .ranks = 1, .repeat = EACH_METHOD),
    CASE(a_short_collective_read_leaves_the_rest, .ranks = 2, .repeat = EACH_METHOD | EACH_SITE),
    CASE(a_short_nonblocking_read_completes, .ranks = 1, .repeat = EACH_METHOD),
    CASE(an_indexed_type_of_subarrays_picks_what_pack_picks, .repeat = EACH_METHOD),
    CASE(seek_end_finds_the_end),
    CASE(an_empty_view_has_a_byte_offset),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
