#include "mem/admin/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "common/text.h"

static const char *const REDUNDANCY_NAMES[] = { "none", "mirror", "parity" };

static const char *const ADVICE[] = {
    [STATE_CLEAN] = "the file on disk has the same bytes",
    [STATE_DIRTY] = "not on disk; 'weir mem flush' writes it",
    [STATE_FLUSHING] = "a job is writing it to disk",
    [STATE_WRITING] = "a job has it open for writing",
    [STATE_DEGRADED] = "readable through its redundancy; run 'weir mem rebuild'",
    [STATE_LOST] = "more is missing than redundancy covers; are all its nodes in this job?",
    [STATE_INCOMPLETE] = "a job died while writing it",
    [STATE_STALE] = "the file on disk has changed, so these fragments are not served",
};

/* Fragments in a row that are alike. */
struct span {
    int64_t low, high;
    int node; /* -1: none */
    const char *kind;
};

static struct span span_of(const struct global_state *global, const struct entry *entry)
{
    int64_t low = fragment_start(entry->holding.index);
    const char *kind = global_state_can_recover(global, entry) ? "recoverable"
                       : entry_is_missing(entry)               ? "missing"
                       : entry->holding.staged                 ? "spilled"
                       : entry->holding.damaged                ? "corrupt, but on disk"
                       : entry->dirty                          ? "dirty"
                                                               : "clean";

    return (struct span){ low, low + fragment_bytes_below(entry->holding.index, global->head.size),
                          entry->held ? entry->holding.node : -1, kind };
}

static bool next_span(const struct global_state *global, int64_t *at, struct span *span)
{
    if (*at == global->entries.count)
        return false;
    for (*span = span_of(global, &global->entries.at[(*at)++]); *at < global->entries.count;
         ++*at) {
        struct span next = span_of(global, &global->entries.at[*at]);

        if (next.low != span->high || next.node != span->node || strcmp(next.kind, span->kind) != 0)
            break;
        span->high = next.high;
    }
    return true;
}

static const char *protection_of(const struct status *status)
{
    if (!status->is_protected)
        return "none";
    return status->dirty_bytes > 0        ? REDUNDANCY_NAMES[status->global.head.redundancy % 3]
           : status->state == STATE_CLEAN ? "disk"
                                          : "none";
}

static void put_path(const char *path)
{
    char shown[PATH_MAX];

    weir_text_defuse(strcpy(shown, path));
    puts(shown);
}

#define ROW "%-10s  %9s  %9s  %-10s  %-16s  %-9s  "

void print_list_heading(void)
{
    printf(ROW "PATH\n", "STATE", "SIZE", "HELD", "PROTECTION", "USED", "ONLY COPY");
}

void print_list_row(const struct status *status)
{
    time_t used = status->global.used_s;
    char date[32] = "";
    struct tm parts;

    if (localtime_r(&used, &parts))
        strftime(date, sizeof(date), "%F %R", &parts);
    printf(ROW, state_names[status->state], weir_size_format(status->global.head.size).text,
           weir_size_format(status->held_bytes).text, protection_of(status), date,
           status->is_only_copy ? "yes" : "no");
    put_path(status->global.path);
}

void print_details(const struct status *status, int node_count)
{
    const struct global_state *global = &status->global;
    struct span span;

    put_path(global->path);
    printf("  state       %s: %s\n", state_names[status->state], ADVICE[status->state]);
    printf("  only copy   %s\n",
           status->is_only_copy ? "yes: to drop it loses bytes" : "no: it is safe to drop");
    if (status->is_partial)
        printf("  on disk     " BACKING_PARTIAL_TEXT "\n");
    printf("  size        %s (%" PRId64 " bytes)\n", weir_size_format(global->head.size).text,
           global->head.size);
    printf("  held        %s on %d node%s, and %s of redundancy\n",
           weir_size_format(status->held_bytes).text, node_count, node_count == 1 ? "" : "s",
           weir_size_format(status->parity_bytes).text);
    printf("  unflushed   %s\n", weir_size_format(status->dirty_bytes).text);
    printf("  redundancy  %s\n", REDUNDANCY_NAMES[global->head.redundancy % 3]);
    printf("  protection  %s\n", protection_of(status));
    for (int64_t at = 0; next_span(global, &at, &span);) {
        char bytes[48], node[24] = "no node";

        sprintf(bytes, "%" PRId64 "-%" PRId64, span.low, span.high - 1);
        if (span.node >= 0)
            sprintf(node, "node %d", span.node);
        printf("  bytes       %-27s %-10s %s\n", bytes, node, span.kind);
    }
}

void print_json(const struct status *status, bool details)
{
    const struct global_state *global = &status->global;
    const char *separator = "";
    struct span span;

    fputs("{\"path\":", stdout);
    weir_text_put_json(stdout, global->path);
    printf(",\"state\":\"%s\",\"size\":%" PRId64 ",\"held_bytes\":%" PRId64
           ",\"dirty_bytes\":%" PRId64 ",\"redundancy_bytes\":%" PRId64
           ",\"redundancy\":\"%s\",\"protection\":\"%s\",\"used\":%" PRId64,
           state_names[status->state], global->head.size, status->held_bytes, status->dirty_bytes,
           status->parity_bytes, REDUNDANCY_NAMES[global->head.redundancy % 3],
           protection_of(status), global->used_s);
    printf(",\"only_copy\":%s,\"half_written\":%s", status->is_only_copy ? "true" : "false",
           status->is_partial ? "true" : "false");
    if (details)
        fputs(",\"fragments\":[", stdout);
    for (int64_t at = 0; details && next_span(global, &at, &span); separator = ",") {
        printf("%s{\"offset\":%" PRId64 ",\"bytes\":%" PRId64 ",\"state\":\"%s\",\"node\":",
               separator, span.low, span.high - span.low, span.kind);
        if (span.node < 0)
            fputs("null}", stdout);
        else
            printf("%d}", span.node);
    }
    fputs(details ? "]}" : "}", stdout);
}
