/* The external32 representation, against bytes worked out from the standard's table of sizes. */
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "harness/harness.h"

#define VALUE(c_type, ...) (const c_type[]){ __VA_ARGS__ }, sizeof((const c_type[]){ __VA_ARGS__ })
#define ROW(type, hex, ...)                                                                        \
    {                                                                                              \
#type, type, hex, __VA_ARGS__                                                              \
    }
#define SINGLES "3fc00000c0100000"
#define DOUBLES "3ff8000000000000c002000000000000"
#define QUAD_FIRST "3fff8000000000000000000000000000"
#define QUAD_SECOND "c0002000000000000000000000000000"
#define PAIR(value_type)                                                                           \
    struct {                                                                                       \
        value_type value;                                                                          \
        int index;                                                                                 \
    }

typedef PAIR(short) short_int;
typedef PAIR(long) long_int;
typedef PAIR(float) float_int;
typedef PAIR(double) double_int;
typedef PAIR(long double) long_double_int;

struct sample {
    const char *name;
    MPI_Datatype type;
    const char *hex;
    const void *value;
    size_t value_bytes;
};

/* Static, so that padding is zero. Complex numbers are arrays of their two parts. */
static const struct sample samples[] = {
    ROW(MPI_BYTE, "f1", VALUE(uint8_t, 0xf1)),
    ROW(MPI_PACKED, "f1", VALUE(uint8_t, 0xf1)),
    ROW(MPI_CHAR, "41", VALUE(char, 'A')),
    ROW(MPI_SIGNED_CHAR, "fe", VALUE(signed char, -2)),
    ROW(MPI_UNSIGNED_CHAR, "f1", VALUE(unsigned char, 0xf1)),
    ROW(MPI_WCHAR, "ac00", VALUE(wchar_t, 0xac00)),
    ROW(MPI_SHORT, "fefe", VALUE(short, -258)),
    ROW(MPI_UNSIGNED_SHORT, "f102", VALUE(unsigned short, 0xf102)),
    ROW(MPI_INT, "01020304", VALUE(int, 0x01020304)),
    ROW(MPI_UNSIGNED, "f1020304", VALUE(unsigned, 0xf1020304)),
    ROW(MPI_LONG, "fffffefd", VALUE(long, -259)),
    ROW(MPI_UNSIGNED_LONG, "f1020304", VALUE(unsigned long, 0xf1020304)),
    ROW(MPI_LONG_LONG, "fffffffffffffefd", VALUE(long long, -259)),
    ROW(MPI_UNSIGNED_LONG_LONG, "f102030405060708", VALUE(uint64_t, 0xf102030405060708)),
    ROW(MPI_FLOAT, "3fc00000", VALUE(float, 1.5F)),
    ROW(MPI_DOUBLE, "c002000000000000", VALUE(double, -2.25)),
    ROW(MPI_LONG_DOUBLE, QUAD_SECOND, VALUE(long double, -2.25L)),
    ROW(MPI_LONG_DOUBLE, "3fff0000000000000002000000000000", VALUE(long double, 1 + 0x1p-63L)),
    ROW(MPI_C_BOOL, "01", VALUE(bool, true)),
    ROW(MPI_INT8_T, "fe", VALUE(int8_t, -2)),
    ROW(MPI_INT16_T, "0102", VALUE(int16_t, 0x0102)),
    ROW(MPI_INT32_T, "01020304", VALUE(int32_t, 0x01020304)),
    ROW(MPI_INT64_T, "0102030405060708", VALUE(int64_t, 0x0102030405060708)),
    ROW(MPI_UINT8_T, "f1", VALUE(uint8_t, 0xf1)),
    ROW(MPI_UINT16_T, "f102", VALUE(uint16_t, 0xf102)),
    ROW(MPI_UINT32_T, "f1020304", VALUE(uint32_t, 0xf1020304)),
    ROW(MPI_UINT64_T, "f102030405060708", VALUE(uint64_t, 0xf102030405060708)),
    ROW(MPI_AINT, "0102030405060708", VALUE(MPI_Aint, 0x0102030405060708)),
    ROW(MPI_COUNT, "0102030405060708", VALUE(MPI_Count, 0x0102030405060708)),
    ROW(MPI_OFFSET, "0102030405060708", VALUE(MPI_Offset, 0x0102030405060708)),
    ROW(MPI_C_FLOAT_COMPLEX, SINGLES, VALUE(float, 1.5F, -2.25F)),
    ROW(MPI_C_DOUBLE_COMPLEX, DOUBLES, VALUE(double, 1.5, -2.25)),
    ROW(MPI_C_LONG_DOUBLE_COMPLEX, QUAD_FIRST QUAD_SECOND, VALUE(long double, 1.5L, -2.25L)),
    ROW(MPI_CXX_BOOL, "01", VALUE(bool, true)),
    ROW(MPI_CXX_FLOAT_COMPLEX, SINGLES, VALUE(float, 1.5F, -2.25F)),
    ROW(MPI_CXX_DOUBLE_COMPLEX, DOUBLES, VALUE(double, 1.5, -2.25)),
    ROW(MPI_CXX_LONG_DOUBLE_COMPLEX, QUAD_FIRST QUAD_SECOND, VALUE(long double, 1.5L, -2.25L)),
    ROW(MPI_CHARACTER, "41", VALUE(char, 'A')),
    ROW(MPI_LOGICAL, "00000001", VALUE(int32_t, 1)),
    ROW(MPI_INTEGER, "01020304", VALUE(int32_t, 0x01020304)),
    ROW(MPI_REAL, "3fc00000", VALUE(float, 1.5F)),
    ROW(MPI_DOUBLE_PRECISION, "c002000000000000", VALUE(double, -2.25)),
    ROW(MPI_COMPLEX, SINGLES, VALUE(float, 1.5F, -2.25F)),
    ROW(MPI_DOUBLE_COMPLEX, DOUBLES, VALUE(double, 1.5, -2.25)),
    ROW(MPI_INTEGER1, "fe", VALUE(int8_t, -2)),
    ROW(MPI_INTEGER2, "0102", VALUE(int16_t, 0x0102)),
    ROW(MPI_INTEGER4, "01020304", VALUE(int32_t, 0x01020304)),
    ROW(MPI_INTEGER8, "0102030405060708", VALUE(int64_t, 0x0102030405060708)),
    ROW(MPI_REAL4, "3fc00000", VALUE(float, 1.5F)),
    ROW(MPI_REAL8, "c002000000000000", VALUE(double, -2.25)),
    ROW(MPI_COMPLEX8, SINGLES, VALUE(float, 1.5F, -2.25F)),
    ROW(MPI_COMPLEX16, DOUBLES, VALUE(double, 1.5, -2.25)),
#if defined(MPI_REAL16) && defined(__SIZEOF_FLOAT128__)
    ROW(MPI_REAL16, QUAD_SECOND, VALUE(__float128, -2.25)),
    ROW(MPI_COMPLEX32, QUAD_FIRST QUAD_SECOND, VALUE(__float128, 1.5, -2.25)),
#endif
    ROW(MPI_2INT, "0000000100000002", VALUE(int, 1, 2)),
    ROW(MPI_2INTEGER, "0000000100000002", VALUE(int32_t, 1, 2)),
    ROW(MPI_2REAL, SINGLES, VALUE(float, 1.5F, -2.25F)),
    ROW(MPI_2DOUBLE_PRECISION, DOUBLES, VALUE(double, 1.5, -2.25)),
    ROW(MPI_SHORT_INT, "010200000007", VALUE(short_int, { 0x0102, 7 })),
    ROW(MPI_LONG_INT, "fffffefd00000007", VALUE(long_int, { -259, 7 })),
    ROW(MPI_FLOAT_INT, "3fc0000000000007", VALUE(float_int, { 1.5F, 7 })),
    ROW(MPI_DOUBLE_INT, "c00200000000000000000007", VALUE(double_int, { -2.25, 7 })),
    ROW(MPI_LONG_DOUBLE_INT, QUAD_FIRST "00000007", VALUE(long_double_int, { 1.5L, 7 })),
};

