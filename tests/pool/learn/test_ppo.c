/* Gradients against finite differences, and PPO on a problem whose optimum is known. */
#include "common/memory.h"
#include "pool/learn/ppo.h"
#include "unit.h"

#define NUDGE 1e-6

static double loss_of(const struct brain *brain, const struct sample *sample,
                      struct optimiser *optimiser)
{
    return ppo_loss(brain, sample, 0.05, 1, optimiser, &(struct ppo_report){ 0 });
}

static void expect_gradient(struct brain *brain, struct network *network,
                            const struct sample *sample, const double *gradient)
{
    struct optimiser *ignored = weir_new(struct optimiser, 1);

    for (int i = 0; i < network_weight_count(network); i += 3) {
        double weight = network->weights[i];

        network->weights[i] = weight + NUDGE;

        double above = loss_of(brain, sample, ignored);

        network->weights[i] = weight - NUDGE;

        double slope = (above - loss_of(brain, sample, ignored)) / (2 * NUDGE);

        network->weights[i] = weight;
        if (fabs(slope - gradient[i]) > 1e-7 + 1e-5 * fabs(slope))
            fail_msg("weight %d: %g by differences, but %g", i, slope, gradient[i]);
    }
    free(ignored);
}

static void test_gradients_match_finite_differences(void **state)
{
    /* Within the clip, and beyond it on either side with either sign. */
    static const struct {
        double log_ratio, advantage;
    } cases[] = { { 0.05, 1.3 }, { 0.5, 1 }, { 0.5, -1 }, { -0.5, 1 }, { -0.5, -1 } };
    struct random_stream stream = random_seeded(1, "gradients");
    struct brain *brain = weir_new(struct brain, 1);

    (void)state;
    brain_reset(brain, (struct brain_shape){ 5, 7, { 4, 2, 3 } }, &stream);
    for (int i = 0; i < NETWORK_MOST_WEIGHTS; i++) {
        brain->actor.weights[i] += 0.4 * (random_uniform(&stream) - 0.5);
        brain->critic.weights[i] += 0.4 * (random_uniform(&stream) - 0.5);
    }
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        struct optimiser *optimiser = weir_new(struct optimiser, 1);
        struct sample sample = { .advantage = cases[n].advantage, .worth = 0.7 };

        for (int i = 0; i < brain->shape.critic_inputs; i++)
            sample.inputs[i] = 2 * random_uniform(&stream) - 1;
        brain_choose(brain, &sample, &stream);
        sample.log_chance -= cases[n].log_ratio;
        loss_of(brain, &sample, optimiser);
        expect_gradient(brain, &brain->actor, &sample, optimiser->actor.gradient);
        expect_gradient(brain, &brain->critic, &sample, optimiser->critic.gradient);
        free(optimiser);
    }
    free(brain);
}

enum {
    PLACES = 4,
    STEPS = 256
};

/* A corridor. Going back to its start pays 0.1 at once; walking on pays nothing, until leaving the
 * last place pays 1. So the optimum is to walk, for 1/4 a step. The second head earns 0.1 more by
 * naming the place. Returns the mean reward. */
static double walk(const struct brain *brain, struct sample *samples, struct random_stream *stream)
{
    double sum = 0;

    for (int step = 0, place = 0; step <= STEPS; step++) {
        struct sample *sample = &samples[step];

        *sample = (struct sample){ 0 };
        sample->inputs[place] = 1;
        brain_choose(brain, sample, stream);
        sample->reward =
            (sample->choices[0] ? place == PLACES - 1 : 0.1) + 0.1 * (sample->choices[1] == place);
        place = sample->choices[0] ? (place + 1) % PLACES : 0;
        sum += step < STEPS ? sample->reward : 0;
    }
    return sum / STEPS;
}

static void test_ppo_finds_the_optimum_behind_a_lure(void **state)
{
    const struct ppo_settings settings = {
        .rate = 2e-3, .entropy_bonus = 0.01, .batch = 64, .epochs = 3
    };
    struct random_stream stream = random_seeded(1, "corridor");
    struct brain *brain = weir_new(struct brain, 1);
    struct optimiser *optimiser = weir_new(struct optimiser, 1);
    struct sample *samples = weir_new(struct sample, STEPS + 1);

    (void)state;
    brain_reset(brain, (struct brain_shape){ PLACES, PLACES, { 2, PLACES, 1 } }, &stream);
    assert_true(walk(brain, samples, &stream) < 0.2);
    for (int iteration = 0; iteration < 40; iteration++) {
        walk(brain, samples, &stream);
        ppo_appraise(brain, samples, STEPS + 1, 0.9);
        assert_true(ppo_learn(brain, optimiser, samples, STEPS, &settings, &stream).divergence <
                    0.2);
    }
    assert_true(fabs(walk(brain, samples, NULL) - 0.35) < 1e-9);
    assert_true(walk(brain, samples, &stream) > 0.33);
    free(samples);
    free(optimiser);
    free(brain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gradients_match_finite_differences),
        cmocka_unit_test(test_ppo_finds_the_optimum_behind_a_lure),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
