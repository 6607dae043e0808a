/* Each data access function in turn: its bytes, its status, its file pointers and its errors. */
#include <stdlib.h>
#include <string.h>

#include "harness/calls.h"
#include "harness/harness.h"

enum {
    DISPLACEMENT = 10,
    FIRST = 3, /* in mid-tile */
    INTS = 40, /* for each rank */
    FILE_BYTES = 4 * KIB,
};

/* All ranks see two ints of every three, as the shared pointer demands one view. */
static void set_common_view(MPI_File file)
{
    CHECK_OK(file_take_view(file, DISPLACEMENT, MPI_INT, type_spaced(2, MPI_INT, 12), "native"));
}

static int64_t byte_of(int64_t offset)
{
    return DISPLACEMENT + offset / 2 * 12 + offset % 2 * 4;
}

/* Rank r transfers at FIRST + r * INTS, whichever way the call finds its place. */
static int run_in_rank_order(const struct test *test, const struct call *call,
                             struct transfer transfer)
{
    int code = MPI_SUCCESS;

    transfer.offset = FIRST + test->rank * INTS;
    if (call->positioning == EXPLICIT || call->positioning == INDIVIDUAL)
        return call_run_at(call, transfer);
    CHECK_OK(MPI_File_seek_shared(transfer.file, FIRST, MPI_SEEK_SET));
    if (call->positioning == ORDERED)
        return call->run(transfer);
    for (int turn = 0; turn < test->ranks; turn++) {
        if (turn == test->rank)
            code = call->run(transfer);
        MPI_Barrier(test->comm);
    }
    return code;
}

static void check_pointers(const struct test *test, const struct call *call, MPI_File file)
{
    bool shared = call->positioning == SHARED || call->positioning == ORDERED;

    MPI_Barrier(test->comm);
    CHECK_EQUAL(file_position(file),
                call->positioning == INDIVIDUAL ? FIRST + (test->rank + 1) * INTS : 0);
    CHECK_EQUAL(file_shared_position(file), shared ? FIRST + test->ranks * INTS : 0);
}

/* Copies this rank's first `count` ints of the file to every other int of `memory`. */
static void pick_own_ints(const struct test *test, const uint8_t *image, int count, int *memory)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(&memory[2 * i], image + byte_of(FIRST + test->rank * INTS + i), sizeof(int));
}

static void moves_its_bytes(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Datatype every_other = type_committed(type_spaced(1, MPI_INT, 8));

    for (const struct call *call = calls; call->name; call++) {
        uint8_t *image = bytes_pattern(FILE_BYTES, call - calls);
        int memory[2 * INTS];
        int expected[2 * INTS];
        MPI_Status status;

        check_step("%s", call->name);
        disk_put(test, image, FILE_BYTES);
        for (int i = 0; call->writes && i < test->ranks * INTS; i++)
            bytes_fill_pattern(image + byte_of(FIRST + i), sizeof(int), 1000 + i);
        memset(memory, UNTOUCHED, sizeof(memory));
        memset(expected, UNTOUCHED, sizeof(expected));
        pick_own_ints(test, image, INTS, expected);
        if (call->writes)
            memcpy(memory, expected, sizeof(memory));

        set_common_view(file);
        CHECK_OK(run_in_rank_order(
            test, call, (struct transfer){ file, 0, memory, INTS, every_other, &status }));
        CHECK_EQUAL(status_count(&status, every_other), INTS);
        CHECK_BYTES(memory, expected, sizeof(memory));
        check_pointers(test, call, file);
        CHECK_DISK(test, image, FILE_BYTES);
        free(image);
    }
    MPI_Type_free(&every_other);
    file_close(&file);
}

/* Rank 0 gets all, rank 1 a part, and the others nothing. */
static void stops_at_end_of_file(const struct test *test)
{
    int present = test->rank == 0 ? INTS : test->rank == 1 ? 7 : 0;
    uint8_t *image = bytes_pattern(FILE_BYTES, 1);
    MPI_Datatype every_other = type_committed(type_spaced(1, MPI_INT, 8));

    disk_put(test, image, byte_of(FIRST + INTS + 7));
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "");
    set_common_view(file);
    for (const struct call *call = calls; call->name; call++) {
        int memory[2 * INTS];
        int expected[2 * INTS];
        MPI_Status status;

        if (call->writes)
            continue;
        check_step("%s", call->name);
        memset(expected, UNTOUCHED, sizeof(expected));
        memcpy(memory, expected, sizeof(memory));
        pick_own_ints(test, image, present, expected);
        CHECK_OK(run_in_rank_order(
            test, call, (struct transfer){ file, 0, memory, INTS, every_other, &status }));
        CHECK_EQUAL(status_count(&status, every_other), present);
        CHECK_BYTES(memory, expected, sizeof(memory));
    }
    file_close(&file);
    MPI_Type_free(&every_other);
    free(image);
}

