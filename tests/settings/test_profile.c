#include "unit.h"

#include <string.h>

#include "settings/profile.h"

static struct settings settings_for(const char *text, const char *program, const char *name)
{
    struct settings settings = { 0 };
    struct profile profile;

    assert_int_equal(profile_parse(&profile, "p", strdup(text), program, NULL), 0);
    profile_apply(&profile, (const char *[]){ name, NULL }, &settings);
    profile_release(&profile);
    return settings;
}

static void a_profile_reads_the_same_however_it_was_saved(void **state)
{
    static const char *const files[] = {
        "weir-profile 1\n[app /my r\u00FCn#2/*.h[45]]\ncb_nodes = 3\n",
        "weir-profile 1\r\n[app /my r\u00FCn#2/*.h[45]]\r\ncb_nodes = 3",
        "weir-profile 1\r[app /my r\u00FCn#2/*.h[45]]\rcb_nodes = 3\r",
        "\uFEFFWeir-Profile 1\n\n \t\n  [ app\t /my r\u00FCn#2/*.h[45] ] # [y]\n\tCB_NODES\t3 #",
        "; without a version\ncb_nodes=3\n",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_int_equal(settings_for(files[i], "app", "/my r\u00FCn#2/a.h5").cb_nodes, 3);
}

static void the_first_line_for_a_program_and_file_counts(void **state)
{
    static const char text[] = "[app *.h5]\ncb_nodes 1\n[a* *.nc]\ncb_nodes 2\n[app]\ncb_nodes 3\n";
    static const struct {
        const char *program, *name;
        int nodes;
    } cases[] = { { "app", "x.h5", 1 },
                  { "app", "x.nc", 2 },
                  { "app", "x", 3 },
                  { "ant", "x.nc", 2 },
                  { "ant", "x.h5", 0 } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(settings_for(text, cases[i].program, cases[i].name).cb_nodes,
                         cases[i].nodes);
}

static void a_hash_stands_for_a_number_and_nothing_else(void **state)
{
    static const struct {
        const char *files, *name;
        bool matches;
    } cases[] = {
        { "/s/run#/out_#.h5", "/s/run7/out_0012.h5", true },
        { "/s/run#/out_#.h5", "/s/run7/out_1_restart.h5", false },
        { "/s/run#/out_#.h5", "/s/run7/deep/out_1.h5", false },
        { "/s/run#/out_#.h5", "/s/run/out_1.h5", false },
        { "*/o?t.#*", "/a/out.x/out.12", true },
        { "#", "12a", false },
        { "a#b", "a#b", true },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(profile_matches(cases[i].files, cases[i].name), cases[i].matches);
}

static void a_fault_is_named_and_nothing_is_applied(void **state)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        { "cb_nodes 1\nweir-profile 2\n", "p:2: 'weir-profile 2' needs a newer Weir" },
        { "cb_nodes 1\n[other]\nstriping_facter 4", "p:3: 'striping_facter' is no setting; the "
                                                    "nearest is striping_factor" },
        { "[app\n", "p:1: a heading ends with ']'" },
        { "[/bin/app]\n", "without its folder" },
        { "[]\n", "a program's name" },
        { "cb_nodes\n", "is not a number" },
        { "cb_nodes = 1 2\n", "'1 2' is not a number" },
        { "weir_mem_pattern = *\n", "name the files in a heading" },
        { "weir_mem_dir = /tmp\n", "set it in the environment" },
    };
    struct profile profile;
    struct weir_error err;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(profile_parse(&profile, "p", strdup(cases[i].text), "app", &err) < 0);
        assert_non_null(strstr(err.text, cases[i].message));
        assert_int_equal(profile.count, 0);
        profile_release(&profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profile_reads_the_same_however_it_was_saved),
        cmocka_unit_test(the_first_line_for_a_program_and_file_counts),
        cmocka_unit_test(a_hash_stands_for_a_number_and_nothing_else),
        cmocka_unit_test(a_fault_is_named_and_nothing_is_applied),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
