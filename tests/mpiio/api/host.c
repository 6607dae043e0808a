/* Files that Weir leaves to the native MPI-IO. Runs with WEIR_DISABLE set to "*.host". */
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/calls.h"
#include "harness/harness.h"

static void check_served_by_host(const struct test *test, const char *hints)
{
    MPI_File file;

    REQUIRE(CHECK_OK(file_try_open(test, CREATE_RDWR, hints, &file)));
    CHECK(!file_is_served_by_weir(file));
    CHECK_OK(MPI_File_set_view(file, 2, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL));
    for (const struct call *call = calls; call->name; call++) {
        char text[] = "..";

        if (call->positioning != EXPLICIT && call->positioning != INDIVIDUAL)
            continue;
        check_step("%s", call->name);
        disk_put(test, "01abcd", 6);
        CHECK_OK(call_run_at(call, (struct transfer){ file, 2L * test->rank, text, 2, MPI_CHAR,
                                                      MPI_STATUS_IGNORE }));
        CHECK_TEXT(text, call->writes ? ".." : test->rank ? "cd" : "ab");
        CHECK_DISK(test, call->writes ? "01...." : "01abcd", 6);
    }
    CHECK_EQUAL(file_size(file), 6);
    file_close(&file);
}

static void the_variable_disables_matching_files_only(const struct test *test)
{
    char path[PATH_MAX];
    struct test disabled = *test;
    MPI_File ours = file_open(test, CREATE_RDWR, "");

    snprintf(path, sizeof(path), "%s.host", test->path);
    disabled.path = disabled.name = path;
    disabled.in_memory = false;
    check_served_by_host(&disabled, "");
    CHECK(file_is_served_by_weir(ours));
    file_close(&ours);
    MPI_Barrier(test->comm);
    if (test->rank == 0)
        CHECK_OK(MPI_File_delete(path, MPI_INFO_NULL));
}

static void the_hint_matches_a_base_name(const struct test *test)
{
    struct test disabled = *test;

    disabled.name = test->path;
    disabled.in_memory = false;
    check_served_by_host(&disabled, "weir_disable=d?ta");
}

/* Most MPIs have no such driver, and their verdict must come back unchanged. */
static void a_foreign_prefix_is_left_alone(const struct test *test)
{
    char name[PATH_MAX];
    struct test prefixed = *test;
    MPI_File file;
    int hosts_class;

    snprintf(name, sizeof(name), "daos:%s", test->path);
    prefixed.name = name;
    MPI_Error_class(file_try_open(&prefixed, CREATE_RDWR, "weir_disable=*", &file), &hosts_class);
    if (hosts_class == MPI_SUCCESS)
        file_close(&file);
    CHECK_CLASS(file_try_open(&prefixed, CREATE_RDWR, "", &file), hosts_class);
    if (hosts_class == MPI_SUCCESS) {
        CHECK(!file_is_served_by_weir(file));
        file_close(&file);
    } else {
        CHECK_EQUAL(disk_size(test), -1);
    }
}

static void a_forced_file_system_is_like_a_prefix(const struct test *test)
{
    struct test plain = *test;
    MPI_File file;

    plain.name = test->path;
    setenv("ROMIO_FSTYPE_FORCE", "daos:", 1);
    /* OMPIO does not know the variable. */
    if (file_try_open(&plain, CREATE_RDWR, "", &file) == MPI_SUCCESS) {
        CHECK(!file_is_served_by_weir(file));
        file_close(&file);
    }
    unsetenv("ROMIO_FSTYPE_FORCE");
}

static void any_other_colon_is_part_of_the_name(const struct test *test)
{
    char folder[PATH_MAX], before[PATH_MAX];
    struct test stamped = *test;

    snprintf(folder, sizeof(folder), "%s", test->path);
    REQUIRE(getcwd(before, sizeof(before)) && chdir(dirname(folder)) == 0);
    stamped.name = "snap_06:30:00.dat";
    MPI_File file = file_open(&stamped, CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "");

    CHECK(access(stamped.name, F_OK) == 0);
    MPI_Barrier(test->comm);
    file_close(&file);
    REQUIRE(chdir(before) == 0);
}

static const struct test_case cases[] = {
    CASE(the_variable_disables_matching_files_only, .ranks = 2),
    CASE(the_hint_matches_a_base_name, .ranks = 2),
    CASE(a_foreign_prefix_is_left_alone),
    CASE(a_forced_file_system_is_like_a_prefix, .repeat = ON_DISK),
    CASE(any_other_colon_is_part_of_the_name, .repeat = ON_DISK),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
