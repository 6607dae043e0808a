/* Each job on a file system scores the log of the odds that it ran 1.3 times slower than usual,
 * within a cap, so that no single job decides. An incident is a stretch of time whose scores add up
 * to more than chance allows, and do so without its slowest application too.
 *
 * One that lasts for days lowers the behaviours' levels, so a first search puts such dips back.
 *
 * A slow target can hurt too few jobs for that. So jobs that name the same one close together in
 * time, from several applications, are an incident as well.
 */
#include <math.h>

#include "common/hash.h"
#include "logs/analysis/model.h"
#include "logs/analysis/robust.h"

#define SMALLEST_FACTOR 1.3
#define SMALLEST_REPORTED 1.2
#define LEAST_DEVIATION 0.08
#define SCORE_CAP 2.5
#define SCORE_NEEDED 12.0
#define SCORE_NEEDED_OF_THE_REST 6.0

enum {
    LONGEST_GAP_SECONDS = 6 * 3600,
    FEWEST_JOBS = 5,
    FEWEST_TARGET_JOBS = 3
};

struct incident {
    const char *mount;
    int64_t start, end, target, apps, jobs;
    double slowdown;
};

#define COLUMN(field) TABLE_COLUMN(struct incident, field)

static const struct column columns[] = {
    TABLE_TIME("start_time", struct incident, start),
    TABLE_TIME("end_time", struct incident, end),
    COLUMN(mount),
    COLUMN(target),
    COLUMN(apps),
    COLUMN(jobs),
    COLUMN(slowdown),
    { .name = "" },
};

struct victim {
    const char *mount, *app;
    int64_t start, jobs;
    double slowdown, score;
};

static const struct column victim_columns[] = {
    TABLE_TIME("start_time", struct victim, start),
    TABLE_COLUMN(struct victim, mount),
    TABLE_COLUMN(struct victim, app),
    TABLE_COLUMN(struct victim, jobs),
    TABLE_COLUMN(struct victim, slowdown),
    { .name = "" },
};

struct tables {
    struct appender *incidents, *victims;
};

static double score_of(const struct sighting *s)
{
    double deviation = fmax(s->deviation, LEAST_DEVIATION), shift = log(SMALLEST_FACTOR);
    double score = shift * (-s->residual - shift / 2) / (deviation * deviation);

    return fmax(-SCORE_CAP, fmin(SCORE_CAP, score));
}

static int by_mount_and_time(const void *a, const void *b)
{
    const struct sighting *x = a, *y = b;

    if (x->launch->mount != y->launch->mount)
        return strcmp(x->launch->mount, y->launch->mount);
    if (x->launch->start != y->launch->start)
        return weir_order(x->launch->start, y->launch->start);
    return x->launch != y->launch ? weir_order(x->launch, y->launch)
                                  : weir_order(x->residual, y->residual);
}

/* A job's reads and writes are one observation. */
static void merge_directions(sighting_list *sightings)
{
    int64_t kept = 0;

    WEIR_EACH (s, sightings)
        if (kept > 0 && sightings->at[kept - 1].launch == s->launch) {
            struct sighting *first = &sightings->at[kept - 1];

            first->residual = (first->residual + s->residual) / 2;
            first->dip = (first->dip + s->dip) / 2;
            first->deviation = (first->deviation + s->deviation) / 2;
        } else {
            sightings->at[kept++] = *s;
        }
    sightings->count = kept;
}

/* The target that most of those jobs name which name any, if several do. */
static int64_t common_target(const struct sighting *first, int64_t count)
{
    int64_t target = -1, lead = 0, votes = 0, cast = 0;

    for (const struct sighting *s = first; s < first + count; s++)
        if (s->launch->target >= 0) {
            target = lead == 0 ? s->launch->target : target;
            lead += s->launch->target == target ? 1 : -1;
            cast++;
        }
    for (const struct sighting *s = first; s < first + count; s++)
        votes += target >= 0 && s->launch->target == target;
    return votes >= 2 && 2 * votes > cast ? target : -1;
}

/* `rest` becomes the score without the application that has the most. */
static struct incident describe(const struct sighting *first, int64_t count, double *rest)
{
    struct incident incident = { first->launch->mount, first->launch->start, first->end,
                                 .target = common_target(first, count) };
    double *scores = weir_new(double, count), *residuals = weir_new(double, count), most = 0;
    struct weir_index apps = { 0 }, jobs = { 0 };

