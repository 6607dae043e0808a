#include "pool/policy/fleetio.h"

#include <string.h>

#include "pool/policy/measures.h"

#define BETA 0.6

enum {
    MEASURES = 11,
    INPUTS = 3 * MEASURES /* of the last three windows */
};

/* As shares of the guarantee. */
static const double harvests[] = { 0, 0.25, 0.5, 1, 2 };
static const double offers[] = { 0, 0.125, 0.25, 0.5, 0.75, 1 };

struct memory {
    bool classified;
    double alpha;
    struct { /* since it was last classified */
        double seconds, requests, read_bytes, write_bytes, entropy;
    } seen;
};

static void classify(const struct clusters *clusters, const struct observation *row,
                     struct memory *memory)
{
    memory->seen.seconds += window_s(row);
    memory->seen.requests += (double)row->tally.requests;
    memory->seen.read_bytes += (double)row->tally.read_bytes;
    memory->seen.write_bytes += (double)row->tally.write_bytes;
    memory->seen.entropy += row->address_entropy * (double)row->tally.requests;
    if (memory->seen.requests < TRAIT_REQUESTS)
        return;

    double guaranteed_bytes = memory->seen.seconds * (double)row->guaranteed_bytes_per_s;
    struct traits traits = { memory->seen.read_bytes / guaranteed_bytes,
                             memory->seen.write_bytes / guaranteed_bytes,
                             memory->seen.entropy / memory->seen.requests,
                             (memory->seen.read_bytes + memory->seen.write_bytes) /
                                 memory->seen.requests };
    int cluster = clusters_find(clusters, &traits, NULL);

    *memory = (struct memory){ .classified = cluster >= 0,
                               .alpha = cluster >= 0 ? clusters->at[cluster].alpha : 0 };
}

static double late_percent(const struct observation *row)
{
    return 100 * per_request(row, row->tally.violations);
}

/* In blocks' worth of its guarantee, so that it does not depend on the drives' speed. */
static double request_rate(const struct observation *row)
{
    return (double)row->tally.requests / window_s(row) * BLOCK_BYTES /
           (double)row->guaranteed_bytes_per_s;
}

static double own_reward(const struct round *round, int index)
{
    const struct memory *memory = (struct memory *)round->memories + index;
    const struct observation *row = &round->rows[index];
    double alpha = round->options->fixed_alpha ? (row->target_ns ? round->options->alpha : 0)
                   : memory->classified        ? memory->alpha
                                               : FLEETIO_COMMON_ALPHA;

    return (1 - alpha) * use_of(row) - alpha * late_percent(row);
}

static bool trades(const struct observation *row)
{
    return row->tally.lent_bytes > 0 || row->tally.borrowed_bytes > 0;
}

static void pay(const struct round *round)
{
    double beta = round->options->beta > 0 ? round->options->beta : BETA, sum = 0, sharers = 0;

    for (int i = 0; i < round->count; i++) {
        bool shares = !round->options->partners_only || trades(&round->rows[i]);

        sum += shares * own_reward(round, i);
        sharers += shares;
    }
    for (int i = 0; i < round->count; i++) {
        bool shares = !round->options->partners_only || trades(&round->rows[i]);
        double own = own_reward(round, i);

        round->rewards[i] =
            beta * own + (1 - beta) * (sum - shares * own) / fmax(sharers - shares, 1);
    }
}

static void measure(const struct observation *row, double others_rate, double others_late,
                    double *inputs)
{
    double blocks_per_ns = (double)row->channel_bytes_per_s / BLOCK_BYTES / SECOND_NS;
    const double measures[MEASURES] = {
        use_of(row),
        log1p(300 * request_rate(row)) / 2,
        log1p(per_request(row, row->tally.latency_ns) * blocks_per_ns) / 3,
        log1p(late_percent(row)),
        log1p(per_request(row, row->tally.queue_ns) * blocks_per_ns) / 3,
        per_request(row, row->tally.reads),
        row->free_share,
        row->collecting,
        (double)row->action.priority - PRIORITY_MEDIUM,
        log1p(300 * others_rate) / 2,
        log1p(fmax(others_late, 0)),
    };

    memmove(inputs + MEASURES, inputs, (INPUTS - MEASURES) * sizeof(*inputs));
    memcpy(inputs, measures, sizeof(measures));
}

static void show_neighbours_to_critic(const struct round *round)
{
    for (int input = 0; input < INPUTS && round->count > 1; input++) {
        double sum = 0;

        for (int i = 0; i < round->count; i++)
            sum += round->samples[i].inputs[input];
        for (int i = 0; i < round->count; i++)
            round->samples[i].inputs[INPUTS + input] =
                (sum - round->samples[i].inputs[input]) / (round->count - 1);
    }
}

static void perceive(const struct round *round)
{
    double rate = 0, late = 0;
    double divisor = round->options->averaged_inputs ? fmax(round->count - 1, 1) : 1;

    for (int i = 0; i < round->count; i++) {
        classify(&round->model->clusters, &round->rows[i], (struct memory *)round->memories + i);
        rate += request_rate(&round->rows[i]);
        late += late_percent(&round->rows[i]);
    }
    for (int i = 0; i < round->count; i++) {
        const struct observation *row = &round->rows[i];

        measure(row, (rate - request_rate(row)) / divisor, (late - late_percent(row)) / divisor,
                round->samples[i].inputs);
    }
    if (round->options->central_critic)
        show_neighbours_to_critic(round);
    pay(round);
}

static void act(const struct round *round, struct action *actions)
{
    for (int i = 0; i < round->count; i++) {
        const struct observation *row = &round->rows[i];
        const int *choices = round->samples[i].choices;
        /* The steps are of whole channels for a volume that has only a fraction of one. */
        double unit = (double)max64(row->guaranteed_bytes_per_s, row->channel_bytes_per_s);

        actions[i].harvest_bytes_per_s = llround(harvests[choices[0]] * unit);
        actions[i].offer_bytes_per_s =
            offer_of(row, llround(offers[choices[1]] * row->home_channels));
        actions[i].priority = choices[2];
    }
}

const struct scheme fleetio_scheme = {
    .shape = { INPUTS,
               2 * INPUTS,
               { sizeof(harvests) / sizeof(*harvests), sizeof(offers) / sizeof(*offers),
                 PRIORITY_HIGH + 1 } },
    .window_ns = PAPER_WINDOW_NS,
    .discount = 0.9,
    .tuning_period = 10,
    .tuning_samples = 32,
    .exploring_share = 1,
    .memory_bytes = sizeof(struct memory),
    .perceive = perceive,
    .act = act,
};
