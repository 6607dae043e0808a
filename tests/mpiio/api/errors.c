/* Error handlers and error messages. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/harness.h"

static struct {
    int times;
    MPI_File file;
    int code;
} raised;

static void record_error(MPI_File *file, int *code, ...)
{
    raised.times++;
    raised.file = *file;
    raised.code = *code;
}

static void install_recorder(MPI_File file)
{
    MPI_Errhandler handler;

    CHECK_OK(MPI_File_create_errhandler(record_error, &handler));
    CHECK_OK(MPI_File_set_errhandler(file, handler));
    MPI_Errhandler_free(&handler);
    raised.times = 0;
}

#define CHECK_RAISED(on_file, class) check_raised(SOURCE("the handler's record"), on_file, class)

static void check_raised(struct check_source source, MPI_File file, int class)
{
    if (check_equal(source, raised.times, 1) && check_true(source, raised.file == file))
        check_class(source, raised.code, class);
    raised.times = 0;
}

static bool returns_errors(MPI_File file)
{
    MPI_Errhandler handler;

    CHECK_OK(MPI_File_get_errhandler(file, &handler));
    bool returns = handler == MPI_ERRORS_RETURN;
    MPI_Errhandler_free(&handler);
    return returns;
}

static void errors_return_by_default(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK(returns_errors(MPI_FILE_NULL));
    CHECK(returns_errors(file));
    file_close(&file);
}

static void a_handler_hears_each_error_once(const struct test *test)
{
    MPI_Request request;

    disk_put(test, "", 0);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "");
    MPI_File bystander = file_open(test, MPI_MODE_RDONLY, "");
    install_recorder(file);
    CHECK(!returns_errors(file));

    CHECK_CLASS(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
    CHECK_RAISED(file, MPI_ERR_READ_ONLY);
    CHECK_CLASS(MPI_File_write_all(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
    CHECK_RAISED(file, MPI_ERR_READ_ONLY);
    CHECK_CLASS(MPI_File_iwrite(file, "x", 1, MPI_CHAR, &request), MPI_ERR_READ_ONLY);
    CHECK_RAISED(file, MPI_ERR_READ_ONLY);
    CHECK_CLASS(MPI_File_seek(file, -1, MPI_SEEK_SET), MPI_ERR_ARG);
    CHECK_RAISED(file, MPI_ERR_ARG);
    CHECK_OK(MPI_File_call_errhandler(file, MPI_ERR_QUOTA));
    CHECK_RAISED(file, MPI_ERR_QUOTA);

    CHECK_CLASS(MPI_File_seek(bystander, -1, MPI_SEEK_SET), MPI_ERR_ARG);
    CHECK_OK(MPI_File_seek(file, 1, MPI_SEEK_SET));
    file_close(&bystander);
    file_close(&file);
    CHECK_EQUAL(raised.times, 0);
}

static void errors_without_a_file_go_to_the_null_handle(const struct test *test)
{
    MPI_File file;
    MPI_Offset size;

    install_recorder(MPI_FILE_NULL);
    CHECK_CLASS(file_try_open(test, MPI_MODE_RDONLY, "", &file), MPI_ERR_NO_SUCH_FILE);
    CHECK_RAISED(MPI_FILE_NULL, MPI_ERR_NO_SUCH_FILE);
    CHECK_CLASS(MPI_File_delete(test->name, MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
    CHECK_RAISED(MPI_FILE_NULL, MPI_ERR_NO_SUCH_FILE);
    CHECK_CLASS(MPI_File_get_size(MPI_FILE_NULL, &size), MPI_ERR_FILE);
    CHECK_RAISED(MPI_FILE_NULL, MPI_ERR_FILE);
    CHECK_OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));
}

static void forgive(MPI_File *file, int *code, ...)
{
    (void)file;
    *code = MPI_SUCCESS;
}

static void a_handler_may_change_the_code(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Errhandler handler;

    CHECK_OK(MPI_File_create_errhandler(forgive, &handler));
    CHECK_OK(MPI_File_set_errhandler(file, handler));
    MPI_Errhandler_free(&handler);
    CHECK_OK(MPI_File_seek(file, -1, MPI_SEEK_SET));
    file_close(&file);
}

static void ask_for_the_size(MPI_File *file, int *code, ...)
{
    MPI_Offset size;

    (void)code;
    raised.code = MPI_File_get_size(*file, &size);
}

static void a_handler_finds_the_file_closed_during_close(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "");
    MPI_Errhandler handler;

    CHECK_OK(MPI_File_create_errhandler(ask_for_the_size, &handler));
    CHECK_OK(MPI_File_set_errhandler(file, handler));
    MPI_Errhandler_free(&handler);
    REQUIRE((unlink(test->path) == 0 || test->in_memory) && mkdir(test->path, 0700) == 0);
    CHECK_CLASS(MPI_File_close(&file), MPI_ERR_BAD_FILE);
    CHECK_CLASS(raised.code, MPI_ERR_FILE);
    rmdir(test->path);
}

static void a_file_inherits_the_handler_at_open(const struct test *test)
{
    MPI_File earlier = file_open(test, CREATE_RDWR, "");

    install_recorder(MPI_FILE_NULL);
    MPI_File heir = file_open(test, CREATE_RDWR, "");
    CHECK_OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));
    CHECK(returns_errors(earlier));
    CHECK_CLASS(MPI_File_seek(heir, -1, MPI_SEEK_SET), MPI_ERR_ARG);
    CHECK_RAISED(heir, MPI_ERR_ARG);
    file_close(&earlier);
    file_close(&heir);

    /* The handle may be recycled; its handler must not be. */
    MPI_File later = file_open(test, CREATE_RDWR, "");
    CHECK(returns_errors(later));
    file_close(&later);
}