    *rest = 0;
    for (int64_t i = 0; i < count; i++) {
        scores[weir_index_add(&apps, (uintptr_t)first[i].app)] += score_of(&first[i]);
        *rest += score_of(&first[i]);
        residuals[i] = first[i].residual;
        weir_index_add(&jobs, launch_job(first[i].launch));
    }
    for (int64_t app = 0; app < apps.count; app++) {
        incident.apps += scores[app] > 0;
        most = fmax(most, scores[app]);
    }
    *rest -= most;
    incident.end = first[count - 1].end;
    incident.slowdown = exp(-robust_median(residuals, count));
    incident.jobs = jobs.count;
    free(jobs.slots);
    free(apps.slots);
    free(scores);
    free(residuals);
    return incident;
}

/* Its victims are the applications that it counts as slow. */
static void record(const struct tables *tables, const struct incident *incident,
                   const struct sighting *first, int64_t count)
{
    struct victim *victims = weir_new(struct victim, count);
    struct weir_index apps = { 0 };

    table_append(tables->incidents, columns, incident);
    for (const struct sighting *s = first; s < first + count; s++) {
        struct victim *v = &victims[weir_index_add(&apps, (uintptr_t)s->app)];

        *v = (struct victim){ incident->mount,           s->app,
                              incident->start,           v->jobs + 1,
                              v->slowdown - s->residual, v->score + score_of(s) };
    }
    for (struct victim *v = victims; v < victims + apps.count; v++) {
        v->slowdown = exp(v->slowdown / (double)v->jobs);
        if (v->score > 0)
            table_append(tables->victims, victim_columns, v);
    }
    free(apps.slots);
    free(victims);
}

static bool is_apart(const struct sighting *earlier, const struct sighting *later)
{
    return later->launch->mount != earlier->launch->mount ||
           later->launch->start - earlier->end > LONGEST_GAP_SECONDS;
}

static void find_slow_periods(const struct tables *tables, sighting_list *sightings)
{
    struct sighting *all = sightings->at;
    double needed = SCORE_NEEDED + fmax(0, log((double)sightings->count / 10000)), rest;

    for (int64_t first = 0, peak; first < sightings->count; first = peak + 1) {
        double sum = 0, best = 0;

        peak = first;
        for (int64_t i = first; i < sightings->count && !all[i].explained &&
                                (i == first || !is_apart(&all[i - 1], &all[i]));
             i++) {
            if ((sum += score_of(&all[i])) > best) {
                best = sum;
                peak = i;
            }
            if (sum <= 0 || sum < best - 2 * needed)
                break;
        }
        if (best < needed)
            continue;
        struct incident incident = describe(all + first, peak + 1 - first, &rest);

        if (rest < SCORE_NEEDED_OF_THE_REST || incident.jobs < FEWEST_JOBS ||
            incident.slowdown < SMALLEST_REPORTED)
            continue;
        record(tables, &incident, all + first, peak + 1 - first);
        for (int64_t i = first; i <= peak; i++)
            all[i].explained = true;
    }
}

static int by_target_and_time(const void *a, const void *b)
{
    const struct sighting *x = a, *y = b;

    return x->launch->target != y->launch->target ? weir_order(x->launch->target, y->launch->target)
                                                  : by_mount_and_time(a, b);
}

static void find_slow_targets(const struct tables *tables, sighting_list *sightings)
{
    struct sighting *all = sightings->at;
    int64_t count = 0;
    double rest;

    WEIR_EACH (s, sightings)
        if (s->launch->target >= 0 && !s->explained)
            all[count++] = *s;
    sightings->count = count;
    weir_sort(sightings, by_target_and_time);
    for (int64_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && all[end].launch->target == all[first].launch->target &&
                              !is_apart(&all[end - 1], &all[end]);)
            end++;
        struct incident incident = describe(all + first, end - first, &rest);

        if (incident.jobs >= FEWEST_TARGET_JOBS && incident.apps >= 2)
            record(tables, &incident, all + first, end - first);
    }
}

void incidents_find(struct db *db, sighting_list *sightings)
{
    const struct tables tables = { table_create(db, "incidents", columns),
                                   table_create(db, "victims", victim_columns) };

    weir_sort(sightings, by_mount_and_time);
    merge_directions(sightings);
    for (int sign = -1; sign <= 1; sign += 2) {
        WEIR_EACH (s, sightings)
            s->residual += sign * s->dip;
        find_slow_periods(&tables, sightings);
    }
    find_slow_targets(&tables, sightings);
    appender_close(tables.incidents);
    appender_close(tables.victims);
}
