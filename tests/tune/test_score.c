#include "unit.h"

#include <math.h>

#include "tune/learn/score.h"

static void assert_near(double value, double expected)
{
    assert_true(fabs(value - expected) < 1e-6);
}

/* The model says 0.15 where the first feature is below 0.5, and 0.85 elsewhere. */
static void figures_are_those_worked_out_by_hand(void **state)
{
    float odds = logf(0.85F / 0.15F);
    struct tree_node nodes[] = { { 0, 1, 2, 0.5F },
                                 { TREE_LEAF, .value = -odds },
                                 { TREE_LEAF, .value = odds } };
    tree one = { nodes, 3, 3 };
    const struct model model = { { { &one, 1, 1 } } };
    struct labelled rows[] = {
        { { WAY_READ, { 1 } }, true, .held_out = true },
        { { WAY_READ, { 1 } }, true, .held_out = true },
        { { WAY_READ, { 1 } }, false, .held_out = true },
        { { WAY_READ, { 0 } }, true, .held_out = true },
        { { WAY_READ, { 0 } }, false, .held_out = true },
        { { WAY_READ, { 0 } }, false, .held_out = false },
    };
    const sample_list samples = { rows, COUNT_OF(rows), COUNT_OF(rows) };
    struct score score = score_of(&model, &samples, WAY_READ, true);

    (void)state;
    assert_int_equal(score.samples, 5);
    assert_near(score.precision, 2.0 / 3);
    assert_near(score.auc, 3.5 / 6);
    assert_near(score.log_loss, -(3 * log(0.85) + 2 * log(0.15)) / 5);
    assert_near(score.bins[1].observed, 0.5);
    assert_near(score.calibration_error, (0.55 + 0.7) / 5);
    assert_true(isnan(score_of(&model, &samples, WAY_WRITE, false).auc));
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(figures_are_those_worked_out_by_hand) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
