#include "logs/explain/figures.h"

#include <inttypes.h>
#include <math.h>

#include "chart/chart.h"
#include "chart/page.h"

/* A pause is where no row has this share of what one rank of the busiest moves. */
#define QUIET_SHARE 0.002

enum {
    MOST_PHASES = 30,
    MOST_TARGETS = 4000
};

struct phase {
    int first, last; /* bins */
    double bytes[2];
    int active_rows, usual_last; /* the bin in which the median row ends */
    int64_t straggler;           /* -1: none */
};

typedef WEIR_ARRAY(struct phase) phase_list;

static const struct chart_axis TIME_AXIS = { "Seconds since the start", UNIT_COUNT, false };

static double bin_bytes(const struct timeline *t, int way, int bin)
{
    double bytes = 0;

    for (int row = 0; row < TIMELINE_ROWS; row++)
        bytes += t->by_rank[way][row][bin];
    return bytes;
}

static double busiest_cell(const struct timeline *t, int bin)
{
    double most = 0;

    for (int row = 0; row < TIMELINE_ROWS; row++)
        most = fmax(most, t->by_rank[0][row][bin] + t->by_rank[1][row][bin]);
    return most;
}

static double time_of(const struct timeline *t, int bin)
{
    return t->seconds * bin / TIMELINE_BINS;
}

static double row_bytes(const struct timeline *t, int row, const struct phase *p)
{
    double bytes = 0;

    for (int bin = p->first; bin <= p->last; bin++)
        bytes += t->by_rank[0][row][bin] + t->by_rank[1][row][bin];
    return bytes;
}

/* A straggler is one of few that go on for a third of the phase after most have ended. Those that
 * leave the work to aggregators do not count. */
static void find_straggler(const struct timeline *t, struct phase *p)
{
    int ends[TIMELINE_BINS] = { 0 }, ended = 0;
    const struct heaviest_rank *last = NULL;
    double least_bytes = (p->bytes[0] + p->bytes[1]) / timeline_rows(t) / 10;

    for (int row = 0; row < TIMELINE_ROWS; row++)
        for (int bin = row_bytes(t, row, p) >= least_bytes ? p->last : -1; bin >= p->first; bin--)
            if (t->by_rank[0][row][bin] + t->by_rank[1][row][bin] > 0) {
                ends[bin]++;
                if (bin == p->last && (!last || t->ending[row][bin].bytes > last->bytes))
                    last = &t->ending[row][bin];
                p->active_rows++;
                break;
            }
    for (p->usual_last = p->first; 2 * (ended += ends[p->usual_last]) < p->active_rows;)
        p->usual_last++;
    int tail = p->last - p->usual_last;

    p->straggler = tail >= 2 && 3 * tail >= p->last - p->first + 1 &&
                           4 * ends[p->last] <= p->active_rows && last && last->bytes > 0
                       ? last->rank
                       : -1;
}

static bool turns(const struct phase *p, const double bytes[2])
{
    int way = p->bytes[DARSHAN_WRITE] > p->bytes[DARSHAN_READ];

    return p->bytes[way] > 4 * p->bytes[!way] && bytes[!way] > 4 * bytes[way];
}

/* The logs of a job may run one after another, so only a single one has stragglers. */
static phase_list find_phases(const struct timeline *t, int64_t runs)
{
    phase_list phases = { 0 };
    struct phase *p = NULL;
    double most = 0;

    for (int bin = 0; bin < TIMELINE_BINS; bin++)
        most = fmax(most, busiest_cell(t, bin) * timeline_rows(t) / (double)t->ranks);
    for (int bin = 0; bin < TIMELINE_BINS; bin++) {
        const double bytes[] = { bin_bytes(t, 0, bin), bin_bytes(t, 1, bin) };

        if (busiest_cell(t, bin) <= QUIET_SHARE * most)
            continue;
        if (!p || bin > p->last + 2 || turns(p, bytes))
            (p = weir_push(&phases))->first = bin;
        p->last = bin;
        p->bytes[0] += bytes[0];
        p->bytes[1] += bytes[1];
    }
    WEIR_EACH (phase, &phases)
        if (runs == 1)
            find_straggler(t, phase);
        else
            phase->straggler = -1;
    return phases;
}

