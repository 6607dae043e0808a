/* Hints: their defaults, their sources and their order. Runs with site.hints as ROMIO_HINTS. */
#include <stdlib.h>
#include <sys/stat.h>

#include "harness/harness.h"

static void get_info_gives_the_values_in_use(const struct test *test)
{
    static const struct {
        const char *given;
        const char *key;
        const char *value;
    } rows[] = {
        { "", "cb_buffer_size", "16777216" },
        { "", "cb_nodes", "1" },
        { "", "cb_config_list", "" },
        { "cb_config_list=*:1", "cb_config_list", "*:1" },
        { "", "ind_wr_buffer_size", "4194304" },
        { "", "romio_cb_read", "automatic" },
        { "", "romio_cb_write", "automatic" },
        { "", "romio_ds_write", "automatic" },
        { "", "romio_no_indep_rw", "false" },
        { "", "weir_method", "auto" },
        { "weir_ranks_per_node=1", "cb_nodes", "2" },
        { "cb_config_list=*:*", "cb_nodes", "2" },
        { "cb_config_list=*:* cb_nodes=99", "cb_nodes", "2" },
        { "cb_buffer_size=65536", "cb_buffer_size", "65536" },
        { "cb_buffer_size=2M", "cb_buffer_size", "2097152" },
        { "romio_cb_write=ENABLE", "romio_cb_write", "enable" },
        { "romio_cb_read=disable romio_no_indep_rw=true", "romio_cb_read", "enable" },
        { "weir_method=sieve", "weir_method", "sieve" },
        /* What makes no sense is ignored. */
        { "cb_buffer_size=-5", "cb_buffer_size", "16777216" },
        { "romio_cb_read=perhaps", "romio_cb_read", "automatic" },
        { "colour=blue", "colour", "" },
        /* The hints file comes first, then the environment, then the program. */
        { "", "ind_rd_buffer_size", "12345" },
        { "", "romio_ds_read", "disable" },
        { "ind_rd_buffer_size=999", "ind_rd_buffer_size", "999" },
        { "", "weir_gpu", "disable" },
        { "weir_gpu=automatic", "weir_gpu", "automatic" },
    };

    for (int i = 0; i < LENGTH(rows); i++) {
        check_step("%s, given '%s'", rows[i].key, rows[i].given);
        MPI_File file = file_open(test, CREATE_RDWR, rows[i].given);
        CHECK_TEXT(file_hint(file, rows[i].key).value, rows[i].value);
        file_close(&file);
    }
}

static void set_info_and_set_view_change_only_what_they_name(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "romio_cb_read=disable");
    MPI_Info first = info_from("cb_buffer_size=4096");
    MPI_Info second = info_from("ind_wr_buffer_size=8192");

    CHECK_OK(MPI_File_set_info(file, first));
    CHECK_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", second));
    MPI_Info_free(&first);
    MPI_Info_free(&second);
    CHECK_TEXT(file_hint(file, "romio_cb_read").value, "disable");
    CHECK_TEXT(file_hint(file, "cb_buffer_size").value, "4096");
    CHECK_TEXT(file_hint(file, "ind_wr_buffer_size").value, "8192");
    file_close(&file);
}

static void get_info_returns_a_new_object(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Info info;

    CHECK_OK(MPI_File_get_info(file, &info));
    MPI_Info_set(info, "cb_buffer_size", "1");
    CHECK_TEXT(file_hint(file, "cb_buffer_size").value, "16777216");
    file_close(&file);
    CHECK_OK(MPI_Info_free(&info));
}

static void hints_may_change_between_calls(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    struct test changed = *test;
    int size_bytes = test->ranks * 100 * KIB;

    /* Backwards, so that the aggregators' buffers must grow. */
    for (int i = METHOD_COUNT - 1; i >= 0; i--) {
        MPI_Info info = info_from(methods[i].hints);
        uint8_t *image = bytes_pattern(size_bytes, i);

        check_step("%s", methods[i].name);
        changed.method = &methods[i];
        CHECK_OK(MPI_File_set_info(file, info));
        CHECK_OK(file_write_blocks(&changed, file, blocks_in_turn(test, KIB, 100), image));
        CHECK_DISK(test, image, size_bytes);
        MPI_Info_free(&info);
        free(image);
    }
    file_close(&file);
}

/* Erroneous by the standard, but it must not set the ranks on different protocols. */
static void ranks_that_disagree_do_not_hang(const struct test *test)
{
    uint8_t *image = bytes_pattern(test->ranks * 100 * KIB, 1);
    struct test differing = *test;
    MPI_File file;

    differing.method = &methods[METHOD_AGGREGATE];
    if (file_try_open(&differing, CREATE_RDWR,
                      test->rank ? "romio_cb_write=disable" : "cb_buffer_size=9999",
                      &file) == MPI_SUCCESS) {
        CHECK_OK(file_write_blocks(&differing, file, blocks_in_turn(test, KIB, 100), image));
        file_close(&file);
        CHECK_DISK(test, image, test->ranks * 100 * KIB);
    }
    free(image);
}

static void file_perm_sets_the_mode(const struct test *test)
{
    mode_t earlier = umask(022);
    MPI_File file = file_open(test, CREATE_RDWR, "file_perm=0660");
    struct stat facts;

    disk_catch_up(test);
    CHECK(stat(test->path, &facts) == 0 && (facts.st_mode & 0777) == 0640);
    file_close(&file);
    umask(earlier);
}

static void crays_variable_outweighs_the_programs_hints(const struct test *test)
{
    setenv("MPICH_MPIIO_HINTS",
           "*.h5:cb_nodes=1:cb_buffer_size=4096, */data:cb_config_list=#*:2#:cray_other=1:"
           "cb_buffer_size=65536,*:cb_buffer_size=8192",
           1);
    MPI_File file = file_open(test, CREATE_RDWR, "cb_buffer_size=1048576 romio_cb_read=enable");

    CHECK_TEXT(file_hint(file, "cb_buffer_size").value, "65536");
    CHECK_TEXT(file_hint(file, "cb_config_list").value, "*:2");
    CHECK_TEXT(file_hint(file, "romio_cb_read").value, "enable");
    file_close(&file);
    unsetenv("MPICH_MPIIO_HINTS");
}

static const struct test_case cases[] = {
    CASE(get_info_gives_the_values_in_use, .ranks = 2),
    CASE(set_info_and_set_view_change_only_what_they_name),
    CASE(get_info_returns_a_new_object),
    CASE(hints_may_change_between_calls, .repeat = EACH_SITE),
    CASE(ranks_that_disagree_do_not_hang),
    CASE(file_perm_sets_the_mode),
    CASE(crays_variable_outweighs_the_programs_hints),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
