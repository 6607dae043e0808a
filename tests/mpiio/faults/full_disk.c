/* Runs under on-small-disk.sh, where TEST_DIR holds 1 MiB; so does a node's memory. */
#include <stdlib.h>

#include "harness/calls.h"
#include "harness/harness.h"

enum {
    TOO_MUCH = 3 * MIB
};

static void check_disk_fills(const struct test *test, struct strided blocks, int64_t hole_bytes)
{
    uint8_t *image = bytes_pattern(strided_end(blocks), 1);
    MPI_File file = file_open(test, CREATE_RDWR, "weir_buffer=off");

    CHECK_OK(MPI_File_set_size(file, hole_bytes));
    CHECK_CLASS(file_write_blocks(test, file, blocks, image), MPI_ERR_NO_SPACE);

    check_step("after making room");
    CHECK_OK(MPI_File_set_size(file, 0));
    CHECK_OK(file_write_blocks(test, file, blocks_in_turn(test, 100, 10), image));
    file_close(&file);
    CHECK_DISK(test, image, test->ranks * 1000);
    free(image);
}

static void a_contiguous_write_finds_no_space(const struct test *test)
{
    check_disk_fills(test, blocks_in_turn(test, TOO_MUCH, 1), 0);
}

static void a_strided_write_finds_no_space(const struct test *test)
{
    check_disk_fills(test, blocks_in_turn(test, 512, TOO_MUCH / 512), 0);
}

/* The file need not grow, so a mapping learns of it only from a fault. */
static void a_write_into_holes_finds_no_space(const struct test *test)
{
    check_disk_fills(test, (struct strided){ test->rank * 8L, 8, 8 * KIB, 600 }, 8 * MIB);
}

/* On tmpfs even a load from a mapped hole takes a page. */
static void holes_still_read_as_zeros(const struct test *test)
{
    uint8_t *zeros = bytes_repeated(8 * MIB, 0);
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK_OK(MPI_File_set_size(file, 8 * MIB));
    file_check_blocks(test, file, (struct strided){ 0, 8, 4 * KIB, 2000 }, zeros);
    file_close(&file);
    free(zeros);
}

static void preallocate_finds_no_space(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK_CLASS(MPI_File_preallocate(file, TOO_MUCH), MPI_ERR_NO_SPACE);
    file_close(&file);
}

/* Only rank 0 has anything to write. */
static void every_call_reports_it(const struct test *test)
{
    uint8_t *bytes = bytes_pattern(TOO_MUCH, 1);
    MPI_File file = file_open(test, CREATE_RDWR, "");

    for (const struct call *call = calls; call->name; call++) {
        struct transfer transfer = { file,     0,
                                     bytes,    test->rank ? 0 : TOO_MUCH,
                                     MPI_BYTE, MPI_STATUS_IGNORE };

        check_step("%s", call->name);
        if (call->writes)
            CHECK_CLASS(call->run(transfer), test->rank == 0 || call_synchronizes(call)
                                                 ? MPI_ERR_NO_SPACE
                                                 : MPI_SUCCESS);
    }
    file_close(&file);
    free(bytes);
}

/* The disk is filled first, as a write that takes long on a busy machine is not held. */
static void held_writes_report_it_on_every_rank(const struct test *test)
{
    uint8_t *image = bytes_pattern(TOO_MUCH, 1);
    MPI_File file = file_open(test, CREATE_RDWR, "weir_buffer=off");

    if (test->rank == 0)
        CHECK_CLASS(MPI_File_write_at(file, MIB, image, TOO_MUCH, MPI_BYTE, MPI_STATUS_IGNORE),
                    MPI_ERR_NO_SPACE);
    file_close(&file);

    file = file_open(test, CREATE_RDWR, "weir_buffer=on");
    CHECK_OK(file_write_blocks(test, file, blocks_in_turn(test, 1000, test->rank ? 0 : 4), image));
    CHECK_CLASS(MPI_File_close(&file), MPI_ERR_NO_SPACE);
    free(image);
}

static void a_background_write_reports_it_twice(const struct test *test)
{
    uint8_t *bytes = bytes_pattern(TOO_MUCH, 1);

    for (int syncs = 0; syncs < 2; syncs++) {
        MPI_File file = file_open(test, CREATE_RDWR, "weir_background=true");
        MPI_Request request;

        CHECK_OK(MPI_File_iwrite(file, bytes, test->rank ? 0 : TOO_MUCH, MPI_BYTE, &request));
        CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE),
                    test->rank ? MPI_SUCCESS : MPI_ERR_NO_SPACE);
        if (syncs)
            CHECK_CLASS(MPI_File_sync(file), MPI_ERR_NO_SPACE);
        CHECK_CLASS(MPI_File_close(&file), syncs ? MPI_SUCCESS : MPI_ERR_NO_SPACE);
    }
    free(bytes);
}

static const struct test_case cases[] = {
    CASE(a_contiguous_write_finds_no_space, .repeat = EACH_METHOD),
    CASE(a_strided_write_finds_no_space, .repeat = EACH_METHOD | EACH_SITE),
    CASE(a_write_into_holes_finds_no_space, .repeat = EACH_METHOD),
    CASE(holes_still_read_as_zeros, .repeat = EACH_METHOD),
    CASE(preallocate_finds_no_space),
    CASE(every_call_reports_it),
    CASE(held_writes_report_it_on_every_rank, .repeat = EACH_SITE | ON_DISK),
    CASE(a_background_write_reports_it_twice),
};

int main(int argc, char **argv)
{
    test_allow_threads();
    return test_main(argc, argv, cases, LENGTH(cases));
}
