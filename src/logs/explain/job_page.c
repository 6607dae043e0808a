#include "logs/explain/job_page.h"

#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

#include "chart/page.h"
#include "common/replace.h"
#include "logs/explain/figures.h"
#include "logs/explain/print.h"
#include "logs/read/summary.h"

enum {
    MOST_FILES = 20
};

struct rereading {
    struct summariser *summariser;
    struct timeline *timeline;
    struct weir_index paths, wanted, done;
};

static bool draw_input(void *context, const struct input *input)
{
    struct rereading *r = context;
    char *path = run_text(input->path, -1);
    bool is_named = weir_index_find(&r->paths, weir_hash_text(0, path)) >= 0;
    int64_t done = r->done.count;
    struct run run;

    free(path);
    if (input->form != DARSHAN_FORM_BINARY || !is_named)
        return true;
    summarise(r->summariser, input, &run);
    uint64_t key = job_key_of(&run);

    run_release(&run);
    if (weir_index_find(&r->wanted, key) >= 0 && weir_index_add(&r->done, key) == done) {
        summariser_draw_into(r->summariser, r->timeline);
        summarise(r->summariser, input, &run);
        summariser_draw_into(r->summariser, NULL);
        run_release(&run);
    }
    return r->done.count < r->wanted.count;
}

/* A member's path goes on after its archive's. NULL if neither is there. */
static char *source_of(const char *path)
{
    char *source = weir_copy(path);
    struct stat status;

    for (char *slash = source; slash; *(slash ? slash : source) = '\0') {
        if (stat(source, &status) == 0 && S_ISREG(status.st_mode))
            return source;
        slash = strrchr(source, '/');
    }
    free(source);
    return NULL;
}

static struct timeline *draw(const struct job *job)
{
    struct timeline *timeline = weir_new(struct timeline, 1);
    struct rereading r = { summariser_create(), .timeline = timeline };
    struct weir_index sources = { 0 };

    timeline->start = job->start;
    timeline->ranks = max64(job->nprocs, 1);
    timeline->seconds = job->runs == 1 && job->run_seconds > 0
                            ? job->run_seconds
                            : (double)(job->end - job->start + 1);
    WEIR_EACH (log, &job->logs) {
        weir_index_add(&r.paths, weir_hash_text(0, log->path));
        weir_index_add(&r.wanted, log->key);
    }
    WEIR_EACH (log, &job->logs) {
        char *source = source_of(log->path);
        int64_t seen = sources.count;

        if (source && weir_index_add(&sources, weir_hash_text(0, source)) == seen)
            unpack_file(source, true, draw_input, &r);
        free(source);
    }
    summariser_destroy(r.summariser);
    free(r.paths.slots);
    free(r.wanted.slots);
    free(r.done.slots);
    free(sources.slots);
    return timeline;
}

/* Takes the text over. It may be NULL. */
static void put_paragraph(FILE *out, const char *class, const char *before, char *text)
{
    if (!text)
        return;
    fprintf(out, "<p class='%s'>%s", class, before);
    page_put_text(out, text);
    fputs("</p>\n", out);
    free(text);
}

static void put_verdict(FILE *out, const struct job *job)
{
    char *wait = print_describe_wait(job);
    const struct job_finding *top = job->findings;

    fputs("<p class='banner'>", out);
    if (job->synthetic)
        fputs("<b>Synthetic data.</b> ", out);
    if (job->finding_count > 0 && top->sum.seconds < 0.1 * job->waited_seconds)
        fputs("<b>No finding explains much of the wait.</b> ", out);
    else if (job->finding_count > 0)
        fprintf(out, "<b>%s cost most: an estimated %s.</b> ", finding_title(top->kind),
                CHART_TEXT(UNIT_SECONDS, top->sum.seconds));
    else
        fputs("<b>No finding.</b> ", out);
    if (job->waited_seconds > 0 && job->run_seconds > 0)
        fprintf(out, "It waited %s. ", wait);
    page_put_text(out, job->verdict);
    fputs("</p>\n<p class='note'>User ", out);
    page_put_text(out, job->user);
    fputs(", from ", out);
    page_put_value(out, UNIT_TIME, (double)job->start);
    fprintf(out,
            ".</p><div "
            "class='tiles'><div><b>%s</b>process%s</div><div><b>%s</b>log%s</div><div><b>%s</b>in "
            "all</div>"
            "<div><b>%s</b>read</div><div><b>%s</b>written</div></div>\n",
            CHART_COUNT(job->nprocs), job->nprocs == 1 ? "" : "es", CHART_COUNT(job->runs),
            job->runs == 1 ? "" : "s",
            CHART_TEXT(UNIT_SECONDS,
                       job->runs == 1 ? job->run_seconds : (double)(job->end - job->start)),
            CHART_SIZE(job->bytes[DARSHAN_READ]), CHART_SIZE(job->bytes[DARSHAN_WRITE]));
    WEIR_EACH (remark, &job->remarks)
        put_paragraph(out, "note", "", weir_copy(*remark));
    free(wait);
}

