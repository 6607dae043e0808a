/* Changes of level by binary segmentation: split where the cumulative sum strays furthest, if that
 * is beyond chance, and go on in both parts. Each job stands at its day's median, so that night and
 * day are no levels, and is clipped, so that single runs cannot split. Parts that are too brief or
 * too alike are then joined, and the borders moved to the very job. */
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
    DAY = 86400,
    LASTING_SECONDS = 3 * DAY,
    LASTING_SO_FAR_SECONDS = DAY
};

struct segment {
    int64_t first, end;
    double level;
};

struct series {
    struct visit *visits;
    double *daily, *scratch, deviation;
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

static void take_daily_medians(struct series *s, int64_t count)
{
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               s->visits[end].launch->start / DAY == s->visits[first].launch->start / DAY)
            end++;
        double median = median_of(s, first, end);

        for (int64_t i = first; i < end; i++)
            s->daily[i] = median;
    }
}

static void split(struct series *s, int64_t first, int64_t end, int depth)
{
    double median = median_of(s, first, end), limit = CLIP_DEVIATIONS * s->deviation;
    double count = (double)(end - first), total = 0, sum = 0,
           best = SPLIT_DEVIATIONS * s->deviation;
    int64_t at = -1;

    for (int64_t i = first; i < end; i++)
        total += s->scratch[i] = fmax(-limit, fmin(limit, s->daily[i] - median));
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

/* The segment that is most like the next, among pairs that are no two levels; or NULL. */
static struct segment *first_to_join(const struct series *s, int64_t count)
{
    struct segment *best = NULL;

    for (struct segment *a = s->segments.at; a + 1 < s->segments.at + s->segments.count; a++) {
        double step = fabs(a[1].level - a->level);

        if ((step < log(SLOWDOWN_FACTOR) / 2 || !lasts(s, a, count) || !lasts(s, a + 1, count)) &&
            (!best || step < fabs(best[1].level - best->level)))
            best = a;
    }
    return best;
}

static void join(struct series *s, int64_t count)
{
    for (struct segment *a; (a = first_to_join(s, count));) {
        double own = (double)(a->end - a->first), other = (double)(a[1].end - a[1].first);

        /* Near enough to the median, which would take a pass over all jobs for each join. */
        a->level = own > 2 * other   ? a->level
                   : other > 2 * own ? a[1].level
                                     : (a->level + a[1].level) / 2;
        a->end = a[1].end;
        memmove(a + 1, a + 2, (s->segments.at + --s->segments.count - (a + 1)) * sizeof(*a));
    }
    WEIR_EACH (segment, &s->segments)
        segment->level = median_of(s, segment->first, segment->end);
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
    s.daily = weir_new(double, visits->count);
    take_daily_medians(&s, visits->count);
    split(&s, 0, visits->count, 0);
    join(&s, visits->count);
    for (int64_t i = 1; i < s.segments.count; i++)
        place_border(&s, &s.segments.at[i - 1], &s.segments.at[i]);
    join(&s, visits->count);
    note_slowdowns(&s, slowdowns);
    WEIR_EACH (segment, &s.segments)
        for (int64_t i = segment->first; i < segment->end; i++) {
            visits->at[i].level = segment->level;
            s.scratch[i] = visits->at[i].log_perf - segment->level;
        }
    double deviation = robust_wary_deviation(s.scratch, visits->count);

    free(s.daily);
    free(s.scratch);
    free(s.segments.at);
    return deviation;
}
