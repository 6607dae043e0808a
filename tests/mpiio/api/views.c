/* Views and memory types, with the expected bytes spelt out. */
#include <stdlib.h>
#include <string.h>

#include "harness/harness.h"

#define ALPHABET "abcdefghijklmnopqrstuvwxyz"

static MPI_Datatype resized(MPI_Datatype inner, MPI_Aint lower_bound, MPI_Aint extent)
{
    MPI_Datatype type;

    MPI_Type_create_resized(inner, lower_bound, extent, &type);
    MPI_Type_free(&inner);
    return type;
}

static MPI_Datatype chars_at(int count, const int *lengths, const int *displacements)
{
    MPI_Datatype type;

    MPI_Type_indexed(count, lengths, displacements, MPI_CHAR, &type);
    return type;
}

static MPI_Datatype two_of_four(void)
{
    return type_spaced(2, MPI_CHAR, 4);
}

static MPI_Datatype leading_hole(void)
{
    return resized(chars_at(1, (int[]){ 2 }, (int[]){ 3 }), 0, 5);
}

static MPI_Datatype shifted_without_holes(void)
{
    return chars_at(1, (int[]){ 2 }, (int[]){ 3 });
}

static MPI_Datatype negative_lower_bound(void)
{
    return resized(two_of_four(), -3, 6);
}

static MPI_Datatype empty_blocks(void)
{
    return resized(chars_at(5, (int[]){ 0, 1, 0, 2, 0 }, (int[]){ 0, 1, 2, 4, 7 }), 0, 8);
}

static MPI_Datatype repeated_element(void)
{
    return chars_at(3, (int[]){ 2, 1, 1 }, (int[]){ 0, 1, 3 });
}

static MPI_Datatype tiles_that_touch(void)
{
    return type_spaced(3, MPI_CHAR, 2);
}

static const struct {
    const char *name;
    MPI_Datatype (*filetype)(void);
    int displacement;
    int offset;
    const char *seen; /* of ALPHABET, to its end */
    bool overlaps;
} views[] = {
    { "two of four", two_of_four, 0, 0, "abefijmnqruvyz", false },
    { "displaced, from mid-tile", two_of_four, 3, 3, "ilmpqtuxy", false },
    { "leading hole", leading_hole, 0, 0, "deijnostxy", false },
    { "shifted without holes", shifted_without_holes, 10, 1, "opqrstuvwxyz", false },
    { "negative lower bound", negative_lower_bound, 1, 0, "bchinotuz", false },
    { "empty blocks", empty_blocks, 0, 2, "fjmnruvz", false },
    { "repeated element", repeated_element, 16, 0, "qrrtuvvxyzz", true },
    { "tiles that touch", tiles_that_touch, 20, 1, "vwwxyyz", true },
};

static void reads_see_the_view(const struct test *test)
{
    disk_put(test, ALPHABET, 26);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "");

    for (int i = 0; i < LENGTH(views); i++) {
        char text[40] = "";
        MPI_Status status;

        check_step("%s", views[i].name);
        CHECK_OK(
            file_take_view(file, views[i].displacement, MPI_CHAR, views[i].filetype(), "native"));
        CHECK_OK(MPI_File_read_at_all(file, views[i].offset, text, 39, MPI_CHAR, &status));
        CHECK_TEXT(text, views[i].seen);
        CHECK_EQUAL(status_count(&status, MPI_CHAR), strlen(views[i].seen));
        for (int k = 0; views[i].seen[k]; k++)
            CHECK_EQUAL(file_byte_offset(file, views[i].offset + k), views[i].seen[k] - 'a');
    }
    file_close(&file);
}

/* Rank 0 writes; the others join with count 0. */
static void writes_land_in_the_view(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    for (int i = 0; i < LENGTH(views); i++) {
        const char *letters = views[i].seen;
        int count = (int)strlen(letters);
        char expected[26] = "";

        if (views[i].overlaps)
            continue;
        check_step("%s", views[i].name);
        CHECK_OK(MPI_File_set_size(file, 0));
        CHECK_OK(
            file_take_view(file, views[i].displacement, MPI_CHAR, views[i].filetype(), "native"));
        CHECK_OK(MPI_File_write_at_all(file, views[i].offset, letters, test->rank ? 0 : count,
                                       MPI_CHAR, MPI_STATUS_IGNORE));
        for (int k = 0; k < count; k++)
            expected[letters[k] - 'a'] = letters[k];
        CHECK_DISK(test, expected, letters[count - 1] - 'a' + 1);
    }
    file_close(&file);
}

