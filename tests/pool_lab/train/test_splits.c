/* The policy `ssdkeeper`, and its training. */
#include "unit.h"

#include "pool/policy/ssdkeeper.h"
#include "pool_lab/train/splits.h"

#define CHANNEL (64 * MIB)

/* Those with small requests give half, and the others nothing. */
static struct policy *halving_policy(void)
{
    struct model *model = weir_new(struct model, 1);
    struct network *network = &model->brain.actor;
    int second = (SSDKEEPER_INPUTS + 1) * NETWORK_HIDDEN;
    int third = second + (NETWORK_HIDDEN + 1) * NETWORK_HIDDEN, size_input = 2;

    network->inputs = SSDKEEPER_INPUTS;
    network->outputs = SSDKEEPER_GIFTS;
    network->weights[size_input * NETWORK_HIDDEN] = -1;
    network->weights[second] = network->weights[third + 2] = 1;

    struct policy *policy = ssdkeeper_create(NULL, model);

    free(model);
    return policy;
}

static struct observation volume(uint32_t id, int64_t requests, int64_t request_bytes)
{
    return (struct observation){ .id = id,
                                 .window_ns = PAPER_WINDOW_NS,
                                 .tally = { .requests = requests,
                                            .write_bytes = requests * request_bytes },
                                 .guaranteed_bytes_per_s = 8 * CHANNEL,
                                 .channel_bytes_per_s = CHANNEL,
                                 .home_channels = 8,
                                 .free_share = 0.5,
                                 .may_lend = true,
                                 .may_borrow = true };
}

/* The channels that each takes, or if negative gives, after so many windows. */
static void expect(struct policy *policy, struct observation *rows, int count, int windows,
                   const int *moves)
{
    struct action actions[4] = { 0 };

    for (int i = 0; i < count; i++)
        rows[i].pool_bytes_per_s = 8 * CHANNEL * count;
    while (windows-- > 0) {
        memset(actions, 0, sizeof(actions));
        policy->decide(policy, rows, count, actions);
    }
    for (int i = 0; i < count; i++)
        assert_int_equal(actions[i].harvest_bytes_per_s - actions[i].offer_bytes_per_s,
                         moves[i] * CHANNEL);
}

static void it_watches_splits_once_and_keeps_the_split(void **state)
{
    struct observation rows[] = { volume(1, 500, MIB), volume(2, 0, 0) };
    struct policy *policy = halving_policy();

    (void)state;
    expect(policy, rows, 2, 20, (int[]){ 0, 0 });
    rows[1] = volume(2, 500, 4 * KIB);
    expect(policy, rows, 2, SSDKEEPER_WINDOWS - 1, (int[]){ 0, 0 });
    expect(policy, rows, 2, 1, (int[]){ 4, -4 });
    rows[0] = volume(1, 500, 4 * KIB);
    rows[1] = volume(2, 500, MIB);
    expect(policy, rows, 2, 50, (int[]){ 4, -4 });
    rows[1].may_lend = false;
    expect(policy, rows, 2, 1, (int[]){ 0, 0 });
    policy_destroy(policy);
}

static void it_splits_anew_as_volumes_come_and_go(void **state)
{
    struct observation rows[] = { volume(1, 600, MIB), volume(2, 500, 4 * KIB),
                                  volume(3, 200, MIB) };
    struct policy *policy = halving_policy();

    (void)state;
    expect(policy, rows, 2, SSDKEEPER_WINDOWS, (int[]){ 4, -4 });
    expect(policy, rows, 3, 1, (int[]){ 4, -4, 0 });
    expect(policy, rows, 3, SSDKEEPER_WINDOWS, (int[]){ 3, -4, 1 });
    expect(policy, rows + 1, 2, 1, (int[]){ -4, 4 });
    expect(policy, rows + 1, 1, 1, (int[]){ 0 });
    expect(policy, rows, 0, 1, (int[]){ 0 });
    policy_destroy(policy);
}

static struct model *trained(int threads)
{
    struct training training = { .seed = 1, .iterations = 2, .threads = threads };
    struct model *model = weir_new(struct model, 1);
    double losses[SPLITS_EPOCHS];
    struct weir_error err;

    if (splits_train(&training, model, losses, &err) < 0)
        fail_msg("%s", err.text);
    /* An untrained network guesses evenly among the gifts. */
    assert_true(fabs(losses[0] - log(SSDKEEPER_GIFTS)) < 0.1);
    assert_true(losses[SPLITS_EPOCHS - 1] >= 0 && losses[SPLITS_EPOCHS - 1] < losses[0] / 2);
    return model;
}

static void training_repeats_on_any_threads_and_favours_the_busy(void **state)
{
    struct observation rows[] = { volume(1, 300, MIB), volume(2, 2000, 8 * KIB) };
    struct model *one = trained(1), *two = trained(2);
    struct policy *policy = ssdkeeper_create(NULL, one);
    struct action actions[2] = { 0 };

    (void)state;
    assert_memory_equal(one, two, sizeof(*one));
    rows[0].pool_bytes_per_s = rows[1].pool_bytes_per_s = 16 * CHANNEL;
    for (int window = 0; window < SSDKEEPER_WINDOWS; window++)
        policy->decide(policy, rows, 2, actions);
    assert_true(actions[1].offer_bytes_per_s > 0 && actions[1].vacate);
    assert_int_equal(actions[0].harvest_bytes_per_s, actions[1].offer_bytes_per_s);
    policy_destroy(policy);
    free(one);
    free(two);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_watches_splits_once_and_keeps_the_split),
        cmocka_unit_test(it_splits_anew_as_volumes_come_and_go),
        cmocka_unit_test(training_repeats_on_any_threads_and_favours_the_busy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
