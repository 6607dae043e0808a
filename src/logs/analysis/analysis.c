/* One pass over the runs gathers each application's members and findings; then each is clustered.
 */
#include "logs/analysis/analysis.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "common/hash.h"
#include "logs/analysis/model.h"
#include "logs/analysis/tally.h"

/* Runs within this ratio of an anchor, in every feature, behave alike. */
#define TOLERANCE 1.05
/* LION sees a timer with six decimals. */
#define LION_LEAST_SECONDS 0.5e-6

enum {
    WEIR_MIN_RUNS = 10,
    LION_MIN_RUNS = 40
};

struct direction {
    struct weir_index distinct;
    WEIR_ARRAY(struct point) points;
    anchor_list anchors;
};

struct application {
    char *name;
    struct direction ways[2];
    member_list members[2];
};

struct analysis {
    enum analysis_method method;
    struct weir_index app_index, text_index;
    WEIR_ARRAY(struct application) apps;
    WEIR_ARRAY(char *) texts;
    struct tally *tally;
    struct launch *launches;
    int64_t launch_count;
};

struct anchor_row {
    const char *app, *op;
    struct anchor anchor;
};

static void list_anchor_columns(struct column columns[FEATURES + 5])
{
    columns[0] = (struct column)TABLE_COLUMN(struct anchor_row, app);
    columns[1] = (struct column)TABLE_COLUMN(struct anchor_row, op);
    columns[2] =
        (struct column){ "cluster", COLUMN_NUMBER, offsetof(struct anchor_row, anchor.cluster) };
    columns[3] =
        (struct column){ "runs", COLUMN_NUMBER, offsetof(struct anchor_row, anchor.weight) };
    for (int f = 0; f < FEATURES; f++) {
        columns[4 + f] =
            (struct column){ "", COLUMN_REAL,
                             offsetof(struct anchor_row, anchor.at) + f * sizeof(double) };
        snprintf(columns[4 + f].name, sizeof(columns->name), "feature_%d", f);
    }
    columns[4 + FEATURES] = (struct column){ .name = "" };
}

static const char *intern(struct analysis *a, const char *text)
{
    int64_t at = weir_index_add(&a->text_index, weir_hash_text(0, text));

    if (at == a->texts.count)
        *weir_push(&a->texts) = weir_copy(text);
    return a->texts.at[at];
}

static struct application *application_called(struct analysis *a, const char *name)
{
    int64_t at = weir_index_add(&a->app_index, weir_hash_text(0, name));

    if (at == a->apps.count)
        weir_push(&a->apps)->name = weir_copy(name);
    return &a->apps.at[at];
}

/* The floor keeps differences among small numbers from counting as large ratios. */
static double in_tolerances(int64_t value, double floor)
{
    return value < 0 ? -100 : log((double)value + floor) / log(TOLERANCE);
}

static void place_by_tolerance(const struct run *run, const struct run_side *side, double *at)
{
    *at++ = in_tolerances(side->bytes, 4096);
    for (int bin = 0; bin < DARSHAN_BINS; bin++)
        *at++ = in_tolerances(side->bins[bin], 20 + 0.1 * (double)side->calls);
    *at++ = in_tolerances(side->shared_files, 0.5);
    *at++ = in_tolerances(side->unique_files, 0.5);
    *at++ = in_tolerances(run->nprocs, 0);
    *at = 10 * (run->posix_partial + 2 * run->mean_times);
}

static void add_member(struct analysis *a, struct application *app, const struct run *run,
                       int direction)
{
    struct direction *way = &app->ways[direction];
    const struct run_side *side = &run->sides[direction];
    struct member member = { &a->launches[a->launch_count - 1],
                             .bytes = side->bytes,
                             .z = NAN,
                             .shared_files = side->shared_files,
                             .unique_files = side->unique_files,
                             .level = NAN };
    struct point point = { .weight = 0 };
    uint64_t hash = 0;

    if (a->method == METHOD_LION) {
        point.at[0] = (double)(member.bytes = side->posix_bytes);
        for (int bin = 0; bin < DARSHAN_BINS; bin++)
            point.at[1 + bin] = (double)side->posix_bins[bin];
        member.perf = (double)member.bytes / side->posix_summed_seconds;
    } else {
        place_by_tolerance(run, side, point.at);
        member.perf = (double)side->bytes / side->seconds;
    }
    member.perf = !run->bad_timers && isfinite(member.perf) && member.perf > 0 ? member.perf : NAN;
    for (int f = 0; f < FEATURES; f++)
        hash = weir_mix(hash + (union darshan_value){ .real = point.at[f] }.number);
    if ((member.point = weir_index_add(&way->distinct, hash)) == way->points.count)
        *weir_push(&way->points) = point;
    way->points.at[member.point].weight++;
    *weir_push(&app->members[direction]) = member;
}

