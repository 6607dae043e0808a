#include "pool/sim/source.h"

#include "pool/medium/medium.h"

/* A prime above any count of places, so that multiplying by it permutes them. */
#define SCATTER UINT64_C(2654435761)

/* Later than any simulation ends, and far from overflow. */
#define NEVER_NS 4e18

static double mean_blocks(const struct workload *w)
{
    double mean = w->least_blocks, chance = w->doubling;

    for (int blocks = w->least_blocks; 2 * blocks <= w->most_blocks; blocks *= 2) {
        mean += chance * blocks;
        chance *= w->doubling;
    }
    return mean;
}

static void next_phase(struct source *s)
{
    const struct workload *w = &s->tenant.workload;
    double stretch = 1 + w->jitter * (2 * random_uniform(&s->for_phases) - 1);

    if (++s->at == WORKLOAD_PHASES || w->phases[s->at].seconds == 0)
        s->at = 0;
    s->phase_end_ns += w->phases[s->at].seconds * stretch * 1e9;
}

static void start_generator(struct source *s, int64_t guaranteed_bytes_per_s)
{
    const struct workload *w = &s->tenant.workload;
    double power = 1 - w->skew, cycle_ns = 0;

    s->full_rate =
        s->tenant.speed * (double)guaranteed_bytes_per_s / 1e9 / (mean_blocks(w) * BLOCK_BYTES);
    s->places = max64(1, s->blocks / w->least_blocks);
    /* Zipf's law as a density, inverted once so that a request needs no pow(). */
    double whole = pow((double)s->places + 1, power) - 1;

    for (int i = 0; i <= SOURCE_QUANTILES; i++)
        s->ranks[i] = pow(1 + whole * i / SOURCE_QUANTILES, 1 / power) - 1;
    for (int i = 0; i < WORKLOAD_PHASES; i++)
        cycle_ns += w->phases[i].seconds * 1e9;
    s->at = -1;
    s->phase_end_ns = s->clock_ns - cycle_ns * random_uniform(&s->for_phases);
    next_phase(s);
}

void source_start(struct source *source, const struct tenant *tenant,
                  const struct source_setup *setup, int64_t now_ns)
{
    *source = (struct source){ *tenant, setup->blocks, (double)now_ns,
                               .for_requests = random_seeded(setup->seed, "requests"),
                               .for_phases = random_seeded(setup->seed, "phases") };
    if (tenant->trace)
        source->at = random_below(&source->for_phases, tenant->trace->accesses.count);
    else
        start_generator(source, setup->guaranteed_bytes_per_s);
}

/* A Poisson process whose rate changes with the phase. */
static const struct phase *await_arrival(struct source *s)
{
    double due = random_exponential(&s->for_requests, 1);

    for (;; next_phase(s)) {
        const struct phase *phase = &s->tenant.workload.phases[s->at];
        double rate = phase->load * s->full_rate;
        double expected = fmax(0, s->phase_end_ns - s->clock_ns) * rate;

        if (due < expected) {
            s->clock_ns += due / rate;
            return phase;
        }
        due -= expected;
        s->clock_ns = fmax(s->clock_ns, s->phase_end_ns);
    }
}

static int64_t draw_block(const struct source *s, double chance)
{
    double quantile = chance * SOURCE_QUANTILES;
    const double *ranks = &s->ranks[(int)quantile];
    uint64_t rank = (uint64_t)(ranks[0] + (ranks[1] - ranks[0]) * (quantile - (int)quantile));

    return (int64_t)(rank * SCATTER % (uint64_t)s->places) * s->tenant.workload.least_blocks;
}

/* Every request takes the same number of draws, whatever its phase. */
static struct arrival generate(struct source *s)
{
    const struct workload *w = &s->tenant.workload;
    const struct phase *phase = await_arrival(s);
    bool write = random_uniform(&s->for_requests) >= phase->read_share;
    bool sequential = random_uniform(&s->for_requests) < phase->sequential_share;
    double place = random_uniform(&s->for_requests), size = random_uniform(&s->for_requests);
    int64_t blocks = w->least_blocks, *cursor = &s->cursors[write];
    double chance = w->doubling;

    while (size < chance && 2 * blocks <= w->most_blocks) {
        blocks *= 2;
        chance *= w->doubling;
    }
    int64_t block = sequential ? *cursor : draw_block(s, place);

    *cursor = block + blocks < s->blocks ? block + blocks : 0;
    return (struct arrival){ .block = block, .blocks = blocks, .write = write };
}

/* A request takes the blocks that it touches. Each device is folded from a place of its own. */
static struct arrival replay(struct source *s)
{
    const struct trace *trace = s->tenant.trace;
    const struct access *a = &trace->accesses.at[s->at];
    int64_t gap_ns = s->at > 0 ? a->time_ns - a[-1].time_ns
                               : trace->period_ns - a[trace->accesses.count - 1].time_ns;
    int64_t first = a->offset_bytes / BLOCK_BYTES;

    s->clock_ns += (double)gap_ns / s->tenant.speed;
    s->at = s->at + 1 < trace->accesses.count ? s->at + 1 : 0;
    return (struct arrival){ .block = (first + (int64_t)(weir_mix(a->device) >> 32)) % s->blocks,
                             .blocks = divide_up(a->offset_bytes + a->bytes, BLOCK_BYTES) - first,
                             .write = a->write };
}

struct arrival source_next(struct source *source)
{
    struct arrival arrival = source->tenant.trace ? replay(source) : generate(source);

    arrival.time_ns = (int64_t)(source->clock_ns < NEVER_NS ? source->clock_ns : NEVER_NS);
    arrival.blocks = min64(arrival.blocks, source->blocks);
    arrival.block = min64(arrival.block, source->blocks - arrival.blocks);
    return arrival;
}

void source_hold(struct source *source, int64_t now_ns)
{
    double held_ns = (double)now_ns - source->clock_ns;

    if (held_ns <= 0)
        return;
    source->clock_ns += held_ns;
    if (source->tenant.fixed_work)
        source->phase_end_ns += held_ns;
}

struct trace *workload_trace(const struct workload *workload, const struct source_setup *setup,
                             int64_t requests)
{
    struct trace *trace = weir_new(struct trace, 1);
    struct source source;

    source_start(&source, &(struct tenant){ .workload = *workload, .speed = 1 }, setup, 0);
    for (int64_t free_ns = 0; trace->accesses.count < max64(1, requests);) {
        struct arrival a = source_next(&source);
        struct access access = { max64(a.time_ns, free_ns), a.block * BLOCK_BYTES,
                                 (int32_t)a.blocks * BLOCK_BYTES,
                                 .serial = (int32_t)trace->accesses.count, .write = a.write };

        if (workload->closed_loop) {
            source_hold(&source, access.time_ns);
            free_ns = access.time_ns + access.bytes * SECOND_NS / setup->guaranteed_bytes_per_s;
        }
        *weir_push(&trace->accesses) = access;
    }
    trace_finish(trace);
    return trace;
}
