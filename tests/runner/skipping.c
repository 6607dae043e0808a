/* For skips.sh: a case that skips, and one that fails if FAIL is set. */
#include "unit.h"

static void test_absent(void **state)
{
    (void)state;
    skip_because("no peer");
}

static void test_other(void **state)
{
    (void)state;
    assert_null(getenv("FAIL"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_absent),
        cmocka_unit_test(test_other),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
