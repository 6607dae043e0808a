#include "mpiio/stats.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "common/text.h"
#include "common/units.h"
#include "mpiio/order.h"

enum {
    ROWS = 2 * METHOD_KINDS
};

void stats_note(struct stats *stats, const struct transfer *transfer, const struct report *report,
                int64_t time_ns)
{
    struct stats_row *row = &stats->rows[transfer->direction][report->outcome.method];

    if (transfer->file.size == 0)
        return;
    pthread_mutex_lock(&stats->mutex);
    row->calls++;
    row->bytes += report->outcome.done_bytes;
    row->time_ns += time_ns;
    row->predicted_ns += report->outcome.predicted_ns;
    if (transfer->file.size > row->in_file.size) {
        row->in_file = selection_pattern(&transfer->file);
        row->memory_extents = selection_pattern(&transfer->memory).extents;
        row->why = report->outcome.why;
        row->aggregators = report->aggregators;
        row->why_independent = report->why_independent;
    }
    pthread_mutex_unlock(&stats->mutex);
}

void stats_note_flushes(struct stats *stats, struct buffer_tally tally)
{
    struct stats_row *row = &stats->rows[DIRECTION_WRITE][METHOD_BUFFER];

    row->time_ns += tally.time_ns;
    row->predicted_ns += tally.predicted_ns;
    row->why = tally.together == 0 ? "held, then written by each rank alone"
               : tally.alone == 0  ? "held, then written together by two-phase I/O"
                                   : "held, then written in part alone and in part together";
}

struct words {
    char pattern[160], why[240];
};

static struct words put_in_words(const struct stats_row *row)
{
    const struct pattern *p = &row->in_file;
    struct words words = { "", "" };
    int length;

    if (p->extents == 1)
        length = snprintf(words.pattern, sizeof(words.pattern), "contiguous, %s",
                          weir_size_format(p->size).text);
    else
        length = snprintf(words.pattern, sizeof(words.pattern), "%" PRId64 " pieces of %s over %s",
                          p->extents, weir_size_format(p->size / p->extents).text,
                          weir_size_format(p->high - p->low).text);
    if (row->memory_extents > 1)
        snprintf(words.pattern + length, sizeof(words.pattern) - length,
                 "; %" PRId64 " pieces of %s in memory", row->memory_extents,
                 weir_size_format(p->size / row->memory_extents).text);
    if (row->aggregators > 0)
        snprintf(words.why, sizeof(words.why), "%s; %d aggregator%s", row->why, row->aggregators,
                 row->aggregators == 1 ? "" : "s");
    else
        snprintf(words.why, sizeof(words.why), "%s%s%s", row->why,
                 row->why_independent ? "; not aggregated: " : "",
                 row->why_independent ? row->why_independent : "");
    return words;
}

struct totals {
    int64_t sums[2][ROWS];     /* calls and bytes */
    int64_t greatest[3][ROWS]; /* time, the largest call and predicted time */
};

/* From the first rank that made the largest call. */
static struct words fetch_words(const struct stats_row *row, const struct team *team,
                                int64_t largest)
{
    int64_t speaker = row->in_file.size == largest ? team->rank : team->size;
    struct words words = { "", "" };

    team_reduce(team, &speaker, 1, MPI_INT64_T, MPI_MIN);
    if (speaker == team->rank)
        words = put_in_words(row);
    team_broadcast(team, &words, sizeof(words), (int)speaker);
    return words;
}

/* No %f: the program may have set a locale with a decimal comma. */
static struct weir_size_text in_seconds(int64_t ns)
{
    struct weir_size_text seconds;

    snprintf(seconds.text, sizeof(seconds.text), "%" PRId64 ".%06d", ns / SECOND_NS,
             (int)(ns % SECOND_NS / 1000));
    return seconds;
}

