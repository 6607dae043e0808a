/* Opening, closing, deleting, resizing and asking about files. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/harness.h"

static void open_judges_the_access_mode(const struct test *test)
{
    static const struct {
        int amode;
        bool exists;
        int class;
    } rows[] = {
        { MPI_MODE_RDONLY, false, MPI_ERR_NO_SUCH_FILE },
        { MPI_MODE_WRONLY, false, MPI_ERR_NO_SUCH_FILE },
        { MPI_MODE_RDWR, false, MPI_ERR_NO_SUCH_FILE },
        { MPI_MODE_CREATE, false, MPI_ERR_AMODE },
        { MPI_MODE_RDONLY | MPI_MODE_CREATE, false, MPI_ERR_AMODE },
        { CREATE_RDWR | MPI_MODE_SEQUENTIAL, false, MPI_ERR_AMODE },
        { CREATE_RDWR | MPI_MODE_EXCL, false, MPI_SUCCESS },
        { CREATE_RDWR | MPI_MODE_EXCL, true, MPI_ERR_FILE_EXISTS },
        { 0, true, MPI_ERR_AMODE },
        { MPI_MODE_RDONLY | MPI_MODE_EXCL, true, MPI_ERR_AMODE },
        { MPI_MODE_RDONLY | MPI_MODE_RDWR, true, MPI_ERR_AMODE },
        { MPI_MODE_WRONLY | MPI_MODE_RDWR, true, MPI_ERR_AMODE },
        { MPI_MODE_RDONLY | MPI_MODE_UNIQUE_OPEN, true, MPI_SUCCESS },
        { MPI_MODE_WRONLY | MPI_MODE_APPEND, true, MPI_SUCCESS },
        { CREATE_RDWR, true, MPI_SUCCESS },
    };

    for (int i = 0; i < LENGTH(rows); i++) {
        MPI_File file;
        int amode;

        check_step("row %d", i);
        if (rows[i].exists)
            disk_put(test, "kept", 4);
        int code = file_try_open(test, rows[i].amode, "", &file);
        CHECK_CLASS(code, rows[i].class);
        if (code == MPI_SUCCESS) {
            CHECK_OK(MPI_File_get_amode(file, &amode));
            CHECK_EQUAL(amode, rows[i].amode);
            file_close(&file);
        }
        CHECK(file == MPI_FILE_NULL);
        CHECK_EQUAL(disk_size(test), rows[i].exists ? 4 : code == MPI_SUCCESS ? 0 : -1);
        MPI_Barrier(test->comm);
    }
}

static void open_refuses_bad_names(const struct test *test)
{
    static const struct {
        const char *format;
        int class;
    } rows[] = {
        { "%s-absent/file", MPI_ERR_NO_SUCH_FILE },
        { "%s/below-a-file", MPI_ERR_BAD_FILE },
        { "%s%0300d", MPI_ERR_BAD_FILE },
    };
    char name[2 * PATH_MAX];
    MPI_File file;

    disk_put(test, "", 0);
    for (int i = 0; i < LENGTH(rows); i++) {
        check_step("%s", rows[i].format);
        snprintf(name, sizeof(name), rows[i].format, test->name, 0);
        CHECK_CLASS(MPI_File_open(test->comm, name, CREATE_RDWR, MPI_INFO_NULL, &file),
                    rows[i].class);
    }
}

static void open_refuses_bad_communicators(const struct test *test)
{
    MPI_Comm between;
    MPI_File file;

    /* Open MPI raises these on a communicator. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_File_open(MPI_COMM_NULL, test->name, CREATE_RDWR, MPI_INFO_NULL, &file),
                MPI_ERR_COMM);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, test->comm, 1 - test->rank, 0, &between);
    MPI_Comm_set_errhandler(between, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_File_open(between, test->name, CREATE_RDWR, MPI_INFO_NULL, &file),
                MPI_ERR_COMM);
    MPI_Comm_free(&between);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

static void known_prefixes_name_the_same_file(const struct test *test)
{
    static const char *const prefixes[] = { "", "ufs:", "nfs:", "lustre:", "gpfs:" };
    char name[PATH_MAX];
    struct test prefixed = *test;

    prefixed.name = name;
    for (int i = 0; i < LENGTH(prefixes); i++) {
        check_step("%s", prefixes[i]);
        snprintf(name, sizeof(name), "%s%s", prefixes[i], test->path);
        MPI_File file = file_open(&prefixed, CREATE_RDWR | MPI_MODE_EXCL, "");
        CHECK_OK(MPI_File_write(file, "data", test->rank ? 0 : 4, MPI_CHAR, MPI_STATUS_IGNORE));
        file_close(&file);
        CHECK_DISK(test, "data", 4);
        if (test->rank == 0)
            CHECK_OK(MPI_File_delete(name, MPI_INFO_NULL));
        MPI_Barrier(test->comm);
    }
}

static void delete_removes_the_file(const struct test *test)
{
    disk_put(test, "x", 1);
    CHECK_OK(MPI_File_delete(test->name, MPI_INFO_NULL));
    CHECK_EQUAL(disk_size(test), -1);
    CHECK_CLASS(MPI_File_delete(test->name, MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
}

static void delete_on_close_survives_a_change_of_folder(const struct test *test)
{
    char folder[PATH_MAX];
    MPI_File file = file_open(test, CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "");

    CHECK_OK(MPI_File_write_ordered(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_DISK(test, "xxxxxxxx", test->ranks);
    REQUIRE(getcwd(folder, sizeof(folder)) && chdir("/") == 0);
    file_close(&file);
    REQUIRE(chdir(folder) == 0);
    MPI_Barrier(test->comm);
    CHECK_EQUAL(disk_size(test), -1);
}

static void a_write_only_file_takes_strided_writes(const struct test *test)
{
    int size_bytes = test->ranks * 8 * 5000;
    uint8_t *image = bytes_pattern(size_bytes, 1);
    MPI_File file = file_open(test, MPI_MODE_CREATE | MPI_MODE_WRONLY, "");

    CHECK_OK(file_write_blocks(test, file, blocks_in_turn(test, 8, 5000), image));
    file_close(&file);
    CHECK_DISK(test, image, size_bytes);
    free(image);
}

static void resizing_keeps_data_and_pointers(const struct test *test)
{
    static const struct {
        int (*resize)(MPI_File, MPI_Offset);
        MPI_Offset asked;
        const char contents[16];
        int size;
    } rows[] = {
        { MPI_File_preallocate, 3, "abcdef", 6 }, { MPI_File_preallocate, 0, "abcdef", 6 },
        { MPI_File_preallocate, 9, "abcdef", 9 }, { MPI_File_set_size, 2, "ab", 2 },
        { MPI_File_set_size, 12, "ab", 12 },      { MPI_File_set_size, 0, "", 0 },
    };
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK_OK(MPI_File_write(file, "abcdef", 6, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_seek_shared(file, 5, MPI_SEEK_SET));
    for (int i = 0; i < LENGTH(rows); i++) {
        char text[16];
        MPI_Status status;

        check_step("row %d", i);
        CHECK_OK(rows[i].resize(file, rows[i].asked));
        CHECK_EQUAL(file_size(file), rows[i].size);
        CHECK_OK(MPI_File_read_at(file, 0, text, sizeof(text), MPI_CHAR, &status));
        CHECK_EQUAL(status_bytes(&status), rows[i].size);
        CHECK_DISK(test, rows[i].contents, rows[i].size);
    }
    CHECK_EQUAL(file_position(file), 6);
    CHECK_EQUAL(file_shared_position(file), 5);
    file_close(&file);
}

static void preallocate_reserves_space_in_holes(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    struct stat facts;

    CHECK_OK(MPI_File_set_size(file, 2 * MIB));
    CHECK_OK(MPI_File_preallocate(file, MIB));
    CHECK(stat(test->path, &facts) == 0 && facts.st_blocks * 512 >= MIB);
    CHECK_EQUAL(file_size(file), 2 * MIB);
    file_close(&file);
}

static void resizing_refuses_mistakes(const struct test *test)
{
    int (*const resizers[])(MPI_File, MPI_Offset) = { MPI_File_set_size, MPI_File_preallocate };

    disk_put(test, "abc", 3);
    MPI_File file = file_open(test, MPI_MODE_RDWR, "");
    MPI_File read_only = file_open(test, MPI_MODE_RDONLY, "");
    for (int i = 0; i < LENGTH(resizers); i++) {
        CHECK_CLASS(resizers[i](file, -1), MPI_ERR_ARG);
        CHECK(resizers[i](file, 10 + test->rank) != MPI_SUCCESS);
        CHECK_CLASS(resizers[i](read_only, 10), MPI_ERR_READ_ONLY);
        CHECK_CLASS(resizers[i](MPI_FILE_NULL, 10), MPI_ERR_FILE);
    }
    file_close(&file);
    file_close(&read_only);
    CHECK_DISK(test, "abc", 3);
}

static void the_file_outlives_its_communicator(const struct test *test)
{
    struct test reversed = *test;
    MPI_Group expected;
    MPI_Group group;
    int relation;

    MPI_Comm_split(test->comm, 0, -test->rank, &reversed.comm);
    MPI_Comm_group(reversed.comm, &expected);
    MPI_File file = file_open(&reversed, CREATE_RDWR, "");
    MPI_Comm_free(&reversed.comm);

    CHECK_OK(MPI_File_get_group(file, &group));
    MPI_Group_compare(group, expected, &relation);
    CHECK_EQUAL(relation, MPI_IDENT);
    MPI_Group_free(&group);
    MPI_Group_free(&expected);
    CHECK_OK(MPI_File_write_ordered(file, &"abc"[test->rank], 1, MPI_CHAR, MPI_STATUS_IGNORE));
    file_close(&file);
    CHECK_DISK(test, "cba", 3);
}

static void the_programs_messages_are_left_alone(const struct test *test)
{
    uint8_t *image = bytes_pattern(test->ranks * 8 * KIB, 1);
    MPI_Request request;
    int message = 0;

    MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, test->comm, &request);
    MPI_File file = file_open(test, CREATE_RDWR, "");
    CHECK_OK(file_write_blocks(test, file, blocks_in_turn(test, 8, KIB), image));
    file_close(&file);
    MPI_Send(&(int){ 42 }, 1, MPI_INT, test->rank, 0, test->comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(message, 42);
    free(image);
}

static void many_handles_convert_to_fortran_and_back(const struct test *test)
{
    MPI_File files[40];

    CHECK(MPI_File_f2c(MPI_File_c2f(MPI_FILE_NULL)) == MPI_FILE_NULL);
    for (int i = 0; i < LENGTH(files); i++) {
        files[i] = file_open(test, CREATE_RDWR, "");
        CHECK_OK(MPI_File_seek(files[i], i, MPI_SEEK_SET));
    }
    for (int i = 0; i < LENGTH(files); i++) {
        MPI_File converted = MPI_File_f2c(MPI_File_c2f(files[i]));

        CHECK(converted == files[i]);
        CHECK_EQUAL(file_position(converted), i);
        file_close(&converted);
    }
}

static int lowest_free_descriptor(void)
{
    int fd = dup(STDIN_FILENO);

    close(fd);
    return fd;
}

static void close_releases_descriptors(const struct test *test)
{
    uint8_t *image = bytes_pattern(64 * KIB, 1);
    int after_first = 0;

    for (int round = 0; round < 20; round++) {
        MPI_File file = file_open(test, CREATE_RDWR, "");

        CHECK_OK(file_write_blocks(test, file, (struct strided){ 0, 5000, 9000, 4 }, image));
        file_close(&file);
        disk_catch_up(test);
        if (round == 0)
            after_first = lowest_free_descriptor();
    }
    CHECK_EQUAL(lowest_free_descriptor(), after_first);
    free(image);
}

static const struct test_case cases[] = {
    CASE(open_judges_the_access_mode),
    CASE(open_refuses_bad_names),
    CASE(open_refuses_bad_communicators, .ranks = 2),
    CASE(known_prefixes_name_the_same_file),
    CASE(delete_removes_the_file, .ranks = 1),
    CASE(delete_on_close_survives_a_change_of_folder),
    CASE(a_write_only_file_takes_strided_writes, .repeat = EACH_METHOD),
    CASE(resizing_keeps_data_and_pointers, .repeat = EACH_METHOD),
    CASE(preallocate_reserves_space_in_holes, .repeat = ON_DISK),
    CASE(resizing_refuses_mistakes),
    CASE(the_file_outlives_its_communicator, .ranks = 3),
    CASE(the_programs_messages_are_left_alone, .repeat = EACH_METHOD),
    CASE(many_handles_convert_to_fortran_and_back, .ranks = 1),
    CASE(close_releases_descriptors, .ranks = 1, .repeat = EACH_METHOD),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
