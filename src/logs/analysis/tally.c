#include "logs/analysis/tally.h"

#include <math.h>

#include "common/hash.h"
#include "common/memory.h"
#include "logs/analysis/findings.h"

enum {
    KEPT_RUNS = 3
};

struct costly_run {
    const char *app, *kind;
    int64_t place, jobid, start, nprocs;
    double seconds, core_seconds;
    char *file, *mount, *name, *evidence, *fix;
};

struct tallied_finding {
    char *app;
    const char *kind, *title, *file, *evidence, *fix, *name;
    int64_t runs;
    double seconds, core_seconds;
    struct costly_run costliest[KEPT_RUNS];
};

struct tally {
    bool anonymous;
    struct weir_index index;
    WEIR_ARRAY(struct tallied_finding) findings;
};

struct tally *tally_create(bool anonymous)
{
    struct tally *tally = weir_new(struct tally, 1);

    tally->anonymous = anonymous;
    return tally;
}

static void release_run(struct costly_run *run)
{
    free(run->file);
    free(run->mount);
    free(run->name);
    free(run->evidence);
    free(run->fix);
}

static void add_finding(struct tally *tally, const char *app, const struct run *run,
                        const struct finding *f)
{
    int kind = finding_kind_called(f->kind), place = KEPT_RUNS - 1;
    int64_t at = weir_index_add(&tally->index, weir_hash_text(kind, app));
    double core_seconds = f->seconds * (double)run->nprocs;

    if (at == tally->findings.count)
        *weir_push(&tally->findings) = (struct tallied_finding){ weir_copy(app), finding_name(kind),
                                                                 .title = finding_title(kind) };
    struct tallied_finding *sum = &tally->findings.at[at];

    sum->runs++;
    sum->seconds += f->seconds;
    sum->core_seconds += core_seconds;
    if (core_seconds <= sum->costliest[place].core_seconds)
        return;
    release_run(&sum->costliest[place]);
    for (; place > 0 && core_seconds > sum->costliest[place - 1].core_seconds; place--)
        sum->costliest[place] = sum->costliest[place - 1];
    sum->costliest[place] =
        (struct costly_run){ sum->app,
                             sum->kind,
                             0,
                             run->jobid,
                             run->start,
                             run->nprocs,
                             f->seconds,
                             core_seconds,
                             weir_copy(run->file),
                             weir_copy(run->mount ? run->mount : "unknown"),
                             f->names && !tally->anonymous
                                 ? run_text(f->names,
                                            (int)strcspn(f->names, FINDING_NAME_SEPARATOR))
                                 : NULL,
                             weir_copy(f->evidence),
                             weir_copy(f->fix) };
}

void tally_add(struct tally *tally, const char *app, const struct run *run)
{
    struct findings found = findings_of(run);

    for (int i = 0; i < found.count; i++)
        add_finding(tally, app, run, &found.at[i]);
    free(found.text);
}

#define SUM(field) TABLE_COLUMN(struct tallied_finding, field)
#define RUN(field) TABLE_COLUMN(struct costly_run, field)

void tally_finish(struct tally *tally, struct db *db)
{
    static const struct column sum_columns[] = { SUM(app),      SUM(kind),     SUM(title),
                                                 SUM(seconds),  SUM(runs),     SUM(file),
                                                 SUM(evidence), SUM(fix),      SUM(core_seconds),
                                                 SUM(name),     { .name = "" } };
    static const struct column run_columns[] = {
        RUN(app),          RUN(kind),  RUN(place),
        RUN(file),         RUN(jobid), TABLE_TIME("start_time", struct costly_run, start),
        RUN(nprocs),       RUN(mount), RUN(seconds),
        RUN(core_seconds), RUN(name),  { .name = "" }
    };
    struct appender *sums = table_create(db, "findings", sum_columns);
    struct appender *runs = table_create(db, "costliest_runs", run_columns);

    WEIR_EACH (sum, &tally->findings) {
        sum->file = sum->costliest->file;
        sum->evidence = sum->costliest->evidence;
        sum->fix = sum->costliest->fix;
        sum->name = sum->costliest->name;
        table_append(sums, sum_columns, sum);
        for (int i = 0; i < KEPT_RUNS && sum->costliest[i].file; i++) {
            sum->costliest[i].place = i + 1;
            table_append(runs, run_columns, &sum->costliest[i]);
            release_run(&sum->costliest[i]);
        }
        free(sum->app);
    }
    appender_close(sums);
    appender_close(runs);
    free(tally->findings.at);
    free(tally->index.slots);
    free(tally);
}
