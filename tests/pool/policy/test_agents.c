/* The agents' rewards, their accounts and their ways of failing, on observations that are made up.
 */
#include <stdio.h>
#include <unistd.h>

#include "common/folder.h"
#include "common/memory.h"
#include "common/units.h"
#include "pool/policy/agents.h"
#include "pool/policy/ledger.h"
#include "unit.h"

#define CHANNEL INT64_C(64000000)

/* Two seconds of a volume with 4 channels, which used `use` of them. */
static struct observation window(uint32_t id, double use, int64_t late_percent)
{
    return (struct observation){
        .id = id,
        .window_ns = 2 * SECOND_NS,
        .tally = { .requests = 100,
                   .read_bytes = (int64_t)(use * 8 * CHANNEL),
                   .violations = late_percent },
        .target_ns = late_percent ? MILLISECOND_NS : 0,
        .guaranteed_bytes_per_s = 4 * CHANNEL,
        .channel_bytes_per_s = CHANNEL,
        .pool_bytes_per_s = 8 * CHANNEL,
        .segment_bytes = 4 * MIB,
        .home_channels = 4,
        .busy_share = fmin(use, 1),
        .may_lend = true,
        .may_borrow = true,
    };
}

static struct policy *create(const struct model *model, struct agent_options options)
{
    struct policy *policy;

    assert_int_equal(policy_create(model_names[model->kind],
                                   &(struct policy_setup){ .model = model, .options = options },
                                   &policy, NULL),
                     0);
    return policy;
}

static void decide(struct policy *policy, const struct observation *rows, int count,
                   struct action *actions)
{
    memset(actions, 0, count * sizeof(*actions));
    policy->decide(policy, rows, count, actions);
}

static void keep(void *samples, int index, const struct sample *sample)
{
    ((struct sample *)samples)[index] = *sample;
}

static void test_fleetio_is_paid_as_published(void **state)
{
    const struct observation rows[] = { window(1, 1.5, 0), window(2, 0.1, 4) };
    struct model *model = model_create(MODEL_FLEETIO, 1);
    struct policy *policy =
        create(model, (struct agent_options){ .fixed_alpha = true, .alpha = 0.025 });
    double own[] = { 1.5, 0.975 * 0.1 - 0.025 * 4 };
    struct sample samples[2] = { 0 };
    struct action actions[2];

    (void)state;
    assert_int_equal(model->brain.actor.inputs, 33);
    assert_int_equal(policy->window_ns, 2 * SECOND_NS);
    agents_record(policy, keep, samples);
    decide(policy, rows, 2, actions);
    decide(policy, rows, 2, actions);
    for (int i = 0; i < 2; i++)
        assert_true(fabs(samples[i].reward - (0.6 * own[i] + 0.4 * own[!i])) < 1e-9);
    policy_destroy(policy);
    free(model);
}

static void test_weir_sees_and_earns_the_same_in_a_crowd(void **state)
{
    struct model *model = model_create(MODEL_WEIR, 1);
    struct sample *samples = weir_new(struct sample, 64), alone = { 0 };
    struct observation rows[64];
    struct action actions[64];

    (void)state;
    for (int i = 0; i < 64; i++)
        rows[i] = i % 2 ? window(i + 1, 1, 0) : window(i + 1, 0.1, 1);
    rows[0].tally.beside_bytes = CHANNEL;
    for (int count = 2; count <= 64; count += 62) {
        struct policy *policy = create(model, (struct agent_options){ 0 });

        agents_record(policy, keep, samples);
        decide(policy, rows, count, actions);
        decide(policy, rows, count, actions);
        alone = count == 2 ? samples[0] : alone;
        policy_destroy(policy);
    }
    assert_true(alone.reward > 0.1);
    assert_true(fabs(alone.reward - samples[0].reward) < 1e-9);
    for (int i = 0; i < model->brain.actor.inputs; i++)
        assert_true(fabs(alone.inputs[i] - samples[0].inputs[i]) < 1e-9);
    free(samples);
    free(model);
}

static void test_agents_fine_tune_unless_they_are_frozen(void **state)
{
    const struct observation rows[] = { window(1, 1.5, 0), window(2, 0.1, 4) };
    struct model *model = model_create(MODEL_FLEETIO, 1);
    struct action actions[2];
    struct sample samples[2];

    (void)state;
    for (int frozen = 0; frozen <= 1; frozen++) {
        struct policy *policy = create(model, (struct agent_options){ .frozen = frozen });
        struct network_pass pass;
        double first = 0, sum = 0;

        agents_record(policy, keep, samples);
        for (int round = 0; round < 100; round++)
            decide(policy, rows, 2, actions);
        network_forward(&model->brain.actor, samples[0].inputs, &pass);
        for (int head = 0, at = 0; head < PPO_HEADS; at += model->brain.shape.choices[head++]) {
            sum = 0;
            for (int i = 0; i < model->brain.shape.choices[head]; i++)
                sum += exp(pass.outputs[at + i]);
            first += pass.outputs[at + samples[0].choices[head]] - log(sum);
        }
        assert_int_equal(fabs(first - samples[0].log_chance) < 1e-9, frozen);
        assert_string_equal(policy->name, "fleetio");
        policy_destroy(policy);
    }
    free(model);
}

