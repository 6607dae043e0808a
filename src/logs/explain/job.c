#include "logs/explain/job.h"

#include <math.h>

#include "chart/format.h"
#include "common/units.h"

enum {
    MOST_REMARKS = 8
};

static char *copy_or_null(const char *text)
{
    return text ? weir_copy(text) : NULL;
}

static void add(int64_t *sum, int64_t count)
{
    *sum = min64(*sum, INT64_MAX / 2) + min64(max64(count, 0), INT64_MAX / 2);
}

static void free_texts(struct finding *f)
{
    free(f->names);
    free(f->dataset);
    free(f->evidence);
    free(f->fix);
}

static void add_finding(struct job *job, const struct finding *f)
{
    int kind = finding_kind_called(f->kind);
    struct job_finding *tally = &job->findings[kind];

    if (f->seconds > tally->worst_seconds) {
        free_texts(&tally->sum);
        tally->sum = (struct finding){ NULL,
                                       tally->sum.seconds,
                                       f->file_seconds,
                                       f->files,
                                       f->rank,
                                       f->ranks,
                                       copy_or_null(f->names),
                                       copy_or_null(f->dataset),
                                       weir_copy(f->evidence),
                                       weir_copy(f->fix) };
        tally->worst_seconds = f->seconds;
    }
    tally->kind = kind;
    tally->runs++;
    tally->sum.seconds += f->seconds;
}

static void add_file(struct job *job, const struct run_file *row)
{
    uint64_t key = row->name ? weir_hash_text(0, row->name) : (uint64_t)job->files.count;
    int64_t at = weir_index_add(&job->file_index, key);

    if (at == job->files.count) {
        struct job_file *added = weir_push(&job->files);

        *added = (struct job_file){ *row, row->bytes[DARSHAN_READ] > 0 };
        added->sum.name = copy_or_null(row->name);
        added->sum.layer = copy_or_null(row->layer);
        return;
    }
    struct run_file *sum = &job->files.at[at].sum;

    job->files.at[at].readers += row->bytes[DARSHAN_READ] > 0;
    sum->seconds += row->seconds;
    sum->waited_seconds += row->waited_seconds;
    sum->longest_call_seconds = fmax(sum->longest_call_seconds, row->longest_call_seconds);
    sum->size = max64(sum->size, row->size);
    sum->slowest_rank = RUN_UNKNOWN;
    add(&sum->opens, row->opens);
    add(&sum->syncs, row->syncs);
    for (int way = 0; way < 2; way++) {
        add(&sum->bytes[way], row->bytes[way]);
        add(&sum->calls[way], row->calls[way]);
    }
}

static void remark(struct job *job, const char *text)
{
    WEIR_EACH (old, &job->remarks)
        if (strcmp(*old, text) == 0)
            return;
    if (job->remarks.count < MOST_REMARKS)
        *weir_push(&job->remarks) = weir_copy(text);
}

static void add_remarks(struct job *job, const struct run *run)
{
    char *text;

    if (run->reason) {
        remark(job, text = weir_print("%s: %s",
                                      strcmp(run->status, STATUS_USED) == 0 ? "note" : run->status,
                                      run->reason));
        free(text);
    }
    if (run->unseen_bytes > 0) {
        remark(job, text = weir_print(
                        "POSIX did not see %s that went through MPI-IO, as under weir run.",
                        CHART_SIZE(run->unseen_bytes)));
        free(text);
    }
    if (run->from_text)
        remark(job, "Text tells nothing of single files, ranks, stripes or targets.");
    else if (run->opens < 0)
        remark(job, "An earlier Weir kept only its totals; collect its log again for the files.");
    if (run->mean_times)
        remark(job,
               "Without --perf its times are the mean rank's: speeds are too high, costs too low.");
}

uint64_t job_key_of(const struct run *run)
{
    return weir_hash_text(weir_mix(weir_mix(weir_mix(run->jobid) ^ run->start) ^ run->nprocs),
                          run->path);
}

