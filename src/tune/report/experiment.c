#include "tune/report/experiment.h"

#include <math.h>
#include <stdio.h>

#include "common/units.h"

#define LARGEST_RATIO 100.0

enum {
    MOST_ENTRIES = 8
};

struct open_pair {
    int series;
    int64_t number, length_ns;
    uint64_t daemon, job;            /* keys */
    struct work work[2][WORK_KINDS]; /* untuned and tuned */
    uint64_t entries[MOST_ENTRIES];  /* hashes of the latest */
    int64_t entry_count;
};

/* False if it was in the set already. */
static bool number_set_add(struct number_set *set, uint64_t owner, int64_t number)
{
    int64_t index = weir_index_add(&set->index, weir_mix(owner + number / 64));
    uint64_t *word = index == set->words.count ? weir_push(&set->words) : &set->words.at[index];
    uint64_t before = *word;

    *word |= UINT64_C(1) << number % 64;
    return *word != before;
}

static void number_set_release(struct number_set *set)
{
    free(set->index.slots);
    free(set->words.at);
}

/* A period in which nothing finished must count, but must not outweigh all others. */
static double log_ratio(int64_t a, double a_divisor, int64_t b, double b_divisor)
{
    double ratio = (double)a / a_divisor / ((double)b / b_divisor);

    return a > 0 || b > 0 ? log(fmin(fmax(ratio, 1 / LARGEST_RATIO), LARGEST_RATIO)) : 0;
}

static struct pair *find_pair(struct experiment *e, const struct open_pair *open)
{
    uint64_t key = weir_mix(weir_mix(weir_mix(open->series) + open->length_ns) + open->number);
    int64_t index = weir_index_add(&e->pair_index, key);

    if (index == e->pairs.count)
        *weir_push(&e->pairs) =
            (struct pair){ open->series, .start_seconds = 2 * (double)open->number *
                                                          (double)open->length_ns / SECOND_NS };
    return &e->pairs.at[index];
}

static bool has_both_periods(const struct open_pair *open, int kind)
{
    return open->work[0][kind].seconds != 0 && open->work[1][kind].seconds != 0;
}

static bool is_comparable(const struct open_pair *open)
{
    for (int kind = 0; kind < WORK_KINDS; kind++)
        if (has_both_periods(open, kind))
            return true;
    return false;
}

/* The weight is the inverse of the variance, were all seconds alike. */
static void close_pair(struct experiment *e, const struct open_pair *open)
{
    /* Logs that were gathered on different days overlap. */
    if (!is_comparable(open) || !number_set_add(&e->counted_pairs, open->daemon, open->number))
        return;
    for (int kind = 0; kind < WORK_KINDS; kind++) {
        const struct work *off = &open->work[0][kind], *on = &open->work[1][kind];

        if (!has_both_periods(open, kind))
            continue;
        struct contrast *sum = &find_pair(e, open)->of[kind];
        double weight = on->seconds * off->seconds / (on->seconds + off->seconds);

        sum->weight += weight;
        sum->seconds += on->seconds + off->seconds;
        sum->log_rate += weight * log_ratio(on->amount, on->seconds, off->amount, off->seconds);
        if (on->rpcs > 0 && off->rpcs > 0)
            sum->log_latency +=
                weight * log_ratio(on->rpc_us, (double)on->rpcs, off->rpc_us, (double)off->rpcs);
    }
}

/* Only a damaged log repeats a period until its sums overflow. */
static bool work_has_room(const struct work *sum)
{
    return max64(sum->amount, max64(sum->rpcs, sum->rpc_us)) < INT64_MAX / 2;
}

/* A reload splits a period into entries that differ. Equal ones come from logs that overlap. */
static bool note_entry(struct open_pair *open, const struct period *period)
{
    uint64_t hash = weir_mix(period->number);

    for (const struct work *work = period->work; work < period->work + WORK_KINDS; work++)
        hash = weir_mix(weir_mix(hash + work->amount) + llround(work->seconds * 1e6));
    for (int i = 0; i < min64(open->entry_count, MOST_ENTRIES); i++)
        if (open->entries[i] == hash)
            return false;
    open->entries[open->entry_count++ % MOST_ENTRIES] = hash;
    return true;
}

void experiment_add(struct experiment *e, const struct period_source *source,
                    const struct period *period)
{
    uint64_t series_key = weir_hash_text(source->dry_run, source->filesystem);
    uint64_t client_key = weir_hash_text(series_key, source->host);
    int series = (int)weir_index_add(&e->series_index, series_key);
    uint64_t daemon_key = weir_mix(client_key + source->pid);
    int64_t index = weir_index_add(&e->open_index, daemon_key);
    const struct open_pair fresh = { series, period->number / 2, period->length_ns,
                                     weir_mix(daemon_key + period->length_ns),
                                     .job = weir_hash_text(0, source->job) };

    if (series == e->series.count) {
        struct series *added = weir_push(&e->series);

        snprintf(added->name.text, sizeof(added->name.text), "%s", source->filesystem);
        added->dry_run = source->dry_run;
    }
    if (number_set_add(&e->seen_periods, fresh.daemon, period->number)) {
        e->series.at[series].periods++;
        e->periods++;
    }
    e->series.at[series].clients += weir_index_find(&e->client_index, client_key) < 0;
    weir_index_add(&e->client_index, client_key);
    struct open_pair *open = index == e->open.count ? weir_push(&e->open) : &e->open.at[index];

    if (open->number != fresh.number || open->length_ns != fresh.length_ns ||
        open->job != fresh.job) {
        close_pair(e, open);
        *open = fresh;
    }
    if (!note_entry(open, period))
        return;
    for (int kind = 0; kind < WORK_KINDS; kind++)
        if (work_has_room(&open->work[period->tuned][kind]))
            work_add(&open->work[period->tuned][kind], &period->work[kind]);
}

void experiment_finish(struct experiment *e)
{
    WEIR_EACH (open, &e->open) {
        close_pair(e, open);
        *open = (struct open_pair){ 0 };
    }
}

void experiment_release(struct experiment *e)
{
    free(e->series.at);
    free(e->pairs.at);
    free(e->open.at);
    free(e->series_index.slots);
    free(e->pair_index.slots);
    free(e->open_index.slots);
    free(e->client_index.slots);
    number_set_release(&e->seen_periods);
    number_set_release(&e->counted_pairs);
}
