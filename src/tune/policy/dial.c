#include "tune/policy/dial.h"

#include "common/units.h"

static int list_values(const struct situation *s, enum node_file knob, int64_t values[16])
{
    int64_t low = s->bounds.low.of[knob], high = s->bounds.high.of[knob];
    int count = 0;

    values[count++] = low > high ? s->current.of[knob] : low;
    for (int64_t power = 2; power / 2 < high && low < high; power *= 2)
        if (power > low)
            values[count++] = min64(power, high);
    return count;
}

void dial_list(const struct situation *s, struct candidates *candidates)
{
    int64_t pages[16], in_flight[16];
    int page_count = list_values(s, KNOB_PAGES, pages);
    int flight_count = list_values(s, KNOB_IN_FLIGHT, in_flight);

    candidates->count = page_count * flight_count;
    for (int i = 0; i < candidates->count; i++) {
        struct setting *setting = &candidates->at[i].setting;

        *setting = s->current;
        setting->of[KNOB_PAGES] = pages[i / flight_count];
        setting->of[KNOB_IN_FLIGHT] = in_flight[i % flight_count];
    }
}

void dial_predict(const struct situation *s, struct candidates *candidates)
{
    struct features features = features_of(s->now, s->previous);

    for (struct candidate *c = candidates->at; c < candidates->at + candidates->count; c++) {
        features_set_candidate(&features, c->setting.of[KNOB_PAGES] * s->page_bytes,
                               c->setting.of[KNOB_IN_FLIGHT]);
        c->probability =
            setting_equal(&c->setting, &s->current) ? 0 : model_probability(s->model, &features);
    }
}

/* From 0 to 1 over the candidates that are kept. */
static double scaled(const struct candidates *all, const struct candidate *one, enum node_file knob)
{
    int64_t low = INT64_MAX, high = 0;

    for (const struct candidate *c = all->at; c < all->at + all->count; c++)
        if (c->probability > MODEL_THRESHOLD) {
            low = min64(low, c->setting.of[knob]);
            high = max64(high, c->setting.of[knob]);
        }
    return high > low ? (double)(one->setting.of[knob] - low) / (double)(high - low) : 0;
}

/* A larger setting wins over a merely safer one, since the probability does not say how large the
 * gain is. Readers wait for each RPC, so for them more in flight counts in full. */
const struct candidate *dial_choose(const struct candidates *candidates, enum way way)
{
    const struct candidate *best = NULL;
    double best_score = 0;

    for (const struct candidate *c = candidates->at; c < candidates->at + candidates->count; c++) {
        if (c->probability <= MODEL_THRESHOLD)
            continue;
        double size = scaled(candidates, c, KNOB_PAGES);
        double flight = scaled(candidates, c, KNOB_IN_FLIGHT);
        double score = way == WAY_WRITE ? c->probability * (1 + 0.5 * (size + flight))
                                        : c->probability * (1 + 0.5 * size) + flight;

        if (score > best_score) {
            best_score = score;
            best = c;
        }
    }
    return best;
}

void dial_decide(const struct situation *s, struct decision *decision)
{
    struct candidates candidates;

    if (s->kind != DEVICE_OSC || traffic_rpcs(s->now) == 0)
        return;
    dial_list(s, &candidates);
    dial_predict(s, &candidates);
    const struct candidate *best = dial_choose(&candidates, traffic_way(s->now));

    if (!best)
        return;
    struct setting setting = best->setting;
    int64_t most_dirty_mb = max64(s->bounds.high.of[KNOB_DIRTY], s->current.of[KNOB_DIRTY]);
    int64_t window_mb = setting_window_mb(&setting, s->page_bytes);

    /* DIAL has two knobs. Lustre may move the third, as far as its bounds allow. */
    if (s->bounds.high.of[KNOB_DIRTY] > 0)
        setting.of[KNOB_DIRTY] = window_mb > most_dirty_mb ? most_dirty_mb : UNKNOWN;
    decide(decision, "set", &setting, "the model gives a gain a probability of %.2f",
           best->probability);
}
