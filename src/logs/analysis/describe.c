/* The figures of each behaviour and of each of its runs. */
#include <math.h>

#include "common/hash.h"
#include "logs/analysis/model.h"
#include "logs/analysis/robust.h"
#include "logs/run.h"

#define SLOW_FACTOR 1.5
#define PLAINLY_SLOW_FACTOR 2.5
#define LEAST_DEVIATION 0.01

enum {
    FEWEST_JOBS_FOR_A_LEVEL = 5
};

struct row {
    const char *file, *app, *op, *user, *mount;
    int64_t cluster, runs, jobs, jobid, nprocs, bytes, start, end, last_fast, slow_runs;
    double perf, z, slowdown, mean_perf, cov, cov_low, cov_high, arrival_cov, seconds, lost_seconds;
    double mean_bytes, shared_files, unique_files, before, after;
    bool slow;
    struct member *members;
};

/* clang-format off */
#define COLUMN(field) TABLE_COLUMN(struct row, field)
#define KEY COLUMN(app), COLUMN(op), COLUMN(cluster)
#define PERIOD TABLE_TIME("start_time", struct row, start), TABLE_TIME("end_time", struct row, end)

static const struct column member_columns[] = {
    COLUMN(file), KEY, COLUMN(perf), COLUMN(z), COLUMN(slowdown), COLUMN(slow), COLUMN(runs),
    COLUMN(bytes), COLUMN(jobid), COLUMN(mount), PERIOD, { .name = "" },
};
static const struct column behaviour_columns[] = {
    KEY, COLUMN(user), COLUMN(mount), COLUMN(runs), COLUMN(jobs), COLUMN(nprocs),
    COLUMN(mean_bytes), COLUMN(shared_files), COLUMN(unique_files), COLUMN(perf), COLUMN(mean_perf),
    COLUMN(cov), COLUMN(cov_low), COLUMN(cov_high), PERIOD, COLUMN(arrival_cov), COLUMN(seconds),
    COLUMN(lost_seconds), COLUMN(slow_runs), { .name = "" },
};
static const struct column slowdown_columns[] = {
    KEY, TABLE_TIME("last_fast_time", struct row, last_fast), PERIOD, COLUMN(jobs), COLUMN(before),
    COLUMN(after), COLUMN(slowdown), COLUMN(lost_seconds), { .name = "" },
};
/* clang-format on */

struct describer {
    struct db *db;
    int64_t min_runs;
    struct appender *members, *behaviours, *slowdowns;
    sighting_list sightings;
};

struct describer *describer_create(struct db *db, int64_t min_runs)
{
    struct describer *d = weir_new(struct describer, 1);

    d->db = db;
    d->min_runs = min_runs;
    d->members = table_create(db, "members", member_columns);
    d->behaviours = table_create(db, "behaviours", behaviour_columns);
    d->slowdowns = table_create(db, "slowdowns", slowdown_columns);
    return d;
}

void describer_finish(struct describer *d)
{
    appender_close(d->members);
    appender_close(d->behaviours);
    appender_close(d->slowdowns);
    incidents_find(d->db, &d->sightings);
    free(d->sightings.at);
    free(d);
}

static int by_time(const void *a, const void *b)
{
    const struct member *x = a, *y = b;

    if (x->cluster != y->cluster)
        return weir_order(x->cluster, y->cluster);
    return x->launch->start != y->launch->start ? weir_order(x->launch->start, y->launch->start)
                                                : strcmp(x->launch->file, y->launch->file);
}

/* Notes each timed member's visit in it. */
static visit_list gather_visits(struct member *members, int64_t count)
{
    struct weir_index jobs = { 0 };
    visit_list visits = { 0 };

    for (struct member *m = members; m < members + count; m++) {
        if (isnan(m->perf))
            continue;
        m->visit = weir_index_add(&jobs, launch_job(m->launch));
        if (!visits.at || m->visit == visits.count)
            weir_push(&visits)->launch = m->launch;
        struct visit *visit = &visits.at[m->visit];

        visit->runs++;
        visit->end = m->launch->end > visit->end ? m->launch->end : visit->end;
        visit->sum += m->perf;
        visit->squares += m->perf * m->perf;
    }
    int64_t *ends = weir_new(int64_t, visits.count);
    double *logs = weir_new(double, count);

    for (int64_t i = 1; i < visits.count; i++)
        ends[i] = ends[i - 1] + visits.at[i - 1].runs;
    for (const struct member *m = members; m < members + count; m++)
        if (!isnan(m->perf))
            logs[ends[m->visit]++] = log(m->perf);
    for (int64_t i = 0; i < visits.count; i++)
        visits.at[i].log_perf =
            robust_median(logs + ends[i] - visits.at[i].runs, visits.at[i].runs);
    free(logs);
    free(ends);
    free(jobs.slots);
    return visits;
}

static void measure_arrivals(const struct member *members, int64_t count, struct row *row)
{
    double sum = 0, squares = 0;

    row->start = members[0].launch->start;
    for (const struct member *m = members; m < members + count; m++) {
        double gap = m == members ? 0 : (double)(m->launch->start - m[-1].launch->start);

        sum += gap;
        squares += gap * gap;
        row->end = m->launch->end > row->end ? m->launch->end : row->end;
        row->mean_bytes += (double)m->bytes;
        row->shared_files += m->shared_files < 0 ? NAN : (double)m->shared_files;
        row->unique_files += m->unique_files < 0 ? NAN : (double)m->unique_files;
    }
    row->mean_bytes /= (double)count;
    row->shared_files /= (double)count;
    row->unique_files /= (double)count;
    row->arrival_cov = count > 2 ? variation_cov((double)count - 1, sum, squares) : NAN;
}

