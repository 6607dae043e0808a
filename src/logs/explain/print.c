#include "logs/explain/print.h"

#include <inttypes.h>
#include <math.h>

#include "chart/format.h"
#include "common/text.h"

#define SECONDS(value) CHART_TEXT(UNIT_SECONDS, value)

static double known(int64_t count)
{
    return count < 0 ? NAN : (double)count;
}

char *print_describe_wait(const struct job *job)
{
    char *mpiio =
        job->mpiio_seconds > 0
            ? weir_print("; %s in MPI-IO", SECONDS(fmin(job->mpiio_seconds, job->waited_seconds)))
            : weir_copy("");
    char *syncs = job->syncs > 0 ? weir_print(" and %s syncs or flushes", CHART_COUNT(job->syncs))
                                 : weir_copy("");
    char *opens = job->opens > 0 ? weir_print("; %s open%s%s", CHART_COUNT(job->opens),
                                              job->opens == 1 ? "" : "s", syncs)
                                 : weir_copy("");
    char *line = weir_print("%s for I/O, %.3g%% of %s%s%s", SECONDS(job->waited_seconds),
                            100 * job->waited_seconds / job->run_seconds,
                            job->runs > 1 ? "its runs' time" : "the run", mpiio, opens);

    free(mpiio);
    free(syncs);
    free(opens);
    return line;
}

static void put_findings(const struct job *job)
{
    for (int i = 0; i < job->finding_count; i++) {
        const struct job_finding *f = &job->findings[i];
        char *files = job_describe_files(&f->sum);

        printf("\n  %d. %s: an estimated %s, %.0f%% of the wait", i + 1, finding_title(f->kind),
               SECONDS(f->sum.seconds), 100 * f->sum.seconds / job->waited_seconds);
        if (job->runs > 1)
            printf(", in %s run%s. In the worst:", CHART_COUNT(f->runs), f->runs == 1 ? "" : "s");
        if (files)
            printf("\n     %s", files);
        printf("\n     %s\n     Fix: %s\n", f->sum.evidence, f->sum.fix);
        free(files);
    }
    if (job->finding_count > 0)
        printf("\n  Not explained: %s, %.0f%% of the wait. That includes the time that the bytes "
               "need.\n",
               SECONDS(job_unexplained_seconds(job)),
               100 * job_unexplained_seconds(job) / job->waited_seconds);
}

static void put_files(const struct job *job)
{
    const char *format = "  %9s %-7s %10s %10s %11s %8s %8s %7s %7s  %s\n";

    if (job->files.count == 0)
        return;
    putchar('\n');
    printf(format, "TIME", "LAYER", "READ", "WRITTEN", "CALLS", "OPENS", "LONGEST", "STRIPES",
           "SLOWEST", "FILE");
    for (int i = 0; i < job->files.count && i < JOB_FILES_SHOWN; i++) {
        const struct run_file *f = &job->files.at[i].sum;

        printf(format, SECONDS(f->seconds), f->layer ? f->layer : "-", CHART_SIZE(f->bytes[0]),
               CHART_SIZE(f->bytes[1]), CHART_COUNT(f->calls[0] + f->calls[1]),
               CHART_COUNT(f->opens), SECONDS(f->longest_call_seconds),
               CHART_COUNT(known(f->stripes)), CHART_TEXT(UNIT_ID, known(f->slowest_rank)),
               f->name ? f->name : "(no name)");
    }
}

static void put_wait(const struct job *job)
{
    char *line = print_describe_wait(job);

    if (job->waited_seconds > 0 && job->run_seconds > 0)
        printf("  waited %s\n", line);
    free(line);
}

static void put_sides(const struct run *run)
{
    for (int way = 0; way < 2; way++) {
        const struct run_side *side = &run->sides[way];

        if (side->bytes <= 0)
            continue;
        printf("  %-5s  %s in %s calls", run_directions[way], CHART_SIZE(side->bytes),
               CHART_COUNT(side->calls));
        if (side->shared_files >= 0)
            printf(", %" PRId64 " shared and %" PRId64 " unique files", side->shared_files,
                   side->unique_files);
        if (!run->bad_timers)
            printf(", %s, %s", SECONDS(side->seconds),
                   CHART_TEXT(UNIT_RATE, (double)side->bytes / side->seconds));
        putchar('\n');
    }
}

void print_run(const struct run *run)
{
    bool has_bytes = run->sides[0].bytes > 0 || run->sides[1].bytes > 0;
    bool is_hazy = strcmp(run->status, STATUS_DAMAGED) == 0 || run->from_text || run->bad_timers;
    struct job job = { 0 };

    job_add(&job, run);
    job_finish(&job);
    printf("%s%s\n  %s, job %" PRId64 ", user %s, %" PRId64 " process%s, %s UTC, ran %s\n",
           run->file, run->synthetic ? " (synthetic)" : "", run->app, run->jobid, run->user,
           run->nprocs, run->nprocs == 1 ? "" : "es", CHART_TEXT(UNIT_TIME, run->start),
           SECONDS(run->run_seconds));
    put_sides(run);
    put_wait(&job);
    WEIR_EACH (remark, &job.remarks)
        printf("  %s\n", *remark);
    put_findings(&job);
    if (job.finding_count == 0 &&
        (isnan(run->io_seconds) || (!has_bytes && strcmp(run->status, STATUS_NO_IO) != 0)))
        printf("\n  It cannot be judged, for the reason above.\n");
    else if (job.finding_count == 0)
        printf("\n  No finding: %s cost this run a notable time.\n",
               is_hazy ? "nothing that can be seen here" : "no pattern of access");
    put_files(&job);
    job_release(&job);
}

