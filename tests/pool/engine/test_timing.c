/* NAND timing and the histogram, against figures worked out by hand. */
#include "pool/engine/histogram.h"
#include "pool/medium/nand.h"
#include "unit.h"

static void ignore(struct nand_task *task)
{
    (void)task;
}

static void test_chips_work_side_by_side_and_share_the_bus(void **state)
{
    static const struct {
        struct operation operations[2];
        int slowdown;
        int64_t takes_us;
    } cases[] = {
        { { { .kind = OPERATION_READ, .blocks = 4 }, { .kind = OPERATION_READ, .blocks = 4 } },
          1,
          650 },
        { { { .kind = OPERATION_READ, .blocks = 4 },
            { .kind = OPERATION_READ, .block = 4, .blocks = 4 } },
          1,
          575 },
        { { { .kind = OPERATION_WRITE, .blocks = 4 }, { .kind = OPERATION_READ, .blocks = 4 } },
          1,
          1325 },
        { { { .kind = OPERATION_WRITE, .blocks = 4 },
            { .kind = OPERATION_WRITE, .block = 4, .blocks = 4 } },
          10,
          12500 },
        { { { .kind = OPERATION_ERASE }, { .kind = OPERATION_READ, .blocks = 2 } }, 1, 4000 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct events events = { 0 };
        struct nand nand = { .events = &events, .slowdown = cases[i].slowdown };
        struct nand_task tasks[2];

        for (int n = 0; n < 2; n++) {
            tasks[n] = (struct nand_task){ .operation = &cases[i].operations[n], .done = ignore };
            nand_submit(&nand, &tasks[n]);
        }
        while (events.heap.count > 0)
            events_step(&events, INT64_MAX);
        assert_int_equal(events.now_ns, cases[i].takes_us * 1000);
        free(events.heap.at);
    }
}

static void test_quantiles_are_within_one_percent(void **state)
{
    (void)state;
    for (int64_t unit = 1; unit <= 10000000; unit *= 10) {
        struct histogram *histogram = weir_new(struct histogram, 1);

        assert_int_equal(histogram_quantile_ns(histogram, 0.99), 0);
        for (int64_t i = 1; i <= 10000; i++)
            histogram_add(histogram, i * unit);
        assert_in_range(histogram_quantile_ns(histogram, 0.5), 4950 * unit, 5050 * unit);
        assert_in_range(histogram_quantile_ns(histogram, 0.99), 9801 * unit, 9999 * unit);
        free(histogram);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_chips_work_side_by_side_and_share_the_bus),
        cmocka_unit_test(test_quantiles_are_within_one_percent),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