static void score_members(struct row *row, int way, const visit_list *visits)
{
    struct member *members = row->members, *end = members + row->runs;
    double *logs = weir_new(double, row->runs), *residuals = weir_new(double, row->runs);
    int64_t timed = 0;

    for (struct member *m = members; m < end; m++)
        if (!isnan(m->perf))
            logs[timed++] = log(m->perf);
    struct robust_spread spread = robust_spread(logs, timed);

    timed = 0;
    for (struct member *m = members; m < end; m++) {
        if (isnan(m->perf))
            continue;
        m->z = (log(m->perf) - spread.median) / fmax(spread.deviation, LEAST_DEVIATION);
        m->level =
            visits->count >= FEWEST_JOBS_FOR_A_LEVEL ? visits->at[m->visit].level : spread.median;
        residuals[timed++] = log(m->perf) - m->level;
    }
    double deviation = fmax(robust_wary_deviation(residuals, timed), LEAST_DEVIATION);

    for (struct member *m = members; m < end; m++)
        m->launch->surprise[way] = (m->level - log(m->perf)) / deviation;
    row->perf = exp(spread.median);
    free(logs);
    free(residuals);
}

/* Speeds have heavy tails, so it takes much to convict a run; less if its other direction was slow
 * too, and more if that was not. */
static bool is_slow(const struct launch *launch, int way, double slowdown)
{
    double other = launch->surprise[!way];
    double needed = other >= 2.5 || slowdown >= PLAINLY_SLOW_FACTOR ? 3 : isnan(other) ? 5 : 6;

    return slowdown >= SLOW_FACTOR && launch->surprise[way] >= needed;
}

static void put_members(struct describer *d, struct row *behaviour, int way)
{
    for (const struct member *m = behaviour->members; m < behaviour->members + behaviour->runs;
         m++) {
        struct row row = *behaviour;
        double seconds = (double)m->bytes / m->perf;

        row.file = m->launch->file;
        row.mount = m->launch->mount;
        row.jobid = m->launch->jobid;
        row.start = m->launch->start;
        row.end = m->launch->end;
        row.bytes = m->bytes;
        row.perf = m->perf;
        row.z = m->z;
        row.slowdown = exp(m->level) / m->perf;
        row.slow = is_slow(m->launch, way, row.slowdown);
        table_append(d->members, member_columns, &row);
        behaviour->slow_runs += row.slow;
        behaviour->seconds += isnan(seconds) ? 0 : seconds;
        behaviour->lost_seconds += fmax(seconds - (double)m->bytes / behaviour->perf, 0);
    }
}

static void follow_levels(struct describer *d, visit_list *visits, const struct row *behaviour)
{
    slowdown_list slowdowns = { 0 };
    double deviation = levels_find(visits, &slowdowns);

    WEIR_EACH (s, &slowdowns) {
        struct row row = *behaviour;

        row.last_fast = s->last_fast;
        row.start = s->since;
        row.end = s->until;
        row.jobs = s->jobs;
        row.before = s->before;
        row.after = s->after;
        row.slowdown = s->before / s->after;
        row.lost_seconds = (double)s->jobs * (double)behaviour->runs / (double)behaviour->jobs *
                           behaviour->mean_bytes * (1 / s->after - 1 / s->before);
        table_append(d->slowdowns, slowdown_columns, &row);
    }
    WEIR_EACH (v, visits)
        *weir_push(&d->sightings) =
            (struct sighting){ v->launch, behaviour->app,        v->end, v->log_perf - v->level,
                               v->dip,    .deviation = deviation };
    free(slowdowns.at);
}

static struct row row_of(const char *app, int way, struct member *first, const struct member *end)
{
    struct row row = { .app = app,
                       .op = run_directions[way],
                       .cluster = first->cluster,
                       .user = first->launch->user,
                       .mount = first->launch->mount,
                       .nprocs = first->launch->nprocs,
                       .members = first };

    while (first + row.runs < end && first[row.runs].cluster == row.cluster)
        row.runs++;
    return row;
}

static void describe(struct describer *d, struct row *row, int way)
{
    visit_list visits = gather_visits(row->members, row->runs);

    row->jobs = visits.count;
    measure_arrivals(row->members, row->runs, row);
    struct variation variation = variation_of(&visits);

    row->mean_perf = variation.mean;
    row->cov = variation.cov;
    row->cov_low = variation.low;
    row->cov_high = variation.high;
    if (visits.count >= FEWEST_JOBS_FOR_A_LEVEL)
        follow_levels(d, &visits, row);
    score_members(row, way, &visits);
    free(visits.at);
}

/* Both directions are scored before any run is judged. */
void describer_add(struct describer *d, const char *app, member_list members[2])
{
    WEIR_ARRAY(struct row) behaviours = { 0 };

    for (int way = 0; way < 2; way++) {
        weir_sort(&members[way], by_time);
        for (int64_t first = 0; first < members[way].count;) {
            struct row row =
                row_of(app, way, members[way].at + first, members[way].at + members[way].count);

            first += row.runs;
            if (row.runs < d->min_runs) {
                put_members(d, &row, way);
                continue;
            }
            describe(d, &row, way);
            *weir_push(&behaviours) = row;
        }
    }
    WEIR_EACH (row, &behaviours) {
        put_members(d, row, row->op == run_directions[DARSHAN_WRITE]);
        table_append(d->behaviours, behaviour_columns, row);
    }
    free(behaviours.at);
}
