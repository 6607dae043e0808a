#include "pool/policy/residual_ppo.h"

#include <string.h>

#include "pool/policy/ledger.h"
#include "pool/policy/measures.h"
#include "pool/policy/rule.h"

#define ALPHA_AT_ZERO 0.15 /* balance */
#define ALPHA_PER_BALANCE 2.0
#define OVERDRAWN_BALANCE (-0.4)
#define CUT_PRICE 3.0
#define RECENT_S 1.0

enum {
    INPUTS = 24
};

enum {
    HEAD_PACE,
    HEAD_CAP,  /* steps above the rule's */
    HEAD_OFFER /* 1 offers everything, where the rule would not */
};

enum {
    PACES = 5,
    CAPS = 3,
    OFFERS = 2
};

static const double pace_factors[PACES] = { 1, 0.25, 0.5, 2, 4 };

struct memory {
    struct standing standing;
    struct action advice; /* the rule's */
    struct ledger ledger;
    double late, guests; /* recent means */
};

/* Means over those that harvest. */
struct demand {
    double count, busy, use, write_share;
};

static double alpha_of(const struct memory *memory)
{
    return ALPHA_AT_ZERO * exp(-ALPHA_PER_BALANCE * memory->standing.allowance.balance);
}

static double usual_requests(const struct memory *memory, const struct observation *row)
{
    return fmax(memory->standing.allowance.requests_per_s * window_s(row), 1);
}

/* 1 is what a usual window allows. */
static double lateness(const struct memory *memory, const struct observation *row)
{
    return (double)row->tally.violations / (ALLOWED_LATE_SHARE * usual_requests(memory, row));
}

static void add_demand(struct demand *demand, const struct memory *memory,
                       const struct observation *row, double sign)
{
    if (!row->may_borrow || memory->advice.harvest_bytes_per_s == 0)
        return;
    demand->count += sign;
    demand->busy += sign * row->busy_share;
    demand->use += sign * use_of(row);
    demand->write_share += sign * per_request(row, row->tally.requests - row->tally.reads);
}

static struct demand others_demand(struct demand all, const struct memory *memory,
                                   const struct observation *row)
{
    add_demand(&all, memory, row, -1);

    double count = fmax(all.count, 1);

    return (struct demand){ fmin(all.count, 1), all.busy / count, all.use / count,
                            all.write_share / count };
}

static double log_ratio(double value, double reference)
{
    return value > 0 && reference > 0 ? fmax(fmin(log(value / reference), 3), -3) : 0;
}

static void measure(const struct memory *memory, const struct observation *row,
                    struct demand demand, struct sample *sample)
{
    const struct standing *standing = &memory->standing;
    double blocks_per_s = (double)row->channel_bytes_per_s / BLOCK_BYTES;
    double bytes = (double)(row->tally.read_bytes + row->tally.write_bytes);
    const double inputs[INPUTS] = {
        row->target_ns ? 1 : -1,
        use_of(row),
        standing->use,
        row->busy_share,
        row->target_ns ? log_ratio((double)row->tally.requests + 1, usual_requests(memory, row) + 1)
                       : 0,
        log_ratio(standing->allowance.requests_per_s * BLOCK_BYTES,
                  0.02 * (double)row->guaranteed_bytes_per_s),
        log1p(lateness(memory, row)),
        log1p(memory->late),
        standing->allowance.balance,
        4 * standing->restraint,
        log_ratio((double)row->p99_ns, (double)row->target_ns),
        3 * log_ratio((double)row->target_ns / SECOND_NS * blocks_per_s, 18),
        4 * guests_use(row),
        4 * memory->guests,
        per_request(row, row->tally.reads),
        log_ratio(bytes, (double)row->tally.requests * 4 * BLOCK_BYTES) / 2,
        row->collecting,
        row->guarded,
        standing->raises,
        4 * (double)memory->advice.pace_bytes_per_s / (double)row->channel_bytes_per_s,
        demand.count,
        demand.busy,
        demand.use,
        demand.write_share,
    };

    memcpy(sample->inputs, inputs, sizeof(inputs));
}

static double reward_of(const struct memory *memory, const struct observation *row,
                        struct demand demand)
{
    double allowed = (double)row->tally.requests / usual_requests(memory, row);

    /* Its guests' reads wait behind its own load, which only their bandwidth shows. */
    if (!row->target_ns)
        return use_of(row) + demand.use;
    /* What guests write now, they will read later: a write is paid for at once, with its reads. */
    double written =
        (double)row->tally.beside_write_bytes / window_s(row) / (double)row->guaranteed_bytes_per_s;

    return guests_use(row) + written - alpha_of(memory) * (lateness(memory, row) - allowed) -
           CUT_PRICE * (double)row->tally.cuts;
}

static void perceive(const struct round *round)
{
    struct memory *memories = round->memories;
    struct demand all = { 0 };

    for (int i = 0; i < round->count; i++) {
        const struct observation *row = &round->rows[i];
        struct memory *memory = &memories[i];
        double weight = fmin(window_s(row) / RECENT_S, 1);

        memory->advice = (struct action){ 0 };
        rule_decide(&memory->standing, row, &memory->advice);
        ledger_update(&memory->ledger, row, round->options->wear_budget);
        memory->late += weight * (lateness(memory, row) - memory->late);
        memory->guests += weight * (guests_use(row) - memory->guests);
        add_demand(&all, memory, row, 1);
    }
    for (int i = 0; i < round->count; i++) {
        const struct observation *row = &round->rows[i];
        struct demand demand = others_demand(all, &memories[i], row);

        measure(&memories[i], row, demand, &round->samples[i]);
        round->rewards[i] = reward_of(&memories[i], row, demand);
    }
}

static void act(const struct round *round, struct action *actions)
{
    for (int i = 0; i < round->count; i++) {
        const struct memory *memory = (struct memory *)round->memories + i;
        const struct observation *row = &round->rows[i];
        const int *choices = round->samples[i].choices;
        struct action *action = &actions[i];
        /* With its allowance overdrawn, it is no bolder than the rule. */
        bool overdrawn = memory->standing.allowance.balance <= OVERDRAWN_BALANCE;
        double factor = fmin(pace_factors[choices[HEAD_PACE]], overdrawn ? 1 : INFINITY);

        *action = memory->advice;
        action->pace_bytes_per_s = llround((double)action->pace_bytes_per_s * factor);
        if (row->target_ns && action->harvest_bytes_per_s == 0 && !overdrawn)
            action->priority = max64((int)action->priority - choices[HEAD_CAP], PRIORITY_LOW);
        if (!row->target_ns && !action->trade && choices[HEAD_OFFER])
            action->offer_bytes_per_s = row->guaranteed_bytes_per_s;
        ledger_limit_wear(&memory->ledger, row, round->options->wear_budget, action);
        action->credit = round->options->no_credit ? 0 : ledger_credit(&memory->ledger);
    }
}

/* The first choice of each head is the rule's. */
static void prime(struct network *actor)
{
    double *biases = network_output_biases(actor);

    biases[0] = 1;
    biases[PACES] = 2;
    biases[PACES + CAPS] = 2;
}

const struct scheme residual_ppo_scheme = {
    .shape = { INPUTS, INPUTS, { PACES, CAPS, OFFERS } },
    .window_ns = RULE_WINDOW_NS,
    .discount = 0.6,
    .tuning_period = 200,
    .tuning_samples = 200,
    .homesickness = 0.02,
    .exploring_share = 0.1,
    .memory_bytes = sizeof(struct memory),
    .prime = prime,
    .perceive = perceive,
    .act = act,
};
