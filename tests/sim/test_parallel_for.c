#include "unit.h"

#include <errno.h>

#include "common/fail.h"
#include "sim/parallel_for.h"

enum {
    FAILING = 40
};

static int count_or_fail(void *started, int64_t index, struct weir_error *err)
{
    ++*(_Atomic int *)started;
    return index == FAILING ? weir_fail(err, -EIO, "task %d failed", FAILING) : 0;
}

static void all_tasks_run_until_one_fails(void **state)
{
    struct weir_error err;
    _Atomic int started = 0;

    (void)state;
    assert_int_equal(parallel_for(3, NULL, count_or_fail, &started, FAILING, &err), 0);
    assert_int_equal(started, FAILING);
    assert_int_equal(parallel_for(3, NULL, count_or_fail, &started, 100, &err), -EIO);
    assert_string_equal(err.text, "task 40 failed");
    started = 0;
    assert_int_equal(parallel_for(1, NULL, count_or_fail, &started, 100, NULL), -EIO);
    assert_int_equal(started, FAILING + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_tasks_run_until_one_fails),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