static void ask_position(MPI_File *file, int *code, ...)
{
    record_error(file, code);
    CHECK_EQUAL(file_position(*file), 7);
}

static void a_handler_may_use_the_file(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Errhandler handler;

    CHECK_OK(MPI_File_seek(file, 7, MPI_SEEK_SET));
    CHECK_OK(MPI_File_create_errhandler(ask_position, &handler));
    CHECK_OK(MPI_File_set_errhandler(file, handler));
    MPI_Errhandler_free(&handler);
    CHECK_CLASS(MPI_File_write(file, "x", -1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_COUNT);
    CHECK_RAISED(file, MPI_ERR_COUNT);
    file_close(&file);
}

static void the_message_names_the_path_and_the_cause(const struct test *test)
{
    char message[MPI_MAX_ERROR_STRING];
    MPI_File file;
    int length;

    MPI_Error_string(file_try_open(test, MPI_MODE_RDONLY, "", &file), message, &length);
    check_step("%s", message);
    CHECK_EQUAL(length, strlen(message));
    CHECK(strstr(message, strstr(test->path, "/files-")));
    CHECK(strcasestr(message, "no such file"));
    MPI_Error_string(MPI_ERR_TRUNCATE, message, &length);
    CHECK(!strstr(message, test->path));
}

static void a_long_message_fits_the_buffer(const struct test *test)
{
    char *message = (char *)bytes_repeated(MPI_MAX_ERROR_STRING, UNTOUCHED);
    char name[3000];
    int length;

    snprintf(name, sizeof(name), "%.900s/%0200d/%0200d/%0200d", test->name, 1, 2, 3);
    MPI_Error_string(MPI_File_delete(name, MPI_INFO_NULL), message, &length);
    CHECK(length < MPI_MAX_ERROR_STRING);
    CHECK_EQUAL(strnlen(message, MPI_MAX_ERROR_STRING), length);
    free(message);
}

/* Runs only if asked for; its output is judged from outside. */
static void a_fatal_handler_ends_the_job(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK_OK(MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL));
    puts("before the error");
    MPI_File_seek(file, -1, MPI_SEEK_SET);
    puts("after the error");
    file_close(&file);
}

static const struct test_case cases[] = {
    CASE(errors_return_by_default),
    CASE(a_handler_hears_each_error_once),
    CASE(errors_without_a_file_go_to_the_null_handle),
    CASE(a_file_inherits_the_handler_at_open),
    CASE(a_handler_may_change_the_code),
    CASE(a_handler_finds_the_file_closed_during_close, .ranks = 1),
    CASE(a_handler_may_use_the_file),
    CASE(the_message_names_the_path_and_the_cause),
    CASE(a_long_message_fits_the_buffer),
};

static const struct test_case fatal_case = CASE(a_fatal_handler_ends_the_job);

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], fatal_case.name) == 0)
        return test_main(argc, argv, &fatal_case, 1);
    return test_main(argc, argv, cases, LENGTH(cases));
}