static void add_run(struct analysis *a, const struct run *run)
{
    bool lion = a->method == METHOD_LION;
    struct application *app = application_called(a, lion ? run->lion_app : run->app);

    a->launches[a->launch_count++] = (struct launch){
        weir_copy(run->file),
        intern(a, run->user),
        intern(a, run->mount ? run->mount : "unknown"),
        run->jobid,
        run->nprocs,
        run->start,
        run->end < 0 ? run->start : run->end,
        run->target,
        { NAN, NAN },
    };
    if (lion &&
        (run->posix_partial || !(fabs(run->sides[0].posix_summed_seconds) >= LION_LEAST_SECONDS) ||
         !(fabs(run->sides[1].posix_summed_seconds) >= LION_LEAST_SECONDS)))
        return;
    for (int way = 0; way < 2; way++)
        if (lion || run->sides[way].bytes > 0)
            add_member(a, app, run, way);
}

static void read_runs(struct analysis *a, struct db *db)
{
    double count = db_value(db, "SELECT count(*) FROM population");
    int64_t room = count > 0 ? (int64_t)count : 0;
    struct run run;

    a->launches = weir_new(struct launch, room);
    for (struct rows *rows = table_scan(db, "population", run_columns(), ""); rows_next(rows);) {
        table_read(rows, run_columns(), &run);
        if (run_counts(&run) && a->launch_count < room)
            add_run(a, &run);
        if (run_counts(&run) || strcmp(run.status, STATUS_NO_IO) == 0)
            tally_add(a->tally, a->method == METHOD_LION ? run.lion_app : run.app, &run);
    }
}

static int by_place(const void *a, const void *b)
{
    const struct point *x = a, *y = b;
    int f = 0;

    while (f < FEATURES - 1 && x->at[f] == y->at[f])
        f++;
    return weir_order(x->at[f], y->at[f]);
}

/* Sorting the points makes the result independent of the order in which logs were read. */
static void cluster(struct direction *way, member_list *members, enum analysis_method method)
{
    int64_t count = way->points.count, *moved_to = weir_new(int64_t, count);

    for (int64_t i = 0; i < count; i++)
        way->points.at[i].cluster = i;
    weir_sort(&way->points, by_place);
    for (int64_t i = 0; i < count; i++) {
        moved_to[way->points.at[i].cluster] = i;
        way->points.at[i].cluster = 0;
    }
    if (method == METHOD_LION)
        cluster_by_ward(way->points.at, count);
    else
        cluster_by_tolerance(way->points.at, count, &way->anchors);
    WEIR_EACH (member, members)
        member->cluster = way->points.at[moved_to[member->point]].cluster;
    free(moved_to);
}

static void describe_all(struct db *db, struct analysis *a, int64_t min_runs,
                         const struct column *anchor_columns)
{
    struct describer *describer = describer_create(db, min_runs);
    struct appender *anchors = table_create(db, "anchors", anchor_columns);

    WEIR_EACH (app, &a->apps) {
        for (int i = 0; i < 2; i++) {
            struct direction *way = &app->ways[i];

            if (app->members[i].count > 0)
                cluster(way, &app->members[i], a->method);
            WEIR_EACH (anchor, &way->anchors)
                table_append(anchors, anchor_columns,
                             &(struct anchor_row){ app->name, run_directions[i], *anchor });
            free(way->distinct.slots);
            free(way->points.at);
            free(way->anchors.at);
        }
        describer_add(describer, app->name, app->members);
        free(app->members[0].at);
        free(app->members[1].at);
    }
    appender_close(anchors);
    describer_finish(describer);
}

static void release(struct analysis *a)
{
    for (int64_t i = 0; i < a->launch_count; i++)
        free(a->launches[i].file);
    WEIR_EACH (app, &a->apps)
        free(app->name);
    WEIR_EACH (text, &a->texts)
        free(*text);
    free(a->launches);
    free(a->apps.at);
    free(a->texts.at);
    free(a->app_index.slots);
    free(a->text_index.slots);
}

void analysis_compute(struct store *store, const struct analysis_settings *s)
{
    struct analysis a = { .method = s->method == METHOD_LION ? METHOD_LION : METHOD_WEIR };
    int64_t min_runs = s->min_runs > 0           ? s->min_runs
                       : a.method == METHOD_LION ? LION_MIN_RUNS
                                                 : WEIR_MIN_RUNS;
    struct column anchor_columns[FEATURES + 5];
    struct anchor_row row;

    list_anchor_columns(anchor_columns);
    if (store_has(store, "anchors", NULL) && !s->anonymous) {
        store_view(store, "anchors", "earlier");
        for (struct rows *rows = table_scan(store->db, "earlier", anchor_columns, "");
             rows_next(rows);) {
            table_read(rows, anchor_columns, &row);
            anchor_list *anchors =
                &application_called(&a, row.app)->ways[strcmp(row.op, "read") != 0].anchors;

            *weir_push(anchors) = row.anchor;
        }
    }
    a.tally = tally_create(s->anonymous);
    read_runs(&a, store->db);
    describe_all(store->db, &a, min_runs, anchor_columns);
    tally_finish(a.tally, store->db);
    suspects_find(store->db);
    analysis_keep_chosen(store->db, s, a.method == METHOD_LION ? "lion_app" : "app");
    db_run(store->db,
           "CREATE OR REPLACE TABLE analysis AS SELECT '%s' AS method, %" PRId64
           "::BIGINT AS min_runs, %s AS whole",
           a.method == METHOD_LION ? "lion" : "weir", min_runs,
           analysis_selects(s) ? "false" : "true");
    release(&a);
}