static void put_figure(FILE *out, const char *title, const char *note, struct chart *chart)
{
    fputs("<figure class='wide'><figcaption>", out);
    page_put_text(out, title);
    fprintf(out, " <span>%s</span></figcaption>", note);
    chart_put_svg(out, title, chart, 1, true, false);
    fputs("</figure>\n", out);
    chart_release(chart);
}

static struct chart cells_of(const struct timeline *t, timeline_grid grid, int rows,
                             struct chart_axis y, double top)
{
    struct chart chart = { CHART_CELLS, TIME_AXIS, y, .series = { "read", "write" } };

    chart.x.unit = t->seconds < 20 ? UNIT_NUMBER : UNIT_COUNT;
    chart.cells =
        (struct chart_cells){ { grid[0][0], grid[1][0] }, TIMELINE_BINS, rows, t->seconds, top };
    return chart;
}

static void put_ranks(FILE *out, struct timeline *t, const phase_list *phases, int64_t runs)
{
    static const char *const sources[TIMELINE_SOURCES] = {
        "From the DXT trace",
        "From Darshan's heat map",
        "From the DXT trace, which is cut short",
        "From the first and last call of each record, as there is no heat map or trace",
    };
    struct chart chart = cells_of(
        t, t->by_rank, timeline_rows(t),
        (struct chart_axis){ runs > 1 ? "Process, log by log" : "Rank", UNIT_COUNT, false },
        (double)t->ranks);
    int source = TIMELINE_SOURCES - 1;

    while (t->logs[source] == 0)
        source--;
    char *note =
        weir_print("%s. A darker cell has more bytes. Dots are stragglers.", sources[source]);

    WEIR_EACH (p, phases)
        if (p->straggler >= 0)
            *weir_push(&chart.marks) =
                (struct chart_mark){ 2, time_of(t, p->last + 1), .y = (double)p->straggler + 0.5 };
    put_figure(out, "Ranks against time", note, &chart);
    free(note);
}

static void put_throughput(FILE *out, const struct timeline *t, const phase_list *phases)
{
    struct chart chart = {
        CHART_TIMELINE, TIME_AXIS, { "Throughput", UNIT_RATE, false }, .series = { "read", "write" }
    };

    chart.x.unit = t->seconds < 20 ? UNIT_NUMBER : UNIT_COUNT;
    for (int way = 0; way < 2; way++)
        for (int bin = 0; bin <= TIMELINE_BINS; bin++)
            *weir_push(&chart.marks) =
                (struct chart_mark){ way, time_of(t, bin),
                                     .y = bin_bytes(t, way, bin - (bin == TIMELINE_BINS)) /
                                          time_of(t, 1) };
    WEIR_EACH (p, phases)
        *weir_push(&chart.bands) =
            (struct chart_stretch){ time_of(t, p->first), .to = time_of(t, p->last + 1) };
    put_figure(out, "Throughput of all ranks", "Phases are shaded.", &chart);
}

static int by_bytes(const void *a, const void *b)
{
    const struct phase *x = a, *y = b;

    return weir_order(y->bytes[0] + y->bytes[1], x->bytes[0] + x->bytes[1]);
}

static int by_start(const void *a, const void *b)
{
    return ((const struct phase *)a)->first - ((const struct phase *)b)->first;
}

static void put_phases(FILE *out, const struct timeline *t, phase_list *phases)
{
    fputs("<h3 id='phases'>Phases</h3>", out);
    if (phases->count > MOST_PHASES)
        fprintf(out, "<p class='note'>These are the largest %d of %" PRId64 ".</p>", MOST_PHASES,
                phases->count);
    weir_sort(phases, by_bytes);
    phases->count = min64(phases->count, MOST_PHASES);
    weir_sort(phases, by_start);
    fputs("<div class='table'><table><thead><tr><th class='number'>Start<th class='number'>Length"
          "<th class='number'>Read<th class='number'>Written<th "
          "class='number'>Throughput<th>Straggler<tbody>",
          out);
    WEIR_EACH (p, phases) {
        double seconds = time_of(t, p->last + 1 - p->first);

        fputs("\n<tr>", out);
        page_put_cell(out, UNIT_SECONDS, time_of(t, p->first));
        page_put_cell(out, UNIT_SECONDS, seconds);
        page_put_cell(out, UNIT_BYTES, round(p->bytes[DARSHAN_READ]));
        page_put_cell(out, UNIT_BYTES, round(p->bytes[DARSHAN_WRITE]));
        page_put_cell(out, UNIT_RATE, (p->bytes[0] + p->bytes[1]) / seconds);
        fputs("<td>", out);
        if (p->straggler >= 0)
            fprintf(out, "Rank %" PRId64 " ended %s after most.", p->straggler,
                    CHART_TEXT(UNIT_SECONDS, time_of(t, p->last - p->usual_last)));
    }
    fputs("</table></div>\n", out);
}

