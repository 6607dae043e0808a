#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/folder.h"
#include "common/replace.h"

static int enter_workplace(void **state)
{
    struct weir_workplace *workplace = *state = calloc(1, sizeof(*workplace));

    return weir_workplace_open(workplace, NULL) < 0 || chdir(workplace->path) < 0;
}

static int leave_workplace(void **state)
{
    weir_workplace_close(*state);
    free(*state);
    return chdir("/");
}

static int put(const char *path, const char *text)
{
    struct weir_replacement file;
    int rc = weir_replace_begin(&file, path, NULL);

    if (rc < 0)
        return rc;
    fputs(text, file.stream);
    return weir_replace_commit(&file, true, NULL);
}

static void expect_text(const char *path, const char *expected)
{
    char text[16] = "";
    int fd = open(path, O_RDONLY);

    assert_int_equal(read(fd, text, sizeof(text) - 1), strlen(expected));
    assert_string_equal(text, expected);
    close(fd);
}

static mode_t mode_of(const char *path)
{
    struct stat status;

    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

static void a_link_is_replaced_and_its_target_kept(void **state)
{
    (void)state;
    assert_int_equal(put("precious", "old"), 0);
    assert_int_equal(symlink("precious", "link"), 0);
    assert_int_equal(put("link", "new"), 0);
    expect_text("precious", "old");
    expect_text("link", "new");
}

static void only_a_regular_file_is_replaced(void **state)
{
    static const char *const paths[] = { "pipe", "link to pipe", "folder" };

    (void)state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_int_equal(symlink("pipe", "link to pipe"), 0);
    assert_int_equal(mkdir("folder", 0700), 0);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_int_equal(put(paths[i], "lost"), -EINVAL);
        assert_false(S_ISREG(mode_of(paths[i])));
    }
}

static void a_link_to_a_redirected_stream_is_kept(void **state)
{
    (void)state;
    assert_int_equal(put("file", "old"), 0);
    assert_non_null(freopen("file", "r", stdin));
    assert_int_equal(symlink("/proc/self/fd/0", "stream"), 0);
    assert_int_equal(put("stream", "lost"), -EINVAL);
    assert_true(S_ISLNK(mode_of("stream")));
    assert_int_equal(put("file", "new"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_is_replaced_and_its_target_kept),
        cmocka_unit_test(only_a_regular_file_is_replaced),
        cmocka_unit_test(a_link_to_a_redirected_stream_is_kept),
    };

    return cmocka_run_group_tests(tests, enter_workplace, leave_workplace);
}