void job_add(struct job *job, const struct run *run)
{
    struct findings found = findings_of(run);
    char *text = copy_or_null(run->packed_files), *rest = text;
    double waited = fmax(found.waited_seconds, 0);

    if (job->runs++ == 0 || run->run_seconds > job->longest_seconds) {
        free(job->app);
        free(job->user);
        job->app = copy_or_null(run->app);
        job->user = copy_or_null(run->user);
        job->longest_seconds = fmax(run->run_seconds, 0);
    }
    job->is_mixed |= job->runs > 1 && (run->jobid != job->jobid || run->uid != job->uid);
    job->uid = run->uid;
    job->slow_target = max64(job->slow_target, run->target + 1);
    job->jobid = run->jobid;
    job->synthetic |= run->synthetic;
    job->start = job->runs > 1 ? min64(job->start, run->start) : run->start;
    job->end = max64(job->end, max64(run->end, run->start));
    job->run_seconds += fmax(run->run_seconds, 0);
    job->waited_seconds += waited;
    job->meta_seconds += fmax(run->meta_seconds, 0);
    job->mpiio_seconds += fmax(run->mpiio_seconds, 0);
    add(&job->nprocs, run->nprocs);
    add(&job->opens, run->opens);
    add(&job->syncs, run->syncs);
    for (int way = 0; way < 2; way++) {
        add(&job->bytes[way], run->sides[way].bytes);
        add(&job->calls[way], run->sides[way].calls);
    }
    for (int i = 0; i < found.count; i++)
        add_finding(job, &found.at[i]);
    for (struct run_file row; run_file_take(&rest, &row);)
        add_file(job, &row);
    add_remarks(job, run);
    *weir_push(&job->logs) = (struct job_log){ weir_copy(run->path), job_key_of(run) };
    free(text);
    free(found.text);
}

static int by_cost(const void *a, const void *b)
{
    const struct job_finding *x = a, *y = b;

    return x->sum.seconds != y->sum.seconds ? weir_order(y->sum.seconds, x->sum.seconds)
                                            : x->kind - y->kind;
}

static int by_time(const void *a, const void *b)
{
    const struct run_file *x = a, *y = b;

    return x->seconds != y->seconds ? weir_order(y->seconds, x->seconds)
                                    : weir_order(x->place, y->place);
}

void job_finish(struct job *job)
{
    qsort(job->findings, FINDING_KINDS, sizeof(*job->findings), by_cost);
    while (job->finding_count < FINDING_KINDS && job->findings[job->finding_count].runs > 0)
        job->finding_count++;
    weir_sort(&job->files, by_time);
}

double job_unexplained_seconds(const struct job *job)
{
    double seconds = job->waited_seconds;

    for (int i = 0; i < job->finding_count; i++)
        seconds -= job->findings[i].sum.seconds;
    return fmax(seconds, 0);
}

/* Only each run's costliest files are known, so this is a lower bound. */
char *job_describe_rereading(const struct job *job)
{
    double bytes = 0, size = 0, files = 0;

    WEIR_EACH (file, &job->files)
        if (file->readers > 1 && file->sum.size > 0 &&
            (double)file->sum.bytes[DARSHAN_READ] > 1.5 * (double)file->sum.size) {
            bytes += (double)file->sum.bytes[DARSHAN_READ];
            size += (double)file->sum.size;
            files++;
        }
    if (bytes < MIB || bytes < 0.1 * (double)job->bytes[DARSHAN_READ])
        return NULL;
    return weir_print(
        "Its runs read the same files several times over: at least %s from %s file%s that "
        "hold%s %s, or %.1f times. A copy on the nodes would spare the file system that.",
        CHART_SIZE(bytes), CHART_COUNT(files), files > 1 ? "s" : "", files > 1 ? "" : "s",
        CHART_SIZE(size), bytes / size);
}

char *job_describe_files(const struct finding *finding)
{
    char *text = NULL;
    int64_t named = 1;
    size_t length;

    if (!finding->names)
        return NULL;
    FILE *out = weir_need(open_memstream(&text, &length));

    for (const char *c = finding->names; *c; c++)
        if (*c == *FINDING_NAME_SEPARATOR && named++)
            fputs(", ", out);
        else
            putc(*c, out);
    if (finding->files > named)
        fprintf(out, " and %s more", CHART_COUNT(finding->files - named));
    if (finding->dataset)
        fprintf(out, "; most of all the dataset %s", finding->dataset);
    return weir_need(fclose(out) == 0 ? text : NULL);
}

void job_release(struct job *job)
{
    for (int i = 0; i < FINDING_KINDS; i++)
        free_texts(&job->findings[i].sum);
    WEIR_EACH (file, &job->files) {
        free(file->sum.name);
        free((char *)file->sum.layer);
    }
    WEIR_EACH (log, &job->logs)
        free(log->path);
    WEIR_EACH (text, &job->remarks)
        free(*text);
    free(job->files.at);
    free(job->file_index.slots);
    free(job->logs.at);
    free(job->remarks.at);
    free(job->app);
    free(job->user);
    free(job->verdict);
}