static void put_offsets(FILE *out, struct timeline *t)
{
    bool any = false;

    fputs("<h2 id='offsets'>Offsets against time</h2>", out);
    for (struct traced_file *file = t->files; file < t->files + t->file_count; file++) {
        if (file->segments == 0)
            continue;
        struct chart chart =
            cells_of(t, file->by_offset, TIMELINE_ROWS,
                     (struct chart_axis){ "Offset", UNIT_BYTES, false }, (double)file->size);
        char *note = weir_print("%s traced call%s.", CHART_COUNT(file->segments),
                                file->segments == 1 ? "" : "s");

        put_figure(out, file->name ? file->name : "(no name)", note, &chart);
        free(note);
        any = true;
    }
    if (!any)
        fputs("<p class='note'>This needs a trace: run the job with "
              "<code>DXT_ENABLE_IO_TRACE=1</code>.</p>\n",
              out);
}

static void put_targets(FILE *out, const struct timeline *t, int64_t slow_target)
{
    struct chart chart = { CHART_DOTS,
                           { "OST", UNIT_COUNT, false },
                           .y = { "Bytes", UNIT_BYTES, false } };
    const struct target_load *busiest = t->targets.at;
    double sum = 0;

    WEIR_EACH (load, &t->targets) {
        sum += load->bytes;
        busiest = load->bytes > busiest->bytes ? load : busiest;
    }
    if (!(sum > 0))
        return;
    bool is_uneven = busiest->bytes > 1.5 * sum / (double)t->targets.count;
    int64_t marked = slow_target >= 0 ? slow_target : is_uneven ? busiest->target : -1;

    WEIR_EACH (load, &t->targets)
        if (load->target == marked || (chart.marks.count < MOST_TARGETS && load->bytes > 0))
            *weir_push(&chart.marks) =
                (struct chart_mark){ load->target == marked ? 2 : 0, (double)load->target,
                                     .y = round(load->bytes) };
    char *note = weir_print(
        "OST %" PRId64
        " has %.3g%% of the bytes, and the job used %s. This follows from the files' layouts.%s",
        busiest->target, 100 * busiest->bytes / sum, CHART_COUNT(chart.marks.count),
        slow_target >= 0 ? " The slow one is red."
        : is_uneven      ? " That one is red."
                         : "");

    fputs("<h2 id='targets'>The load on each OST</h2>", out);
    put_figure(out, "Bytes by OST", note, &chart);
    free(note);
}

void figures_put(FILE *out, struct timeline *t, int64_t runs, int64_t slow_target)
{
    phase_list phases = find_phases(t, runs);
    int64_t logs = 0;

    for (int source = 0; source < TIMELINE_SOURCES; source++)
        logs += t->logs[source];
    fputs("<h2 id='ranks'>Over time</h2>", out);
    if (logs < runs)
        fprintf(out,
                "<p class='note'>The figures need the binary logs, of version 3, where they were "
                "read from. "
                "%s of %s are there.</p>",
                CHART_COUNT(logs), CHART_COUNT(runs));
    if (t->damage)
        fprintf(out, "<p class='banner'>A trace or heat map is drawn only in part: %s.</p>",
                t->damage);
    if (logs > 0 && phases.count == 0)
        fputs("<p class='note'>It moved no bytes.</p>", out);
    if (phases.count > 0) {
        put_ranks(out, t, &phases, runs);
        put_throughput(out, t, &phases);
        put_phases(out, t, &phases);
        put_offsets(out, t);
        put_targets(out, t, slow_target);
    }
    free(phases.at);
}
