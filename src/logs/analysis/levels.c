/* Changes of level by binary segmentation: split where the cumulative sum strays furthest, if that
 * is beyond chance, and go on in both parts. Values are clipped, so single runs cannot split.
 * A part that is too brief to be a level, such as an incident, is no level of its own. */
#include <math.h>

#include "logs/analysis/model.h"
#include "logs/analysis/robust.h"

#define CLIP_DEVIATIONS 2.0
#define SPLIT_DEVIATIONS 4.2
#define SLOWDOWN_FACTOR 1.2
#define LEAST_DEVIATION 0.01

enum {
    FEWEST_JOBS = 6,
    DEEPEST = 40,
    LASTING_SECONDS = 3 * 86400,
    LASTING_SO_FAR_SECONDS = 86400
};

struct segment {
    int64_t first, end;
    double level;
};

struct series {
    struct visit *visits;
    double *scratch, deviation;
    WEIR_ARRAY(struct segment) segments;
};

static double median_of(const struct series *s, int64_t first, int64_t end)
{
    for (int64_t i = first; i < end; i++)
        s->scratch[i - first] = s->visits[i].log_perf;
    return robust_median(s->scratch, end - first);
}

/* From the steps between neighbours, which a change of level hardly touches. */
static double noise_of(const struct series *s, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        s->scratch[i - 1] = fabs(s->visits[i].log_perf - s->visits[i - 1].log_perf);
    return fmax(1.4826 / M_SQRT2 * robust_median(s->scratch, count - 1), LEAST_DEVIATION);
}

static void split(struct series *s, int64_t first, int64_t end, int depth)
{
    double median = median_of(s, first, end), limit = CLIP_DEVIATIONS * s->deviation;
    double count = (double)(end - first), total = 0, sum = 0,
           best = SPLIT_DEVIATIONS * s->deviation;
    int64_t at = -1;

    for (int64_t i = first; i < end; i++)
        total += s->scratch[i] = fmax(-limit, fmin(limit, s->visits[i].log_perf - median));
    for (int64_t i = first + 1; i <= end - FEWEST_JOBS && depth < DEEPEST; i++) {
        double left = (double)(i - first);
        double score = fabs((sum += s->scratch[i - 1]) - total * left / count) /
                       sqrt(left * (count - left) / count);

        if (left >= FEWEST_JOBS && score > best) {
            best = score;
            at = i;
        }
    }
    if (at < 0) {
        *weir_push(&s->segments) = (struct segment){ first, end, median };
        return;
    }
    split(s, first, at, depth + 1);
    split(s, at, end, depth + 1);
}

static int64_t span_of(const struct series *s, int64_t first, int64_t end)
{
    return s->visits[end - 1].launch->start - s->visits[first].launch->start;
}

static bool lasts(const struct series *s, const struct segment *segment, int64_t count)
{
    return span_of(s, segment->first, segment->end) >=
           (segment->end == count ? LASTING_SO_FAR_SECONDS : LASTING_SECONDS);
}

/* Joins brief segments to the one before, and neighbours whose levels hardly differ. */
static void join(struct series *s, int64_t count, bool by_length)
{
    int64_t kept = 0;

    WEIR_EACH (segment, &s->segments) {
        struct segment *last = &s->segments.at[kept > 0 ? kept - 1 : 0];

        if (kept > 0 && (fabs(segment->level - last->level) < log(SLOWDOWN_FACTOR) / 2 ||
                         (by_length && !(lasts(s, segment, count) && lasts(s, last, count))))) {
            last->end = segment->end;
            last->level = median_of(s, last->first, last->end);
        } else {
            s->segments.at[kept++] = *segment;
        }
    }
    s->segments.count = kept;
}

/* Moves the border between two levels to where the runs fit them best. An incident fits neither, so
 * it does not draw the border to itself. */
static void place_border(struct series *s, struct segment *before, struct segment *after)
{
    double limit = fmax(CLIP_DEVIATIONS * s->deviation, fabs(before->level - after->level) / 2);
    double gain = 0, best = -INFINITY;

    for (int64_t i = before->first + 1; i < after->end; i++) {
        double value = s->visits[i - 1].log_perf;

        gain += pow(fmin(fabs(value - after->level), limit), 2) -
                pow(fmin(fabs(value - before->level), limit), 2);
        if (gain > best && i - before->first >= FEWEST_JOBS / 2 &&
            after->end - i >= FEWEST_JOBS / 2) {
            best = gain;
            before->end = after->first = i;
        }
    }
    before->level = median_of(s, before->first, before->end);
    after->level = median_of(s, after->first, after->end);
}

static void note_slowdowns(const struct series *s, slowdown_list *slowdowns)
{
    const struct segment *end = s->segments.at + s->segments.count;

    for (const struct segment *slow = s->segments.at + 1; slow < end; slow++) {
        const struct segment *next = slow + 1;
        double limit = slow[-1].level - log(SLOWDOWN_FACTOR);

        if (slow->level > limit)
            continue;
        while (next < end && next->level <= limit)
            next++;
        bool passing = next < end || span_of(s, slow->first, end[-1].end) < LASTING_SECONDS;

        for (const struct segment *low = slow; low < next && passing; low++)
            for (struct visit *v = s->visits + low->first; v < s->visits + low->end; v++)
                v->dip = fmax(v->dip, slow[-1].level - low->level);
        *weir_push(slowdowns) = (struct slowdown){
            s->visits[slow->first - 1].launch->start,
            s->visits[slow->first].launch->start,
            next < end ? s->visits[next->first].launch->start : -1,
            next[-1].end - slow->first,
            exp(slow[-1].level),
            exp(slow->level),
        };
    }
}

double levels_find(visit_list *visits, slowdown_list *slowdowns)
{
    struct series s = { .visits = visits->at, .scratch = weir_new(double, visits->count) };

    s.deviation = noise_of(&s, visits->count);
    split(&s, 0, visits->count, 0);
    join(&s, visits->count, false);
    join(&s, visits->count, true);
    join(&s, visits->count, false);
    for (int64_t i = 1; i < s.segments.count; i++)
        place_border(&s, &s.segments.at[i - 1], &s.segments.at[i]);
    join(&s, visits->count, false);
    note_slowdowns(&s, slowdowns);
    WEIR_EACH (segment, &s.segments)
        for (int64_t i = segment->first; i < segment->end; i++) {
            visits->at[i].level = segment->level;
            s.scratch[i] = visits->at[i].log_perf - segment->level;
        }
    double deviation = robust_wary_deviation(s.scratch, visits->count);

    free(s.scratch);
    free(s.segments.at);
    return deviation;
}
