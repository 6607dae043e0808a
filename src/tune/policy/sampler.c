#include "tune/policy/sampler.h"

#include "common/units.h"
#include "tune/policy/dial.h"

#define REST_SECONDS 10.0
/* Every job starts from the original setting, so that one needs most samples. */
#define HOMEWARD_SHARE 0.3

static bool is_near(const struct setting *a, const struct setting *b)
{
    for (int knob = KNOB_PAGES; knob <= KNOB_IN_FLIGHT; knob++)
        if (a->of[knob] > 4 * b->of[knob] || b->of[knob] > 4 * a->of[knob])
            return false;
    return true;
}

static bool is_neighbour(const struct setting *a, const struct setting *b)
{
    return is_near(a, b) && (a->of[KNOB_PAGES] == b->of[KNOB_PAGES] ||
                             a->of[KNOB_IN_FLIGHT] == b->of[KNOB_IN_FLIGHT]);
}

/* DIAL jumps anywhere and Weir's policy takes one step, so half the draws are of each kind. */
static struct setting draw(const struct situation *s, bool careful, struct random_stream *random)
{
    bool one_step = careful || random_uniform(random) < 0.5;
    struct setting drawn = s->current;
    struct candidates list;
    int seen = 0;

    if (random_uniform(random) < HOMEWARD_SHARE && !setting_equal(&s->current, &s->original))
        return s->original;
    dial_list(s, &list);
    for (const struct candidate *c = list.at; c < list.at + list.count; c++)
        if ((!one_step || is_neighbour(&c->setting, &s->current)) &&
            (!careful || is_near(&c->setting, &s->original)) && random_below(random, ++seen) == 0)
            drawn = c->setting;
    /* Both policies let the cache grow with the RPCs, as Lustre itself does. */
    int64_t window_mb = setting_window_mb(&drawn, s->page_bytes);

    drawn.of[KNOB_DIRTY] = s->original.of[KNOB_DIRTY];
    if (window_mb > max64(drawn.of[KNOB_DIRTY], setting_window_mb(&s->original, s->page_bytes)))
        setting_move(&drawn, KNOB_DIRTY, window_mb, &s->bounds);
    return drawn;
}

void sampler_decide(struct sampler *sampler, const struct situation *s,
                    const struct sampler_floor *floor, struct random_stream *random,
                    struct decision *decision)
{
    if (s->kind != DEVICE_OSC || (sampler->resting_seconds -= s->now->seconds) > 0)
        return;
    bool measured = measurement_advance(&sampler->measurement, s->now);
    bool is_original = setting_equal(&s->current, &s->original);

    if (measured && is_original)
        sampler->original_rate = traffic_rate(&sampler->measurement.measured);
    double least = floor ? fmax(floor->rate, floor->share * sampler->original_rate) : 0;

    if (traffic_rate(s->now) < least && !is_original) {
        decide(decision, "floor", &s->original, "%.3g MB/s is below the floor of %.3g MB/s",
               traffic_rate(s->now) / 1e6, least / 1e6);
        *sampler = (struct sampler){ .resting_seconds = REST_SECONDS };
    } else if (measured && traffic_rate(s->now) < least) {
        sampler->measurement = (struct measurement){ 0 };
    } else if (measured && traffic_rpcs(s->now) > 0) {
        struct setting drawn = draw(s, floor, random);

        decide(decision, "sample", &drawn, "drawn at random");
        sampler->measurement = measurement_start(s, &drawn);
    }
}