static void test_learning_that_diverges_gives_way_to_the_rule(void **state)
{
    const struct observation rows[] = { window(1, 1.5, 0), window(2, 0.1, 1) };
    struct model *model = model_create(MODEL_FLEETIO, 1);
    struct action actions[2];

    (void)state;
    model->brain.critic.weights[0] = NAN;

    struct policy *policy = create(model, (struct agent_options){ 0 });

    for (int round = 0; round < 11; round++) {
        assert_string_equal(policy->name, "fleetio");
        decide(policy, rows, 2, actions);
    }
    assert_string_equal(policy->name, "rule");
    assert_int_equal(actions[0].harvest_bytes_per_s, 8 * CHANNEL);
    policy_destroy(policy);
    free(model);
}

static void expect_policy(const char *folder, const char *name)
{
    struct policy *policy;

    assert_int_equal(
        policy_create("weir", &(struct policy_setup){ .model_folder = folder }, &policy, NULL), 0);
    assert_string_equal(policy->name, name);
    policy_destroy(policy);
}

static void test_a_missing_or_damaged_model_gives_way_to_the_rule(void **state)
{
    char *folder = weir_print("%s/models-XXXXXX", weir_temporary_folder());
    struct model *model = model_create(MODEL_WEIR, 1), *loaded = NULL;

    (void)state;
    assert_non_null(mkdtemp(folder));
    expect_policy(folder, "rule");
    assert_int_equal(model_save(folder, model, NULL), 0);
    assert_int_equal(model_load(folder, MODEL_WEIR, &loaded, NULL), 0);
    assert_memory_equal(&loaded->brain, &model->brain, sizeof(model->brain));
    expect_policy(folder, "weir");

    char *path = weir_print("%s/weir.json", folder);
    FILE *file = fopen(path, "r+");

    /* One digit of one weight. */
    assert_int_equal(fseek(file, 1000, SEEK_SET), 0);
    while (fgetc(file) != '.')
        continue;

    int digit = fgetc(file);

    assert_int_equal(fseek(file, -1, SEEK_CUR), 0);
    fputc(digit ^ 1, file);
    fclose(file);
    expect_policy(folder, "rule");
    assert_int_equal(unlink(path) | rmdir(folder), 0);
    free(path);
    free(folder);
    free(loaded);
    free(model);
}

static void test_guests_wear_keeps_to_its_budget(void **state)
{
    struct observation row = window(1, 0, 0);
    struct ledger ledger = { 0 };
    double written = 0, budget = 0.05;
    int64_t erases = 0;

    (void)state;
    for (int round = 0; round < 1000; round++) {
        struct action action = { 0 };

        ledger_limit_wear(&ledger, &row, budget, &action);
        written += 2.0 * 4 * (double)(action.wear_bytes_per_s ? action.wear_bytes_per_s : CHANNEL);
        row.tally.lent_erases = (int64_t)written / row.segment_bytes - erases;
        erases += row.tally.lent_erases;
        ledger_update(&ledger, &row, budget);
    }
    assert_in_range(100 * written / (2000 * budget * 4 * CHANNEL), 90, 103);
}

static void test_only_lending_that_is_used_earns_credit(void **state)
{
    struct observation row = window(1, 0, 0);
    struct ledger ledger = { 0 };

    (void)state;
    row.lent_channels = 4;
    ledger_update(&ledger, &row, 0);
    assert_true(ledger_credit(&ledger) == 0);
    row.tally.lent_bytes = 3 * GIB;
    row.tally.borrowed_bytes = GIB;
    ledger_update(&ledger, &row, 0);
    assert_true(ledger_credit(&ledger) == 0.75);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fleetio_is_paid_as_published),
        cmocka_unit_test(test_weir_sees_and_earns_the_same_in_a_crowd),
        cmocka_unit_test(test_agents_fine_tune_unless_they_are_frozen),
        cmocka_unit_test(test_learning_that_diverges_gives_way_to_the_rule),
        cmocka_unit_test(test_a_missing_or_damaged_model_gives_way_to_the_rule),
        cmocka_unit_test(test_guests_wear_keeps_to_its_budget),
        cmocka_unit_test(test_only_lending_that_is_used_earns_credit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
