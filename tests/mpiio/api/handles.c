/* What an MPI_File of Weir's is to the MPI: its functions, its error handlers and its integers. */
#include <dlfcn.h>
#include <string.h>

#include "harness/harness.h"

static void *open_the_mpi(void)
{
    Dl_info place;

    REQUIRE(dladdr(dlsym(RTLD_DEFAULT, "PMPI_Initialized"), &place));
    void *mpi = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);

    REQUIRE(mpi);
    return mpi;
}

/* These stand for functions that Weir does not know. */
static void the_mpis_own_functions_fail_on_it(const struct test *test)
{
    void *mpi = open_the_mpi();
    __typeof__(MPI_File_read_at) *read_at = dlsym(mpi, "PMPI_File_read_at");
    __typeof__(MPI_File_write) *write = dlsym(mpi, "PMPI_File_write");
    __typeof__(MPI_File_get_size) *get_size = dlsym(mpi, "PMPI_File_get_size");
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Offset size;
    char byte = 0;

    CHECK_CLASS(read_at(file, 0, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_FILE);
    CHECK_CLASS(write(file, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_FILE);
    CHECK_CLASS(get_size(file, &size), MPI_ERR_FILE);
    file_close(&file);
    dlclose(mpi);
}

typedef int large_call(MPI_File, MPI_Offset, void *, MPI_Count, MPI_Datatype, MPI_Status *);

/* As mpi4py does, whatever the MPI's version. */
static void large_count_calls_work_on_every_mpi(const struct test *test)
{
    static const char *const hints[] = { "", "weir_disable=*" };
    large_call *write_at = dlsym(RTLD_DEFAULT, "MPI_File_write_at_c");
    large_call *read_at = dlsym(RTLD_DEFAULT, "MPI_File_read_at_c");

    REQUIRE(write_at && read_at);
    for (int i = 0; i < LENGTH(hints); i++) {
        char text[4] = "";
        MPI_Status status;
        MPI_File file;

        disk_put(test, "...", 3);
        REQUIRE(CHECK_OK(file_try_open(test, MPI_MODE_RDWR, hints[i], &file)));
        CHECK_OK(write_at(file, 1, "ab", 2, MPI_CHAR, &status));
        CHECK_OK(read_at(file, 0, text, 3, MPI_CHAR, &status));
        CHECK_EQUAL(status_count(&status, MPI_CHAR), 3);
        CHECK_TEXT(text, ".ab");
        file_close(&file);
    }
}

static void it_has_an_integer(const struct test *test)
{
    static const char *const names[][2] = {
#ifndef MPI_ABI_VERSION
        { "MPI_File_c2f", "MPI_File_f2c" },
#endif
        { "MPI_File_toint", "MPI_File_fromint" },
    };
    MPI_File files[] = { file_open(test, CREATE_RDWR, ""), MPI_FILE_NULL, MPI_FILE_NULL };

    REQUIRE(CHECK_OK(file_try_open(test, MPI_MODE_RDONLY, "weir_disable=*", &files[1])));
    for (int form = 0; form < LENGTH(names); form++) {
        int (*to)(MPI_File) = dlsym(RTLD_DEFAULT, names[form][0]);
        MPI_File (*from)(int) = dlsym(RTLD_DEFAULT, names[form][1]);

        for (int i = 0; i < LENGTH(files); i++)
            CHECK(from(to(files[i])) == files[i]);
    }
    file_close(&files[0]);
    file_close(&files[1]);
}

static MPI_File seen_file;
static int seen_code;

static void note(MPI_File *file, int *code, ...)
{
    seen_file = *file;
    seen_code = *code;
}

static void a_handler_outlives_the_programs_reference(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Errhandler made, got;

    MPI_File_create_errhandler(note, &made);
    CHECK_OK(MPI_File_set_errhandler(file, made));
    for (int i = 0; i < 3; i++) {
        CHECK_OK(MPI_File_get_errhandler(file, &got));
        CHECK(got == made);
        MPI_Errhandler_free(&got);
    }
    MPI_Errhandler_free(&made);
    CHECK_OK(MPI_File_get_errhandler(MPI_FILE_NULL, &got));
    CHECK(got == MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&got);
    CHECK_OK(MPI_File_call_errhandler(file, MPI_ERR_QUOTA));
    CHECK(seen_file == file);
    CHECK_EQUAL(seen_code, MPI_ERR_QUOTA);
    file_close(&file);
}

#define NOTER(number)                                                                              \
    static void note_##number(MPI_File *file, int *code, ...)                                      \
    {                                                                                              \
        seen_file = *file;                                                                         \
        seen_code = *code + (number);                                                              \
    }
/* clang-format off */
NOTER(0) NOTER(1) NOTER(2) NOTER(3) NOTER(4) NOTER(5) NOTER(6) NOTER(7) NOTER(8) NOTER(9)

static void each_of_many_handlers_gets_the_file(const struct test *test)
/* clang-format on */
{
    MPI_File_errhandler_function *const functions[] = { note_0, note_1, note_2, note_3, note_4,
                                                        note_5, note_6, note_7, note_8, note_9 };
    MPI_File file = file_open(test, CREATE_RDWR, "");

    for (int i = 0; i < LENGTH(functions); i++) {
        MPI_Errhandler handler;

        MPI_File_create_errhandler(functions[i], &handler);
        MPI_File_set_errhandler(file, handler);
        MPI_Errhandler_free(&handler);
        MPI_File_call_errhandler(file, MPI_ERR_OTHER);
        CHECK(seen_file == file);
        CHECK_EQUAL(seen_code, MPI_ERR_OTHER + i);
    }
    file_close(&file);
}

static void pnetcdf_is_told_to_use_mpi_io(const struct test *test)
{
    static const char *const hints[][2] = { { "a=b", "mpiio" }, { "nc_driver=gio", "gio" } };

    (void)test;
    for (int i = 0; i < LENGTH(hints); i++) {
        MPI_Info info = info_from(hints[i][0]);
        char value[16] = "";
        int found;

        MPI_Info_get(info, "nc_driver", sizeof(value) - 1, value, &found);
        CHECK(found);
        CHECK_TEXT(value, hints[i][1]);
        MPI_Info_get(info, "nc_other", sizeof(value) - 1, value, &found);
        CHECK(!found);
        MPI_Info_free(&info);
    }
}

static const struct test_case cases[] = {
    CASE(the_mpis_own_functions_fail_on_it),
    CASE(large_count_calls_work_on_every_mpi, .ranks = 1),
    CASE(it_has_an_integer),
    CASE(a_handler_outlives_the_programs_reference),
    CASE(each_of_many_handlers_gets_the_file),
    CASE(pnetcdf_is_told_to_use_mpi_io, .ranks = 1),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