static void a_rank_may_have_an_empty_view(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    int count = test->rank == 1 ? 4 : 0;
    char text[5] = "";

    CHECK_OK(file_take_view(file, 0, MPI_CHAR, count ? two_of_four() : chars_at(0, &count, &count),
                            "native"));
    CHECK_OK(MPI_File_write_all(file, "abcd", count, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_DISK(test, "ab\0\0cd", 6);
    CHECK_OK(MPI_File_read_at_all(file, 0, text, count, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_TEXT(text, count ? "abcd" : "");
    file_close(&file);
}

static void memory_may_repeat_bytes_in_a_write(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Datatype same_again = type_committed(type_spaced(2, MPI_CHAR, 0));

    CHECK_OK(file_take_view(file, 0, MPI_CHAR, type_spaced(3, MPI_CHAR, 4), "native"));
    CHECK_OK(MPI_File_write_all(file, "xy", 4, same_again, MPI_STATUS_IGNORE));
    CHECK_DISK(test, "xyx\0yxy\0xy", 10);
    MPI_Type_free(&same_again);
    file_close(&file);
}

static void a_short_read_counts_elements(const struct test *test)
{
    MPI_Datatype triple = type_committed(type_spaced(3, MPI_INT, 16));
    int values[12];
    MPI_Status status;
    int elements;

    disk_put(test, ALPHABET, 20);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "");
    CHECK_OK(MPI_File_read(file, values, 3, triple, &status));
    CHECK_EQUAL(status_count(&status, triple), MPI_UNDEFINED);
    MPI_Get_elements(&status, triple, &elements);
    CHECK_EQUAL(elements, 5);
    MPI_Type_free(&triple);
    file_close(&file);
}

/* MPI gives a new type the handle of a freed one, so the handle alone cannot key a cache. */
static void a_reused_type_handle_means_the_new_type(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    for (int stride = 1; stride <= 4; stride++) {
        MPI_Datatype type = type_committed(type_spaced(1, MPI_CHAR, stride));

        CHECK_OK(MPI_File_write(file, ALPHABET, 3, type, MPI_STATUS_IGNORE));
        MPI_Type_free(&type);
    }
    CHECK_DISK(test, "abcaceadgaei", 12);
    file_close(&file);
}

static void get_view_returns_what_was_set(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    char datarep[MPI_MAX_DATAREP_STRING];
    MPI_Datatype pair = type_committed(type_spaced(2, MPI_INT, 8));
    MPI_Datatype types[2];
    MPI_Offset displacement;

    CHECK_OK(MPI_File_get_view(file, &displacement, &types[0], &types[1], datarep));
    CHECK(displacement == 0 && types[0] == MPI_BYTE && types[1] == MPI_BYTE);
    CHECK_TEXT(datarep, "native");
    CHECK_OK(file_take_view(file, 7 + test->rank, pair, type_spaced(3, pair, 40), "external32"));
    MPI_Type_free(&pair);

    /* Twice, because the caller frees what it gets. */
    for (int round = 0; round < 2; round++) {
        CHECK_OK(MPI_File_get_view(file, &displacement, &types[0], &types[1], datarep));
        CHECK_EQUAL(displacement, 7 + test->rank);
        CHECK_TEXT(datarep, "external32");
        for (int i = 0; i < 2; i++) {
            MPI_Aint lower_bound;
            MPI_Aint extent;
            int size;

            MPI_Type_size(types[i], &size);
            MPI_Type_get_extent(types[i], &lower_bound, &extent);
            CHECK_EQUAL(size, i ? 24 : 8);
            CHECK_EQUAL(extent, i ? 40 : 8);
            MPI_Type_free(&types[i]);
        }
    }
    CHECK_EQUAL(file_byte_offset(file, 4), 7 + test->rank + 48);
    file_close(&file);
}

static void a_refused_view_leaves_the_old_one(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Offset unused;
    const struct {
        const char *name;
        MPI_Offset displacement;
        MPI_Datatype etype;
        MPI_Datatype filetype;
        const char *datarep;
        int class;
    } rows[] = {
        { "negative displacement", -1, MPI_CHAR, two_of_four(), "native", MPI_ERR_ARG },
        { "current, yet not sequential", MPI_DISPLACEMENT_CURRENT, MPI_CHAR, two_of_four(),
          "native", MPI_ERR_ARG },
        { "no etype", 0, MPI_DATATYPE_NULL, two_of_four(), "native", MPI_ERR_TYPE },
        { "unknown datarep", 0, MPI_CHAR, two_of_four(), "morse", MPI_ERR_UNSUPPORTED_DATAREP },
        { "decreasing", 0, MPI_CHAR, chars_at(2, (int[]){ 1, 1 }, (int[]){ 4, 0 }), "native",
          MPI_ERR_IO },
        { "negative", 0, MPI_CHAR, chars_at(2, (int[]){ 1, 1 }, (int[]){ -4, 0 }), "native",
          MPI_ERR_IO },
        { "overlapping, yet writable", 0, MPI_CHAR, repeated_element(), "native", MPI_ERR_IO },
    };

    CHECK_OK(file_take_view(file, 100, MPI_CHAR, leading_hole(), "native"));
    CHECK_OK(MPI_File_seek(file, 9, MPI_SEEK_SET));
    for (int i = 0; i < LENGTH(rows); i++) {
        check_step("%s", rows[i].name);
        CHECK_CLASS(file_take_view(file, rows[i].displacement, rows[i].etype, rows[i].filetype,
                                   rows[i].datarep),
                    rows[i].class);
        CHECK_EQUAL(file_byte_offset(file, 2), 108);
        CHECK_EQUAL(file_position(file), 9);
    }
    CHECK_CLASS(MPI_File_get_byte_offset(file, -1, &unused), MPI_ERR_ARG);
    file_close(&file);
}

static const struct test_case cases[] = {
    CASE(reads_see_the_view, .repeat = EACH_METHOD | EACH_SITE),
    CASE(writes_land_in_the_view, .repeat = EACH_METHOD),
    CASE(a_rank_may_have_an_empty_view, .repeat = EACH_METHOD),
    CASE(memory_may_repeat_bytes_in_a_write, .ranks = 1, .repeat = EACH_METHOD),
    CASE(a_short_read_counts_elements, .ranks = 1),
    CASE(a_reused_type_handle_means_the_new_type, .ranks = 1),
    CASE(get_view_returns_what_was_set),
    CASE(a_refused_view_leaves_the_old_one),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
