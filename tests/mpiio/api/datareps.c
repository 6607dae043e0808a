/* Data representations that the program registers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/harness.h"

enum {
    DIGITS = 7
};

static int marker;

/* Memory types here hold one int each, so item n lies n extents into the buffer. */
static int *item(void *buffer, MPI_Datatype type, MPI_Offset index)
{
    MPI_Aint lower_bound;
    MPI_Aint extent;

    MPI_Type_get_extent(type, &lower_bound, &extent);
    return (int *)((char *)buffer + index * extent);
}

static void put_digits(int value, char *digits)
{
    for (int i = DIGITS - 1; i >= 0; i--, value /= 10)
        digits[i] = (char)('0' + value % 10);
}

static int to_decimal(void *buffer, MPI_Datatype type, int count, void *text, MPI_Offset position,
                      void *state)
{
    CHECK(state == &marker);
    for (int64_t i = 0; i < count; i++)
        put_digits(*item(buffer, type, position + i), (char *)text + i * DIGITS);
    return MPI_SUCCESS;
}

static int from_decimal(void *buffer, MPI_Datatype type, int count, void *text, MPI_Offset position,
                        void *state)
{
    const char *digit = text;

    CHECK(state == &marker);
    for (int64_t i = 0; i < count; i++) {
        int value = 0;

        for (int k = 0; k < DIGITS; k++)
            value = value * 10 + *digit++ - '0';
        *item(buffer, type, position + i) = value;
    }
    return MPI_SUCCESS;
}

static int decimal_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    CHECK(type == MPI_INT && state == &marker);
    *extent = DIGITS;
    return MPI_SUCCESS;
}

static int native_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    MPI_Aint lower_bound;

    (void)state;
    return MPI_Type_get_extent(type, &lower_bound, extent);
}

static int refuse(void *buffer, MPI_Datatype type, int count, void *text, MPI_Offset position,
                  void *state)
{
    (void)buffer, (void)type, (void)count, (void)text, (void)position, (void)state;
    return MPI_ERR_OTHER;
}

/* The ranks' ints alternate in the file, which then counts upwards. */
static void round_trip_in_decimal(const struct test *test, const char *datarep, int count)
{
    int total = count * test->ranks;
    int *values = (int *)bytes_repeated(count * 8L, 0);
    int *again = (int *)bytes_repeated(count * 8L, 0);
    char *expected = (char *)bytes_repeated((int64_t)total * DIGITS, 0);
    MPI_Datatype every_other = type_committed(type_spaced(1, MPI_INT, 8));
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Datatype filetype;
    MPI_Status status;
    MPI_Aint extent;

    for (int i = 0; i < total; i++)
        put_digits(i, expected + (int64_t)i * DIGITS);
    for (int i = 0; i < count; i++)
        values[2L * i] = i * test->ranks + test->rank;
    MPI_Type_create_subarray(1, &test->ranks, (int[]){ 1 }, &test->rank, MPI_ORDER_C, MPI_INT,
                             &filetype);
    CHECK_OK(file_take_view(file, 0, MPI_INT, filetype, datarep));
    CHECK_OK(MPI_File_get_type_extent(file, MPI_INT, &extent));
    CHECK_EQUAL(extent, DIGITS);
    CHECK_OK(MPI_File_write_all(file, values, count, every_other, &status));
    CHECK_EQUAL(status_count(&status, every_other), count);
    CHECK_DISK(test, expected, (int64_t)total * DIGITS);
    CHECK_OK(MPI_File_read_at(file, 0, again, count + 5, every_other, &status));
    CHECK_EQUAL(status_count(&status, every_other), count);
    CHECK_BYTES(again, values, count * 8L);
    file_close(&file);
    MPI_Type_free(&every_other);
    free(expected);
    free(again);
    free(values);
}

static void functions_convert_both_ways(const struct test *test)
{
    CHECK_OK(MPI_Register_datarep("decimal", from_decimal, to_decimal, decimal_extent, &marker));
    round_trip_in_decimal(test, "decimal", 10);
    round_trip_in_decimal(test, "decimal", 1300000);
}

#if MPI_VERSION >= 4
static int to_decimal_c(void *buffer, MPI_Datatype type, MPI_Count count, void *text,
                        MPI_Offset position, void *state)
{
    return to_decimal(buffer, type, (int)count, text, position, state);
}

static int from_decimal_c(void *buffer, MPI_Datatype type, MPI_Count count, void *text,
                          MPI_Offset position, void *state)
{
    return from_decimal(buffer, type, (int)count, text, position, state);
}

static void large_count_functions_convert_both_ways(const struct test *test)
{
    CHECK_OK(MPI_Register_datarep_c("wide", from_decimal_c, to_decimal_c, decimal_extent, &marker));
    round_trip_in_decimal(test, "wide", 1000);
}
#endif

static void without_functions_bytes_stay_native(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    const int values[] = { 1, 2 };
    int again[2] = { 0 };

    CHECK_OK(MPI_Register_datarep("same", MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL,
                                  native_extent, NULL));
    CHECK_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "same", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write(file, values, 2, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_DISK(test, values, sizeof(values));
    CHECK_OK(MPI_File_read_at(file, 0, again, 2, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_BYTES(again, values, sizeof(values));
    file_close(&file);
}

static void a_conversion_that_fails_on_one_rank_fails_on_all(const struct test *test)
{
    int value = 1;

    CHECK_OK(MPI_Register_datarep("broken", test->rank ? refuse : from_decimal,
                                  test->rank ? refuse : to_decimal, decimal_extent, &marker));
    disk_put(test, "0000001", DIGITS);
    MPI_File file = file_open(test, MPI_MODE_RDWR, "");
    CHECK_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "broken", MPI_INFO_NULL));
    CHECK_CLASS(MPI_File_write_at_all(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE),
                MPI_ERR_CONVERSION);
    CHECK_CLASS(MPI_File_read_at_all(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE),
                MPI_ERR_CONVERSION);
    file_close(&file);
}

static void a_name_is_taken_once(const struct test *test)
{
    static const char *const taken[] = { "once", "native", "internal", "external32" };
    char too_long[2 * MPI_MAX_DATAREP_STRING];

    (void)test;
    CHECK_OK(MPI_Register_datarep("once", refuse, refuse, native_extent, NULL));
    for (int i = 0; i < LENGTH(taken); i++)
        CHECK_CLASS(MPI_Register_datarep(taken[i], refuse, refuse, native_extent, NULL),
                    MPI_ERR_DUP_DATAREP);
    snprintf(too_long, sizeof(too_long), "%0*d", MPI_MAX_DATAREP_STRING + 1, 0);
    CHECK_CLASS(MPI_Register_datarep(too_long, refuse, refuse, native_extent, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Register_datarep("no extent", refuse, refuse, NULL, NULL), MPI_ERR_ARG);
}

static const struct test_case cases[] = {
    CASE(functions_convert_both_ways),
#if MPI_VERSION >= 4
    CASE(large_count_functions_convert_both_ways),
#endif
    CASE(without_functions_bytes_stay_native, .ranks = 1),
    CASE(a_conversion_that_fails_on_one_rank_fails_on_all),
    CASE(a_name_is_taken_once, .ranks = 1),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