static int decode_hex(const char *hex, uint8_t *bytes)
{
    int size = 0;

    for (; *hex; hex += 2)
        bytes[size++] = strtol((char[]){ hex[0], hex[1], '\0' }, NULL, 16);
    return size;
}

static MPI_Aint extent_in(MPI_File file, MPI_Datatype type)
{
    MPI_Aint extent = -1;

    CHECK_OK(MPI_File_get_type_extent(file, type, &extent));
    return extent;
}

/* An x87 number leaves six of its sixteen bytes undefined. */
static void clear_padding(const struct sample *sample, uint8_t *value)
{
    if (LDBL_MANT_DIG == 64 && strstr(sample->name, "LONG_DOUBLE"))
        for (size_t i = 0; i < strlen(sample->hex) / strlen(QUAD_FIRST); i++)
            memset(value + i * sizeof(long double) + 10, 0, sizeof(long double) - 10);
}

static void check_sample(const struct test *test, MPI_File file, const struct sample *sample)
{
    uint8_t expected[32];
    int size_bytes = decode_hex(sample->hex, expected);
    uint8_t *value = bytes_repeated((int64_t)sample->value_bytes, 0);
    MPI_Status status;

    check_step("%s", sample->name);
    CHECK_OK(MPI_File_set_size(file, 0));
    CHECK_OK(MPI_File_set_view(file, 0, sample->type, sample->type, "external32", MPI_INFO_NULL));
    CHECK_EQUAL(extent_in(file, sample->type), size_bytes);
    CHECK_OK(MPI_File_write(file, sample->value, 1, sample->type, MPI_STATUS_IGNORE));
    CHECK_DISK(test, expected, size_bytes);
    CHECK_OK(MPI_File_read_at(file, 0, value, 1, sample->type, &status));
    CHECK_EQUAL(status_count(&status, sample->type), 1);
    clear_padding(sample, value);
    CHECK_BYTES(value, sample->value, sample->value_bytes);
    free(value);
}