static void accepts_nothing_to_move(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Datatype empty = type_committed(type_spaced(0, MPI_INT, 4));

    for (const struct call *call = calls; call->name; call++) {
        MPI_Status status;
        int unused;

        check_step("%s", call->name);
        memset(&status, UNTOUCHED, sizeof(status));
        CHECK_OK(call->run((struct transfer){ file, 100, NULL, 0, MPI_INT, &status }));
        CHECK_EQUAL(status_count(&status, MPI_INT), 0);
        CHECK_OK(call->run((struct transfer){ file, 100, &unused, 5, empty, MPI_STATUS_IGNORE }));
    }
    CHECK_EQUAL(file_position(file), 0);
    CHECK_EQUAL(file_shared_position(file), 0);
    CHECK_DISK(test, "", 0);
    MPI_Type_free(&empty);
    file_close(&file);
}

static void obeys_the_access_mode(const struct test *test)
{
    disk_put(test, "abcd", 4);
    MPI_File read_only = file_open(test, MPI_MODE_RDONLY, "");
    MPI_File write_only = file_open(test, MPI_MODE_WRONLY, "");

    for (const struct call *call = calls; call->name; call++) {
        char text[] = "wxyz";
        MPI_File file = call->writes ? read_only : write_only;

        check_step("%s", call->name);
        CHECK_CLASS(call->run((struct transfer){ file, 0, text, 4, MPI_CHAR, MPI_STATUS_IGNORE }),
                    call->writes ? MPI_ERR_READ_ONLY : MPI_ERR_ACCESS);
        CHECK_TEXT(text, "wxyz");
    }
    file_close(&read_only);
    file_close(&write_only);
    CHECK_DISK(test, "abcd", 4);
}

static void needs_the_shared_pointer_on_a_sequential_file(const struct test *test)
{
    disk_put(test, "abcd", 4);
    MPI_File files[] = { file_open(test, MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL, ""),
                         file_open(test, MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL, "") };

    for (const struct call *call = calls; call->name; call++) {
        char letter = 'x';

        check_step("%s", call->name);
        CHECK_CLASS(call->run((struct transfer){ files[call->writes], 0, &letter, 1, MPI_CHAR,
                                                 MPI_STATUS_IGNORE }),
                    call->positioning == SHARED || call->positioning == ORDERED
                        ? MPI_SUCCESS
                        : MPI_ERR_UNSUPPORTED_OPERATION);
    }
    file_close(&files[0]);
    file_close(&files[1]);
}

static void refuses_bad_arguments(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    int values[2] = { 1, 2 };
    MPI_Status status;
    const struct {
        const char *name;
        struct transfer transfer;
        int class;
    } mistakes[] = {
        { "no file", { MPI_FILE_NULL, 0, values, 1, MPI_INT, &status }, MPI_ERR_FILE },
        { "negative count", { file, 0, values, -1, MPI_INT, &status }, MPI_ERR_COUNT },
        { "no type", { file, 0, values, 1, MPI_DATATYPE_NULL, &status }, MPI_ERR_TYPE },
        { "part of an etype", { file, 0, values, 3, MPI_SHORT, &status }, MPI_ERR_IO },
        { "negative offset", { file, -1, values, 1, MPI_INT, &status }, MPI_ERR_ARG },
        { "offset overflows", { file, INT64_MAX / 2, values, 1, MPI_INT, &status }, MPI_ERR_ARG },
    };

    set_common_view(file);
    for (const struct call *call = calls; call->name; call++)
        for (int i = 0; i < LENGTH(mistakes); i++) {
            check_step("%s, %s", call->name, mistakes[i].name);
            if (call->positioning == EXPLICIT || mistakes[i].transfer.offset == 0)
                CHECK_CLASS(call->run(mistakes[i].transfer), mistakes[i].class);
        }
    CHECK_EQUAL(file_position(file), 0);
    CHECK_EQUAL(file_shared_position(file), 0);
    CHECK_DISK(test, "", 0);
    file_close(&file);
}

static const struct test_case cases[] = {
    CASE(moves_its_bytes, .repeat = EACH_METHOD),
    CASE(stops_at_end_of_file, .repeat = EACH_METHOD | EACH_SITE),
    CASE(accepts_nothing_to_move, .repeat = EACH_METHOD),
    CASE(obeys_the_access_mode),
    CASE(needs_the_shared_pointer_on_a_sequential_file),
    CASE(refuses_bad_arguments),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