void print_job(const struct job *job)
{
    char *rereading = job_describe_rereading(job);

    printf("Job %" PRId64 " in all: %s runs of %s processes, from %s UTC for %s\n", job->jobid,
           CHART_COUNT(job->runs), CHART_COUNT(job->nprocs), CHART_TEXT(UNIT_TIME, job->start),
           SECONDS(job->end - job->start));
    for (int way = 0; way < 2; way++)
        if (job->bytes[way] > 0)
            printf("  %-5s  %s in %s calls\n", run_directions[way], CHART_SIZE(job->bytes[way]),
                   CHART_COUNT(job->calls[way]));
    put_wait(job);
    if (rereading)
        printf("  %s\n", rereading);
    put_findings(job);
    put_files(job);
    if (job->files.count > 0)
        puts("  " JOB_FILES_CAVEAT);
    free(rereading);
}

static void put_number(const char *key, double value)
{
    printf(isfinite(value) ? ",\"%s\":%.15g" : ",\"%s\":null", key, value);
}

static void put_finding_json(const struct finding *f, int kind)
{
    char *names = weir_copy(f->names ? f->names : ""), *rest = f->names ? names : NULL;

    weir_text_put_member(stdout, "{", "kind", finding_name(kind));
    weir_text_put_member(stdout, ",", "title", finding_title(kind));
    weir_text_put_member(stdout, ",", "evidence", f->evidence);
    weir_text_put_member(stdout, ",", "fix", f->fix);
    weir_text_put_member(stdout, ",", "dataset", f->dataset);
    put_number("seconds", f->seconds);
    put_number("file_seconds", f->file_seconds);
    put_number("file_count", known(f->files));
    put_number("rank", known(f->rank));
    put_number("ranks", known(f->ranks));
    fputs(",\"files\":[", stdout);
    for (char *name; (name = strsep(&rest, FINDING_NAME_SEPARATOR)); fputs(rest ? "," : "", stdout))
        weir_text_put_json(stdout, name);
    fputs("]}", stdout);
    free(names);
}

static void put_file_json(const struct run_file *file)
{
    weir_text_put_member(stdout, "{", "name", file->name);
    for (const struct column *c = run_file_columns; c->name[0]; c++) {
        const void *field = (const char *)file + c->offset;

        if (c->type != COLUMN_TEXT)
            put_number(c->name, c->type == COLUMN_REAL ? *(const double *)field
                                                       : known(*(const int64_t *)field));
    }
    weir_text_put_member(stdout, ",", "layer", file->layer);
    putchar('}');
}

static void put_sums_json(const struct job *job, bool is_timed)
{
    printf(",\"read_bytes\":%" PRId64 ",\"write_bytes\":%" PRId64, job->bytes[0], job->bytes[1]);
    put_number("waited_seconds", is_timed ? job->waited_seconds : NAN);
    put_number("unexplained_seconds", is_timed ? job_unexplained_seconds(job) : NAN);
    fputs(",\"findings\":[", stdout);
    for (int i = 0; i < job->finding_count; i++) {
        fputs(i > 0 ? "," : "", stdout);
        put_finding_json(&job->findings[i].sum, job->findings[i].kind);
    }
    fputs("],\"files\":[", stdout);
    for (int i = 0; i < job->files.count && (job->runs == 1 || i < JOB_FILES_SHOWN); i++) {
        fputs(i > 0 ? "," : "", stdout);
        put_file_json(&job->files.at[i].sum);
    }
    fputs("]}", stdout);
}

void print_run_json(const struct run *run)
{
    struct job job = { 0 };

    job_add(&job, run);
    job_finish(&job);
    weir_text_put_member(stdout, "{", "file", run->file);
    weir_text_put_member(stdout, ",", "status", run->status);
    weir_text_put_member(stdout, ",", "reason", run->reason);
    weir_text_put_member(stdout, ",", "app", run->app);
    printf(",\"jobid\":%" PRId64 ",\"nprocs\":%" PRId64, run->jobid, run->nprocs);
    put_number("run_seconds", run->run_seconds);
    put_number("io_seconds", run->io_seconds);
    put_number("read_seconds", run->sides[DARSHAN_READ].seconds);
    put_number("write_seconds", run->sides[DARSHAN_WRITE].seconds);
    put_number("meta_seconds", run->meta_seconds);
    put_number("mpiio_seconds", run->opens < 0
                                    ? run->sides[0].mpiio_seconds + run->sides[1].mpiio_seconds
                                    : run->mpiio_seconds);
    put_number("opens", known(run->opens));
    put_number("syncs", known(run->syncs));
    put_sums_json(&job, job.waited_seconds > 0 || !isnan(run->io_seconds));
    job_release(&job);
}

void print_job_json(const struct job *job)
{
    char *rereading = job_describe_rereading(job);

    printf(",\"totals\":{\"runs\":%" PRId64 ",\"nprocs\":%" PRId64 ",\"opens\":%" PRId64, job->runs,
           job->nprocs, job->opens);
    weir_text_put_member(stdout, ",", "rereading", rereading);
    put_number("run_seconds", job->run_seconds);
    put_number("meta_seconds", job->meta_seconds);
    put_number("mpiio_seconds", job->mpiio_seconds);
    put_sums_json(job, true);
    free(rereading);
}
