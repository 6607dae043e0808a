/* What goes wrong on one rank of a collective call comes back on all, and the file stays usable. */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "harness/calls.h"
#include "harness/harness.h"

static void check_still_usable(const struct test *test, MPI_File file)
{
    uint8_t *image = bytes_pattern(test->ranks * 1000, 2);

    check_step("afterwards");
    CHECK_OK(MPI_File_set_size(file, 0));
    CHECK_OK(file_write_blocks(test, file, blocks_in_turn(test, 10, 100), image));
    CHECK_DISK(test, image, test->ranks * 1000);
    free(image);
}

static void a_bad_count_fails_everywhere(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    int values[4] = { 0 };

    for (const struct call *call = calls; call->name; call++) {
        int count = test->rank == (call - calls) % test->ranks ? -1 : 4;

        check_step("%s", call->name);
        if (call_synchronizes(call))
            CHECK_CLASS(
                call->run((struct transfer){ file, 0, values, count, MPI_INT, MPI_STATUS_IGNORE }),
                MPI_ERR_COUNT);
    }
    check_still_usable(test, file);
    file_close(&file);
}

static void a_bad_setting_fails_everywhere(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    for (int culprit = 0; culprit < test->ranks; culprit++) {
        MPI_Offset offset = test->rank == culprit ? -1 : 4;
        const char *datarep = test->rank == culprit ? "morse" : "native";

        check_step("rank %d errs", culprit);
        CHECK_CLASS(MPI_File_set_view(file, offset, MPI_INT, MPI_INT, "native", MPI_INFO_NULL),
                    MPI_ERR_ARG);
        CHECK_CLASS(MPI_File_set_view(file, 4, MPI_INT, MPI_INT, datarep, MPI_INFO_NULL),
                    MPI_ERR_UNSUPPORTED_DATAREP);
        CHECK_EQUAL(file_byte_offset(file, 1), 1);
        CHECK_CLASS(MPI_File_write_at_all(file, offset, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE),
                    MPI_ERR_ARG);
        CHECK(MPI_File_set_size(file, offset) != MPI_SUCCESS);
        CHECK(MPI_File_preallocate(file, offset) != MPI_SUCCESS);
        CHECK(MPI_File_seek_shared(file, offset, MPI_SEEK_SET) != MPI_SUCCESS);
    }
    check_still_usable(test, file);
    file_close(&file);
}

static void a_failed_open_fails_everywhere(const struct test *test)
{
    char absent[PATH_MAX];
    MPI_File file;

    snprintf(absent, sizeof(absent), "%s-absent/file", test->name);
    for (int culprit = 0; culprit < test->ranks; culprit++) {
        struct test astray = *test;
        bool errs = test->rank == culprit;

        check_step("rank %d errs", culprit);
        astray.name = errs ? absent : test->name;
        CHECK_CLASS(file_try_open(&astray, CREATE_RDWR, "", &file), MPI_ERR_NO_SUCH_FILE);
        CHECK(file == MPI_FILE_NULL);
        CHECK_CLASS(file_try_open(test, errs ? MPI_MODE_WRONLY : MPI_MODE_RDWR, "", &file),
                    MPI_ERR_NOT_SAME);
        CHECK(file_try_open(test, errs ? 0 : MPI_MODE_RDWR, "", &file) != MPI_SUCCESS);
    }
}

/* The limit is far above the size of the files behind shared memory, which it binds as well. */
static void the_size_limit_fails_everywhere(const struct test *test)
{
    enum {
        LIMIT_BYTES = 256 * MIB
    };
    struct strided blocks = blocks_in_turn(test, 500, test->rank ? 200 : 2);
    uint8_t *bytes = bytes_pattern(strided_size(blocks), 1);
    MPI_File file = file_open(test, CREATE_RDWR, "");
    struct rlimit earlier;

    signal(SIGXFSZ, SIG_IGN);
    REQUIRE(getrlimit(RLIMIT_FSIZE, &earlier) == 0);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ LIMIT_BYTES, earlier.rlim_max }) == 0);
    blocks.start += LIMIT_BYTES - 100 * KIB;
    file_view_strided(file, blocks);
    CHECK(MPI_File_write_all(file, bytes, strided_size(blocks), MPI_BYTE, MPI_STATUS_IGNORE) !=
          MPI_SUCCESS);
    CHECK(MPI_File_set_size(file, LIMIT_BYTES + 1) != MPI_SUCCESS);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &earlier) == 0);
    check_still_usable(test, file);
    file_close(&file);
    free(bytes);
}

static const struct test_case cases[] = {
    CASE(a_bad_count_fails_everywhere, .repeat = EACH_METHOD),
    CASE(a_bad_setting_fails_everywhere, .repeat = EACH_SITE),
    CASE(a_failed_open_fails_everywhere),
    CASE(the_size_limit_fails_everywhere, .repeat = ON_DISK | EACH_METHOD | EACH_SITE),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
