/* Each pair runs once under every gift from its lighter tenant to its heavier. The label is the
 * gift with the least latency: the product of the two tenants' means, so that a tenth off either
 * counts the same, whatever the size of its requests. */
#include "pool_lab/train/splits.h"

#include <errno.h>

#include "common/fail.h"
#include "pool/policy/baselines.h"
#include "pool/policy/ssdkeeper.h"
#include "pool_lab/train/episode.h"
#include "sim/parallel_for.h"

enum {
    PAIR = 2,
    SEGMENTS = 48,
    SETTLING_WINDOWS = 6, /* the giver first moves its data */
    WINDOWS = 13,
    MOST_PAIRS = 80
};

#define RATE 0.003
#define NOISE 0.01 /* a larger gift must cost less by this share */

struct example {
    bool known; /* not so if a tenant was idle for too long */
    double inputs[PAIR][SSDKEEPER_INPUTS];
    int gifts[PAIR];
};

struct labelling {
    const struct training *training;
    struct example *examples;
};

/* Most pairs are mixed, as those have most to gain. A channel is a quarter of a guarantee. */
static struct scenario draw_pair(const struct training *training, int64_t index)
{
    struct random_stream stream = random_seeded(weir_mix(training->seed) + index, "splits");
    struct scenario s = scenario_default();

    s.channels = PAIR * SSDKEEPER_GIFTS;
    s.segments = SEGMENTS;
    s.fill = 0.2 + 0.5 * random_uniform(&stream);
    s.warm_up_ns = SETTLING_WINDOWS * PAPER_WINDOW_NS;
    s.seed = random_below(&stream, INT32_MAX);
    s.guard = SCENARIO_GUARD_OFF;
    s.tenant_count = PAIR;
    s.tenants[0] =
        episode_tenant(training, index % 8 == 3 ? TENANT_LATENCY : TENANT_BANDWIDTH, &stream);
    s.tenants[1] =
        episode_tenant(training, index % 8 == 7 ? TENANT_BANDWIDTH : TENANT_LATENCY, &stream);
    return s;
}

static void give(struct simulation *simulation, const struct observation *rows, int giver, int gift)
{
    struct action actions[PAIR] = { 0 };

    for (int i = 0; i < PAIR; i++)
        baseline_allot(&rows[i],
                       (double)(rows[i].guaranteed_bytes_per_s +
                                (i == giver ? -gift : gift) * rows[i].channel_bytes_per_s),
                       &actions[i]);
    simulation_act(simulation, actions);
}

static double latency_cost(const struct simulation *simulation)
{
    struct outcome *outcome = simulation_outcome(simulation);
    double cost = 1;

    for (const struct tenant_outcome *t = outcome->tenants; t < outcome->tenants + PAIR; t++)
        cost *= (double)(t->tally.latency_ns + 1) / (double)(t->tally.requests + 1) +
                (double)t->backlog_ns;
    free(outcome);
    return cost;
}

/* Adds to `habits`, and leaves the last window in `rows`. */
static int try_gift(const struct scenario *pair, int giver, int gift, struct observation *rows,
                    struct habit *habits, double *cost, struct weir_error *err)
{
    struct simulation *simulation = NULL;
    int rc = simulation_create(pair, NULL, &simulation, err);

    for (int window = 0; window < WINDOWS && rc == 0; window++) {
        if (window == 0 && gift > 0)
            give(simulation, rows, giver, gift);
        rc = simulation_window(simulation, PAPER_WINDOW_NS, rows, err);
        for (int i = 0; i < PAIR && rc == 0 && gift == 0; i++)
            habit_add(&habits[i], &rows[i]);
    }
    if (rc == 0)
        *cost = latency_cost(simulation);
    simulation_destroy(simulation);
    return rc;
}

static int label(const struct scenario *pair, struct example *example, struct weir_error *err)
{
    struct observation rows[PAIR] = { 0 };
    struct habit habits[PAIR] = { 0 };
    double least = 0, cost = 0;
    int rc = try_gift(pair, 0, 0, rows, habits, &least, err);
    int giver =
        habits[1].read_bytes + habits[1].write_bytes < habits[0].read_bytes + habits[0].write_bytes;

    example->known = rc == 0 && ssdkeeper_inputs(rows, habits, PAIR, 0, example->inputs[0]) &&
                     ssdkeeper_inputs(rows, habits, PAIR, 1, example->inputs[1]);
    for (int gift = 1; gift < SSDKEEPER_GIFTS && example->known && rc == 0; gift++) {
        rc = try_gift(pair, giver, gift, rows, habits, &cost, err);
        /* The same cost again means that the giver had no room to give more. With more channels
         * to a quarter, it would have had room for some. */
        if (rc == 0 && (cost < (1 - NOISE) * least || (example->gifts[giver] && cost == least))) {
            least = cost;
            example->gifts[giver] = gift;
        }
    }
    return rc;
}

static int label_pair(void *context, int64_t index, struct weir_error *err)
{
    const struct labelling *labelling = context;
    struct scenario pair = draw_pair(labelling->training, index);

    return label(&pair, &labelling->examples[index], err);
}

/* Of the cross-entropy between the label and the softmax of the scores, which it returns. */
static double add_gradient(const struct network *network, const double *inputs, int gift,
                           double weight, struct adam *adam)
{
    double slopes[SSDKEEPER_GIFTS], sum = 0;
    struct network_pass pass;

    network_forward(network, inputs, &pass);
    for (int i = 0; i < SSDKEEPER_GIFTS; i++)
        sum += exp(pass.outputs[i]);
    for (int i = 0; i < SSDKEEPER_GIFTS; i++)
        slopes[i] = weight * (exp(pass.outputs[i]) / sum - (i == gift));
    network_backward(network, inputs, &pass, slopes, adam->gradient);
    return log(sum) - pass.outputs[gift];
}

static void fit(struct network *network, const struct example *examples, int64_t count,
                double *losses)
{
    struct adam *adam = weir_new(struct adam, 1);

    for (int epoch = 0; epoch < SPLITS_EPOCHS; epoch++) {
        double loss = 0;
        int64_t seen = 0;

        for (const struct example *e = examples; e < examples + count; e++)
            for (int i = 0; i < PAIR && e->known; i++, seen++)
                loss += add_gradient(network, e->inputs[i], e->gifts[i], 1 / (double)(PAIR * count),
                                     adam);
        losses[epoch] = loss / (double)max64(seen, 1);
        adam_step(adam, network, RATE * (SPLITS_EPOCHS - epoch) / SPLITS_EPOCHS);
    }
    free(adam);
}

int splits_train(const struct training *training, struct model *model, double losses[SPLITS_EPOCHS],
                 struct weir_error *err)
{
    if (training->iterations < 1)
        return weir_fail(err, -EINVAL, "ssdkeeper needs at least one iteration to learn from");

    struct random_stream stream = random_seeded(training->seed, "ssdkeeper");
    int64_t count = min64(training->iterations, MOST_PAIRS);
    struct example *examples = weir_new(struct example, count);
    struct labelling labelling = { training, examples };
    int rc = parallel_for(training->threads, NULL, label_pair, &labelling, count, err);

    if (rc == 0) {
        brain_reset(&model->brain, ssdkeeper_shape, &stream);
        fit(&model->brain.actor, examples, count, losses);
        model->seed = training->seed;
        model->iterations = training->iterations;
    }
    free(examples);
    return rc;
}
