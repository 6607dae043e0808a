#include "unit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <weir/access.h>

#include "settings/settings.h"

static int load_with_hints(const char *text, size_t size, struct settings *settings,
                           struct weir_error *err)
{
    int fd = memfd_create("hints", 0);
    char path[32];

    assert_int_equal(write(fd, text, size), size);
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    setenv("ROMIO_HINTS", path, 1);
    int rc = settings_load(settings, err);

    close(fd);
    return rc;
}

static void a_hints_file_reads_the_same_however_it_was_saved(void **state)
{
    static const char *const files[] = {
        "cb_nodes 3\nromio_cb_write enable\n",
        "cb_nodes 3\r\nromio_cb_write enable",
        "cb_nodes 3\rromio_cb_write enable\r",
        "\uFEFFcb_nodes 3\nromio_cb_write enable\n",
        "# ours\n\n  cb_nodes\t3  # three\nother_hint 1\nROMIO_CB_WRITE = Enable\n",
        "cb_nodes 3\ncb_nodes 9\nromio_cb_write=enable\n",
    };
    struct settings settings;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_int_equal(load_with_hints(files[i], strlen(files[i]), &settings, NULL), 0);
        assert_int_equal(settings.cb_nodes, 3);
        assert_int_equal(settings.aggregate[1], TRISTATE_ENABLE);
    }
}

static void a_bad_line_is_named_and_the_rest_applied(void **state)
{
    static const char text[] = "\nromio_cb_write enabel\ncb_nodes 3\n";
    struct settings settings;
    struct weir_error err;

    (void)state;
    assert_int_equal(load_with_hints(text, strlen(text), &settings, &err), -EINVAL);
    assert_non_null(strstr(err.text, ":2: romio_cb_write: 'enabel'"));
    assert_non_null(strstr(err.text, "'enable'"));
    assert_int_equal(settings.cb_nodes, 3);

    assert_int_equal(load_with_hints("c\0b\0", 4, &settings, &err), -EINVAL);
    assert_non_null(strstr(err.text, "UTF-8"));
}

static void the_environment_overrides_the_file(void **state)
{
    static const char text[] = "weir_method map\n";
    struct settings settings;
    struct weir_error err;

    (void)state;
    setenv("WEIR_METHOD", "direct", 1);
    assert_int_equal(load_with_hints(text, strlen(text), &settings, NULL), 0);
    assert_int_equal(settings.method, WEIR_METHOD_DIRECT);
    setenv("WEIR_METHOD", "driect", 1);
    assert_int_equal(load_with_hints(text, strlen(text), &settings, &err), -EINVAL);
    assert_non_null(strstr(err.text, "WEIR_METHOD: 'driect'"));
    unsetenv("WEIR_METHOD");
}

static void only_our_own_unknown_keys_are_errors(void **state)
{
    struct settings settings = { 0 };
    struct weir_error err;

    (void)state;
    assert_int_equal(settings_set(&settings, "access_style", "random", &err), 0);
    assert_int_equal(settings_set(&settings, "weir_metod", "map", &err), -EINVAL);
    assert_non_null(strstr(err.text, "weir_method"));
    assert_int_equal(settings_set(&settings, "cb_buffer_size", "0", &err), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hints_file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(a_bad_line_is_named_and_the_rest_applied),
        cmocka_unit_test(the_environment_overrides_the_file),
        cmocka_unit_test(only_our_own_unknown_keys_are_errors),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
