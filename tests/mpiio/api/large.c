/* Offsets and counts beyond 32 bits, on sparse files. */
#include <sys/mman.h>
#include <unistd.h>

#include "harness/harness.h"

#define GIB ((int64_t)1 << 30)
#define LARGE_BYTES (2 * GIB + 4 * MIB)

static void views_reach_far_offsets(const struct test *test)
{
    struct strided blocks = { 5 * GIB + test->rank * 4L, 4, 3 * GIB, 3 };
    const char *text = test->rank ? "ABCDEFGHIJKL" : "abcdefghijkl";
    MPI_File file = file_open(test, CREATE_RDWR, "");
    char again[13] = "";

    file_view_strided(file, blocks);
    CHECK_OK(MPI_File_write_all(file, text, 12, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at_all(file, 0, again, 12, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_TEXT(again, text);
    CHECK_EQUAL(file_byte_offset(file, 11), strided_end(blocks) - 1);

    CHECK_OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_seek_shared(file, -8, MPI_SEEK_END));
    CHECK_EQUAL(file_shared_position(file), 11 * GIB);
    CHECK_OK(MPI_File_read_at(file, 8 * GIB, again, 12, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_BYTES(again, "efghEFGH\0\0\0", 12);
    file_close(&file);
}

/* Only the first and the last 2 MiB are memory of their own; the rest is one piece, repeated. */
static uint8_t *map_large_buffer(void)
{
    const int64_t piece_bytes = 2 * MIB;
    int piece = memfd_create("piece", 0);
    uint8_t *buffer = mmap(NULL, LARGE_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    REQUIRE(buffer != MAP_FAILED && piece >= 0 && ftruncate(piece, piece_bytes) == 0);
    for (int64_t at = piece_bytes; at < LARGE_BYTES - piece_bytes; at += piece_bytes)
        REQUIRE(mmap(buffer + at, piece_bytes, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_FIXED | MAP_POPULATE, piece, 0) != MAP_FAILED);
    close(piece);
    return buffer;
}

/* By a large count where MPI has them, else by a large type. */
static int transfer_large(MPI_File file, bool writes, void *buffer, MPI_Status *status)
{
#if MPI_VERSION >= 4
    return writes ? MPI_File_write_c(file, buffer, LARGE_BYTES, MPI_BYTE, status)
                  : MPI_File_read_at_all_c(file, 0, buffer, LARGE_BYTES, MPI_BYTE, status);
#else
    MPI_Datatype mebibyte = type_committed(type_spaced(MIB, MPI_BYTE, MIB));
    int code = writes ? MPI_File_write(file, buffer, LARGE_BYTES / MIB, mebibyte, status)
                      : MPI_File_read_at_all(file, 0, buffer, LARGE_BYTES / MIB, mebibyte, status);

    MPI_Type_free(&mebibyte);
    return code;
#endif
}

/* Linux moves at most 2 GiB less a page in one system call. */
static void one_call_moves_more_than_2_gib(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    uint8_t *buffer = map_large_buffer();
    uint8_t *last = buffer + LARGE_BYTES - 1;
    MPI_Status status;

    *buffer = 'a';
    *last = 'z';
    CHECK_OK(transfer_large(file, true, buffer, &status));
    CHECK_EQUAL(status_bytes(&status), LARGE_BYTES);
    CHECK_EQUAL(file_position(file), LARGE_BYTES);
    CHECK_EQUAL(disk_size(test), LARGE_BYTES);
    *buffer = *last = UNTOUCHED;
    CHECK_OK(transfer_large(file, false, buffer, &status));
    CHECK_EQUAL(status_bytes(&status), LARGE_BYTES);
    CHECK(*buffer == 'a' && *last == 'z');

    CHECK_OK(MPI_File_set_size(file, 10));
    CHECK_OK(transfer_large(file, false, buffer, &status));
    CHECK_EQUAL(status_bytes(&status), 10);
    munmap(buffer, LARGE_BYTES);
    file_close(&file);
}

#if MPI_VERSION >= 4
/* Each type starts with the bytes at 1, 2, 5 and 6. */
static void large_count_constructors_make_views(const struct test *test)
{
    const MPI_Count lengths[] = { 2, 2, 4 * GIB };
    const MPI_Count starts[] = { 1, 5, 9 };
    MPI_Datatype types[11];
    MPI_Datatype *next = types;
    MPI_Datatype pair;
    MPI_Datatype spaced;
    MPI_Count extent;

    MPI_Type_create_hindexed_c(1, lengths, starts, MPI_CHAR, &pair);
    MPI_Type_create_resized_c(pair, 0, 4, &spaced);
    MPI_Type_contiguous_c(3 * GIB, spaced, next++);
    MPI_Type_vector_c(3 * GIB, 1, 2, pair, next++);
    MPI_Type_create_hvector_c(3 * GIB, 1, 4, pair, next++);
    MPI_Type_indexed_c(3, lengths, starts, MPI_CHAR, next++);
    MPI_Type_create_hindexed_c(3, lengths, starts, MPI_CHAR, next++);
    MPI_Type_create_indexed_block_c(3, 2, starts, MPI_CHAR, next++);
    MPI_Type_create_hindexed_block_c(3, 2, starts, MPI_CHAR, next++);
    MPI_Type_create_struct_c(3, lengths, starts, (MPI_Datatype[]){ MPI_CHAR, MPI_CHAR, MPI_CHAR },
                             next++);
    MPI_Type_create_subarray_c(2, (MPI_Count[]){ 3 * GIB, 4 }, (MPI_Count[]){ 3 * GIB, 2 },
                               (MPI_Count[]){ 0, 1 }, MPI_ORDER_C, MPI_CHAR, next++);
    MPI_Type_create_darray_c(2, 0, 1, (MPI_Count[]){ 8 }, (int[]){ MPI_DISTRIBUTE_CYCLIC },
                             (int[]){ 1 }, (int[]){ 2 }, MPI_ORDER_C, pair, next++);
    *next = spaced;

    disk_put(test, "abcdefgh", 8);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "");
    CHECK_OK(MPI_File_get_type_extent_c(file, types[0], &extent));
    CHECK_EQUAL(extent, 12 * GIB);
    for (int i = 0; i < LENGTH(types); i++) {
        char text[5] = "";

        check_step("type %d", i);
        CHECK_OK(file_take_view(file, 0, MPI_CHAR, types[i], "native"));
        CHECK_OK(MPI_File_read_c(file, text, 4, MPI_CHAR, MPI_STATUS_IGNORE));
        CHECK_TEXT(text, "bcfg");
    }
    MPI_Type_free(&pair);
    file_close(&file);
}
#endif

static const struct test_case cases[] = {
    CASE(views_reach_far_offsets, .ranks = 2, .repeat = EACH_METHOD | EACH_SITE),
    CASE(one_call_moves_more_than_2_gib, .ranks = 1),
#if MPI_VERSION >= 4
    CASE(large_count_constructors_make_views, .ranks = 1),
#endif
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