/* An MPI built without some Fortran type has a null handle for it, or an empty type. */
static bool exists(MPI_Datatype type)
{
    int size = 0;

    if (type != MPI_DATATYPE_NULL)
        MPI_Type_size(type, &size);
    return size > 0;
}

static void predefined_types_have_fixed_bytes(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    for (int i = 0; i < LENGTH(samples); i++)
        if (exists(samples[i].type))
            check_sample(test, file, &samples[i]);
    file_close(&file);
}

static void fortran_kinds_have_fixed_bytes(const struct test *test)
{
    struct sample kinds[] = {
        { "integer", MPI_DATATYPE_NULL, "0102", VALUE(int16_t, 0x0102) },
        { "real", MPI_DATATYPE_NULL, "c002000000000000", VALUE(double, -2.25) },
        { "complex", MPI_DATATYPE_NULL, SINGLES, VALUE(float, 1.5F, -2.25F) },
    };
    MPI_File file = file_open(test, CREATE_RDWR, "");

    MPI_Type_create_f90_integer(4, &kinds[0].type);
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &kinds[1].type);
    MPI_Type_create_f90_complex(6, MPI_UNDEFINED, &kinds[2].type);
    for (int i = 0; i < LENGTH(kinds); i++)
        if (exists(kinds[i].type))
            check_sample(test, file, &kinds[i]);
#if defined(OPEN_MPI) && LDBL_DIG == 18 /* MPICH has no kind for the x87 format */
    static const long double extended = 1.5L;
    struct sample kind = { "extended", MPI_DATATYPE_NULL, QUAD_FIRST, &extended, sizeof(extended) };

    MPI_Type_create_f90_real(LDBL_DIG, MPI_UNDEFINED, &kind.type);
    check_sample(test, file, &kind);
#endif
    file_close(&file);
}

/* Displacements that count elements shrink with MPI_LONG; those that count bytes do not. */
static void filetypes_scale_to_the_file(const struct test *test)
{
    struct {
        const char *name;
        int extent;
        int offsets[4];
        MPI_Datatype type;
    } rows[] = {
        { "vector", 20, { 0, 8, 16, 20 }, MPI_DATATYPE_NULL },
        { "hvector", 36, { 0, 16, 32, 36 }, MPI_DATATYPE_NULL },
        { "indexed", 20, { 4, 16, 20, 24 }, MPI_DATATYPE_NULL },
        { "subarray", 24, { 12, 16, 36, 40 }, MPI_DATATYPE_NULL },
        { "darray", 16, { 4, 12, 20, 28 }, MPI_DATATYPE_NULL },
        { "resized", 24, { 0, 4, 24, 28 }, type_spaced(2, MPI_LONG, 24) },
    };
    MPI_File file = file_open(test, CREATE_RDWR, "");

    MPI_Type_vector(3, 1, 2, MPI_LONG, &rows[0].type);
    MPI_Type_create_hvector(3, 1, 16, MPI_LONG, &rows[1].type);
    MPI_Type_indexed(2, (int[]){ 1, 2 }, (int[]){ 1, 4 }, MPI_LONG, &rows[2].type);
    MPI_Type_create_subarray(2, (int[]){ 2, 3 }, (int[]){ 1, 2 }, (int[]){ 1, 0 }, MPI_ORDER_C,
                             MPI_LONG, &rows[3].type);
    MPI_Type_create_darray(2, 1, 1, (int[]){ 4 }, (int[]){ MPI_DISTRIBUTE_CYCLIC }, (int[]){ 1 },
                           (int[]){ 2 }, MPI_ORDER_C, MPI_LONG, &rows[4].type);
    CHECK_OK(MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL));
    for (int i = 0; i < LENGTH(rows); i++) {
        uint8_t expected[64] = { 0 };

        check_step("%s", rows[i].name);
        CHECK_EQUAL(extent_in(file, rows[i].type), rows[i].extent);
        CHECK_OK(MPI_File_set_size(file, 0));
        CHECK_OK(file_take_view(file, 0, MPI_LONG, rows[i].type, "external32"));
        CHECK_OK(MPI_File_write(file, (long[]){ 1, 2, 3, 4 }, 4, MPI_LONG, MPI_STATUS_IGNORE));
        CHECK_EQUAL(file_position(file), 4);
        for (int k = 0; k < 4; k++) {
            CHECK_EQUAL(file_byte_offset(file, k), rows[i].offsets[k]);
            expected[rows[i].offsets[k] + 3] = k + 1;
        }
        CHECK_DISK(test, expected, rows[i].offsets[3] + 4);
    }
    file_close(&file);
}

