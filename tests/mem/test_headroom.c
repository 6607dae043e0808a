#include "unit.h"

#include <limits.h>
#include <string.h>

#include "common/units.h"
#include "mem/folders.h"
#include "mem/node/headroom.h"

static void put(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *stream = fopen(path, "w");

    assert_non_null(stream);
    fputs(text, stream);
    fclose(stream);
}

static void the_tightest_limit_counts(void **state)
{
    static const struct {
        const char *files[5][2];
        struct headroom expected;
    } rows[] = {
        { { { "proc/self/cgroup", "0::/\n" } }, { 8 * MIB, 6 * MIB } },
        { { { "proc/self/cgroup", "0::/job/task\n" },
            { "sys/fs/cgroup/job/task/memory.max", "max\n" },
            { "sys/fs/cgroup/job/memory.max", "5000\n" },
            { "sys/fs/cgroup/job/memory.current", "4000\n" },
            { "sys/fs/cgroup/job/memory.stat", "shmem 900\ninactive_file 20\nactive_file 3\n" } },
          { 5000, 1023 } },
        { { { "proc/self/cgroup", "0::/job/step\n" },
            { "sys/fs/cgroup/job/step/memory.max", "5000\n" },
            { "sys/fs/cgroup/job/step/memory.current", "100\n" },
            { "sys/fs/cgroup/job/memory.max", "5000\n" },
            { "sys/fs/cgroup/job/memory.current", "4900\n" } },
          { 5000, 100 } },
        { { { "proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n" },
            { "sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000\n" },
            { "sys/fs/cgroup/memory/job/memory.usage_in_bytes", "3000\n" } },
          { 7000, 4000 } },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char root[] = "headroom-XXXXXX";

        assert_non_null(mkdtemp(root));
        put(root, "proc/meminfo", "MemTotal: 8192 kB\nMemFree: 1 kB\nMemAvailable: 6144 kB\n");
        for (size_t j = 0; j < COUNT_OF(rows[i].files) && rows[i].files[j][0]; j++)
            put(root, rows[i].files[j][0], rows[i].files[j][1]);
        struct headroom room = headroom_measure(root);

        remove_tree(root);
        assert_int_equal(room.limit_bytes, rows[i].expected.limit_bytes);
        assert_int_equal(room.free_bytes, rows[i].expected.free_bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(the_tightest_limit_counts) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