static void put_row(FILE *out, const struct totals *totals, int index, const struct words *words,
                    bool json)
{
    int method = index % METHOD_KINDS;
    const char *method_name = method == METHOD_AGGREGATE ? "aggregate"
                              : method == METHOD_MEMORY  ? "memory"
                              : method == METHOD_BUFFER  ? "buffer"
                                                         : weir_method_name(method);
    const char *operation = direction_name(index / METHOD_KINDS);
    int64_t calls = totals->sums[0][index], bytes = totals->sums[1][index];
    struct weir_size_text took = in_seconds(totals->greatest[0][index]);
    struct weir_size_text predicted = in_seconds(totals->greatest[2][index]);

    if (json)
        fprintf(out,
                "{\"op\":\"%s\",\"method\":\"%s\",\"calls\":%" PRId64 ",\"bytes\":%" PRId64
                ",\"seconds\":%s,\"predicted_seconds\":%s,\"pattern\":\"%s\",\"why\":\"%s\"}",
                operation, method_name, calls, bytes, took.text, predicted.text, words->pattern,
                words->why);
    else
        fprintf(out,
                "  %-5s %s in %" PRId64 " call%s, %s s (predicted %s s)\n"
                "        pattern: %s\n        method:  %s (%s)\n",
                operation, weir_size_format(bytes).text, calls, calls == 1 ? "" : "s", took.text,
                predicted.text, words->pattern, method_name, words->why);
}

static void put_heading(FILE *out, const struct team *team, const char *name,
                        const char *file_system, bool json)
{
    char shown[1024];

    if (json) {
        fputs("{\"file\":", out);
        weir_text_put_json(out, name);
        fprintf(out, ",\"ranks\":%d,\"nodes\":%d,\"file_system\":\"%s\",\"accesses\":[", team->size,
                team->node_count, file_system);
        return;
    }
    snprintf(shown, sizeof(shown), "%s", name);
    weir_text_defuse(shown);
    fprintf(out, "weir: %s: %d rank%s on %d %snode%s, %s\n", shown, team->size,
            team->size == 1 ? "" : "s", team->node_count, team->ranks_per_node ? "simulated " : "",
            team->node_count == 1 ? "" : "s", file_system);
}

void stats_print(const struct stats *stats, const struct team *team, const char *name,
                 const char *file_system, bool json)
{
    struct totals totals;
    char *text = NULL;
    size_t length;
    /* One write, so that the reports of different files do not mix. */
    FILE *out = team->rank == 0 ? open_memstream(&text, &length) : NULL;

    for (int i = 0; i < ROWS; i++) {
        const struct stats_row *row = &stats->rows[i / METHOD_KINDS][i % METHOD_KINDS];

        totals.sums[0][i] = row->calls;
        totals.sums[1][i] = row->bytes;
        totals.greatest[0][i] = row->time_ns;
        totals.greatest[1][i] = row->in_file.size;
        totals.greatest[2][i] = (int64_t)cost_min(row->predicted_ns, (double)LAYOUT_LIMIT);
    }
    team_reduce(team, totals.sums, 2 * ROWS, MPI_INT64_T, MPI_SUM);
    team_reduce(team, totals.greatest, 3 * ROWS, MPI_INT64_T, MPI_MAX);
    if (out)
        put_heading(out, team, name, file_system, json);
    for (int i = 0, shown = 0; i < ROWS; i++) {
        if (totals.sums[0][i] == 0)
            continue;
        struct words words = fetch_words(&stats->rows[i / METHOD_KINDS][i % METHOD_KINDS], team,
                                         totals.greatest[1][i]);
        if (out && json && shown++ > 0)
            fputc(',', out);
        if (out)
            put_row(out, &totals, i, &words, json);
    }
    if (out && json)
        fputs("]}\n", out);
    if (out && fclose(out) == 0)
        fputs(text, stderr);
    free(text);
}

static _Atomic bool opened_any, opened_in_memory;

void stats_note_open(bool in_memory)
{
    opened_any = true;
    if (in_memory)
        opened_in_memory = true;
}

void stats_print_misses(const struct settings *settings)
{
    if (settings->stats == STATS_OFF)
        return;
    if (!opened_any)
        weir_warn("no file was served on rank 0; Weir sees only those opened through MPI-IO");
    else if (!order_watch->sees_mpi && settings->buffer != BUFFERING_NEVER)
        weir_warn(
            "nothing was buffered, since Weir cannot be sure to see this program's MPI calls");
    if (settings->mem_pattern[0] && !opened_in_memory)
        weir_warn("--mem '%s' matched no file that rank 0 opened", settings->mem_pattern);
}
