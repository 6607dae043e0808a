/* What every unit test includes: cmocka, and a random stream that WEIR_TEST_SEED restarts. */
#ifndef WEIR_TESTS_UNIT_H
#define WEIR_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Weak, so that the files of a program share it. */
__attribute__((weak)) bool a_case_skipped;

/* Takes the place of cmocka's skip(), which gives no reason and leaves the exit status 0. */
#undef skip
#define skip_because(reason)                                                                       \
    do {                                                                                           \
        print_message("skipped %s: %s\n", __func__, reason);                                       \
        a_case_skipped = true;                                                                     \
        _skip(__FILE__, __LINE__);                                                                 \
    } while (0)

static inline int exit_status_of_cases(int failures)
{
    return failures ? EXIT_FAILURE : a_case_skipped ? 77 : EXIT_SUCCESS;
}

#undef cmocka_run_group_tests
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    exit_status_of_cases(cmocka_run_group_tests_name(#tests, tests, setup, teardown))

static inline void dice_seed(void)
{
    const char *given = getenv("WEIR_TEST_SEED");
    long seed = given ? strtol(given, NULL, 10) : 1;

    print_message("seed %ld\n", seed);
    srand48(seed);
}

/* From low to high, both included. */
static inline int64_t dice(int64_t low, int64_t high)
{
    return low + lrand48() % (high - low + 1);
}

static inline char *random_bytes(int64_t size)
{
    char *bytes = malloc(size + 1);
    uint64_t state = lrand48();

    if (!bytes)
        abort();
    for (int64_t i = 0; i < size; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        bytes[i] = (char)(state >> 56);
    }
    return bytes;
}

#endif