static void records_lose_their_padding(const struct test *test)
{
    static const struct record {
        char letter;
        long number;
        double real;
    } records[] = { { 'A', -2, 1.5 }, { 'B', 3, -2.25 } };
    MPI_Datatype fields[] = { MPI_CHAR, MPI_LONG, MPI_DOUBLE };
    MPI_Datatype in_memory;
    MPI_Datatype in_file;
    struct record again[3];
    uint8_t expected[26];
    MPI_Status status;
    MPI_File file = file_open(test, CREATE_RDWR, "");

    MPI_Type_create_struct(3, (int[]){ 1, 1, 1 }, (MPI_Aint[]){ 0, 8, 16 }, fields, &in_memory);
    MPI_Type_create_struct(3, (int[]){ 1, 1, 1 }, (MPI_Aint[]){ 0, 1, 5 }, fields, &in_file);
    MPI_Type_commit(&in_memory);
    MPI_Type_commit(&in_file);
    CHECK_OK(MPI_File_set_view(file, 0, in_file, in_file, "external32", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write(file, records, 2, in_memory, MPI_STATUS_IGNORE));
    CHECK_DISK(test, expected,
               decode_hex("41fffffffe3ff80000000000004200000003c002000000000000", expected));
    memset(again, 0, sizeof(again));
    CHECK_OK(MPI_File_read_at(file, 0, again, 3, in_memory, &status));
    CHECK_EQUAL(status_count(&status, in_memory), 2);
    CHECK_BYTES(again, records, sizeof(records));
    MPI_Type_free(&in_memory);
    MPI_Type_free(&in_file);
    file_close(&file);
}

/* Ranks take turns in the file, and their counts differ, so they need unequal numbers of rounds. */
static void large_collective_calls_convert_everything(const struct test *test)
{
    enum {
        BLOCK = 1000
    };
    const int counts[] = { test->method->small_buffers ? 30 * BLOCK : 1200 * BLOCK, 2 * BLOCK };
    int count = counts[test->rank];
    long *values = (long *)bytes_repeated(count * (int64_t)sizeof(long), 0);
    uint8_t *expected = bytes_repeated(counts[0] * 8L, 0);
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Status status;

    for (int rank = 0; rank < 2; rank++)
        for (int i = 0; i < counts[rank]; i++)
            for (int byte = 0; byte < 4; byte++)
                expected[(i + (i / BLOCK + rank) * BLOCK) * 4 + byte] =
                    (uint32_t)(rank - i) >> (24 - 8 * byte);
    for (int i = 0; i < count; i++)
        values[i] = test->rank - i;
    CHECK_OK(file_take_view(file, test->rank * BLOCK * 4L, MPI_LONG,
                            type_spaced(BLOCK, MPI_LONG, 2 * BLOCK * 4), "external32"));
    CHECK_OK(MPI_File_write_all(file, values, count, MPI_LONG, &status));
    CHECK_EQUAL(status_count(&status, MPI_LONG), count);
    CHECK_DISK(test, expected, (2 * counts[0] - BLOCK) * 4L);
    memset(values, 0, count * sizeof(long));
    CHECK_OK(MPI_File_read_at_all(file, 0, values, count, MPI_LONG, &status));
    for (int i = 0; i < count && CHECK_EQUAL(values[i], test->rank - i);)
        i++;
    file_close(&file);
    free(expected);
    free(values);
}

static void internal_round_trips(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    long value = 0;

    CHECK_EQUAL(extent_in(file, MPI_LONG), sizeof(long));
    CHECK_OK(MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "internal", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_at(file, 1, &(long){ -5 }, 1, MPI_LONG, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at(file, 1, &value, 1, MPI_LONG, MPI_STATUS_IGNORE));
    CHECK_EQUAL(value, -5);
    CHECK_EQUAL(file_size(file), 2 * extent_in(file, MPI_LONG));
    file_close(&file);
}

static const struct test_case cases[] = {
    CASE(predefined_types_have_fixed_bytes, .ranks = 1),
    CASE(fortran_kinds_have_fixed_bytes, .ranks = 1),
    CASE(filetypes_scale_to_the_file, .ranks = 1),
    CASE(records_lose_their_padding, .ranks = 1),
    CASE(large_collective_calls_convert_everything, .ranks = 2, .repeat = EACH_METHOD),
    CASE(internal_round_trips, .ranks = 1),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