static void put_share(FILE *out, const struct job *job, const char *title, double seconds)
{
    fprintf(out, "<b>%s: %s, %.0f%% of the wait</b><meter value='%.3f'></meter>", title,
            CHART_TEXT(UNIT_SECONDS, seconds), 100 * seconds / job->waited_seconds,
            seconds / job->waited_seconds);
}

static void put_findings(FILE *out, const struct job *job)
{
    fputs("<h2 id='findings'>Where the time went</h2>", out);
    put_paragraph(out, "", "", job_describe_rereading(job));
    fputs("<ol class='findings'>", out);
    for (const struct job_finding *f = job->findings; f < job->findings + job->finding_count; f++) {
        fputs("<li>", out);
        put_share(out, job, finding_title(f->kind), f->sum.seconds);
        if (job->runs > 1)
            fprintf(out, "<p class='note'>In %s of its runs. In the worst:</p>",
                    CHART_COUNT(f->runs));
        put_paragraph(out, "names", "", job_describe_files(&f->sum));
        put_paragraph(out, "", "", weir_copy(f->sum.evidence));
        put_paragraph(out, "", "<b>Fix:</b> ", weir_copy(f->sum.fix));
    }
    if (job->waited_seconds > 0) {
        fputs("<li class='rest'>", out);
        put_share(out, job, "Not explained", job_unexplained_seconds(job));
        fputs("<p class='note'>That includes the time that the bytes need. All costs are "
              "estimates.</p>",
              out);
    }
    fputs("</ol>\n", out);
}

static double known(int64_t count)
{
    return count < 0 ? NAN : (double)count;
}

static void put_files(FILE *out, const struct job *job)
{
    static const char *const titles[] = { "Time",    "Waited", "Read",        "Written",
                                          "Calls",   "Opens",  "Syncs",       "Longest call",
                                          "Stripes", "Ranks",  "Slowest rank" };
    static const enum chart_unit units[] = { UNIT_SECONDS, UNIT_SECONDS, UNIT_BYTES, UNIT_BYTES,
                                             UNIT_COUNT,   UNIT_COUNT,   UNIT_COUNT, UNIT_SECONDS,
                                             UNIT_COUNT,   UNIT_COUNT,   UNIT_ID };

    if (job->files.count == 0)
        return;
    fputs("<h2 id='files'>The costliest files</h2><p class='note'>A file's time is its slowest "
          "rank's. "
          "The job waited for less of it where another rank took longer on other files.</p>"
          "<div class='table'><table><thead><tr><th>File<th>Layer",
          out);
    for (int i = 0; i < WEIR_COUNT_OF(titles); i++)
        fprintf(out, "<th class='number'>%s", titles[i]);
    fputs("<tbody>", out);
    for (int row = 0; row < job->files.count && row < MOST_FILES; row++) {
        const struct run_file *f = &job->files.at[row].sum;
        const double values[] = { f->seconds,
                                  f->waited_seconds,
                                  known(f->bytes[0]),
                                  known(f->bytes[1]),
                                  known(f->calls[0] + f->calls[1]),
                                  known(f->opens),
                                  known(f->syncs),
                                  f->longest_call_seconds,
                                  known(f->stripes),
                                  known(f->ranks),
                                  known(f->slowest_rank) };

        fputs("\n<tr><td class='name'>", out);
        page_put_text(out, f->name ? f->name : "(no name)");
        fputs("<td>", out);
        page_put_text(out, f->layer);
        for (int i = 0; i < WEIR_COUNT_OF(values); i++)
            page_put_cell(out, units[i], values[i]);
    }
    fputs("</table></div>\n", out);
    if (job->runs > 1)
        fputs("<p class='note'>" JOB_FILES_CAVEAT "</p>", out);
}

int job_page_write(const struct job *job, const char *path, const char *zone,
                   struct weir_error *err)
{
    struct weir_replacement file;
    int rc = weir_replace_begin(&file, path, err);

    if (rc < 0)
        return rc;
    struct timeline *timeline = draw(job);
    char *title = weir_print("Job %" PRId64 ": %s", job->jobid, job->app ? job->app : "");

    page_begin(file.stream, title, zone);
    put_verdict(file.stream, job);
    put_findings(file.stream, job);
    put_files(file.stream, job);
    figures_put(file.stream, timeline, job->runs, job->slow_target - 1);
    page_end(file.stream);
    timeline_destroy(timeline);
    free(title);
    return weir_replace_commit(&file, false, err);
}
