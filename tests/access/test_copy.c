#include "unit.h"

/* The AVX-512 set's code with the compiler's stand-in vectors, so that any processor tests it. */
#define KERNELS copy_wide
#define KERNELS_NAME "64-byte vectors"
#define VECTOR_BYTES 64
#include "access/layout/copy_template.h"

enum {
    OUTER = 3,
    INNER = 5,
    GAP = 3
};

static void check_grid(const struct copy_kernels *kernels, copy_grid_kernel *kernel, int64_t size)
{
    int64_t inner = size + GAP, outer = INNER * inner + 1, total = OUTER * outer + 1;
    char *from = random_bytes(OUTER * INNER * size), *to = random_bytes(total);
    char *expected = random_bytes(total);

    memcpy(expected, to, total);
    for (int64_t i = 0; i < OUTER * INNER; i++)
        memcpy(expected + 1 + i / INNER * outer + i % INNER * inner, from + i * size, size);
    kernel((struct copy_grid){ to + 1, outer, inner },
           (struct copy_grid){ from, INNER * size, size }, size, OUTER, INNER);
    if (memcmp(to, expected, total) != 0)
        fail_msg("%s: wrong bytes for blocks of %d", kernels->name, (int)size);
    free(from);
    free(to);
    free(expected);
}

static void check_list(const struct copy_kernels *kernels, int64_t size)
{
    const struct layout_entry entries[] = { { 1, 0 }, { size + GAP, size }, { 0, size + 1 } };
    int64_t total = size + 2 * GAP;
    char *packed = random_bytes(size + 1), *again = random_bytes(size + 1);
    char *spread = random_bytes(total), *expected = random_bytes(total);

    memcpy(expected, spread, total);
    memcpy(expected + 1, packed, size);
    expected[size + GAP] = packed[size];
    kernels->scatter((intptr_t)spread, packed, entries, 2);
    kernels->gather(again, (intptr_t)spread, entries, 2);
    if (memcmp(spread, expected, total) != 0 || memcmp(again, packed, size + 1) != 0)
        fail_msg("%s: wrong bytes for a listed piece of %d", kernels->name, (int)size);
    free(packed);
    free(again);
    free(spread);
    free(expected);
}

static void check_sizes(const struct copy_kernels *kernels)
{
    print_message("%s\n", kernels->name);
    for (int64_t size = 1; size < 5 * AHEAD_BYTES; size += size < 300 ? 1 : 59) {
        check_grid(kernels, kernels->grid, size);
        check_grid(kernels, kernels->stream, size);
        check_list(kernels, size);
    }
}

static void every_set_copies_exactly_the_bytes_named(void **state)
{
    (void)state;
    for (const struct copy_kernels *const *set = copy_kernels_available(); *set; set++)
        check_sizes(*set);
    check_sizes(&copy_wide);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(
        every_set_copies_exactly_the_bytes_named) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
