#include "tune/daemon/status.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "chart/format.h"
#include "common/clock.h"
#include "common/fail.h"
#include "common/units.h"
#include "document/document.h"
#include "tune/client/probe.h"
#include "tune/daemon/state.h"

/* What is shown of one device. Rates are NaN without two probes. */
struct line {
    const struct status_row *row;
    const struct claim *claim; /* NULL unless the daemon changed or yielded something */
    double rate[WAYS], latency_seconds, rpc_bytes, mean_in_flight;
};

/* A row starts with its device, and so does a claim. Both come in order. */
static const struct status_row *find_row(const struct snapshot *snapshot,
                                         const struct device *device)
{
    return snapshot->rows.at ? bsearch(device, snapshot->rows.at, snapshot->rows.count,
                                       sizeof(struct status_row), device_compare)
                             : NULL;
}

struct snapshot status_take(const struct node *node, const struct snapshot *earlier)
{
    struct snapshot snapshot = { .time_ns = weir_clock_ns() };
    device_list devices = { 0 };

    node_list(node, &devices);
    WEIR_EACH (device, &devices) {
        const struct status_row *before = find_row(earlier, device);
        struct status_row *row = weir_push(&snapshot.rows);
        struct weir_error err;

        *row = (struct status_row){ *device, .reading = reading_unknown() };
        row->garbled = probe_counters(node, device, &row->reading, &err) == -EINVAL ||
                       probe_rest(node, device, &row->reading, &err) == -EINVAL;
        if (row->garbled && !(before && before->garbled))
            weir_warn("%s: %s; skipping it", device->name, err.text);
    }
    free(devices.at);
    return snapshot;
}

static struct line line_of(const struct node *node, const struct snapshot *earlier,
                           const struct snapshot *now, const struct status_row *row)
{
    const struct status_row *before = find_row(earlier, &row->device);
    struct line line = { row, NULL, { NAN, NAN }, NAN, NAN, NAN };
    struct traffic t;

    if (!before || before->reading.counters.bytes[WAY_READ] == UNKNOWN ||
        !traffic_between(&before->reading, &row->reading,
                         (double)(now->time_ns - earlier->time_ns) / SECOND_NS, node->page_bytes,
                         &t))
        return line;
    for (int way = 0; way < WAYS; way++)
        line.rate[way] = (double)t.bytes[way] / t.seconds;
    line.mean_in_flight = traffic_mean_in_flight(&t);
    if (traffic_rpcs(&t) > 0) {
        line.latency_seconds = traffic_latency(&t);
        line.rpc_bytes = traffic_rpc_bytes(&t);
    }
    return line;
}

/* `name` may hold a %s for the direction. */
static void add_pair(json_t *fields, const char *name, const int64_t values[WAYS])
{
    for (int way = 0; way < WAYS; way++) {
        char *key = weir_print(name, way_names[way]);

        json_object_set_new(fields, key, document_count(values[way]));
        free(key);
    }
}

static void describe_osc(json_t *fields, const struct line *line)
{
    const struct reading *r = &line->row->reading;

    add_pair(fields, "%s_rpcs", r->counters.rpcs);
    add_pair(fields, "%s_rpc_us", r->counters.rpc_us);
    add_pair(fields, "%s_in_flight", r->in_flight);
    add_pair(fields, "pending_%s_pages", r->pending_pages);
    json_object_update_new(
        fields,
        json_pack("{ss? so so so so so so so}", "state", *r->state ? r->state : NULL, "active",
                  r->active == UNKNOWN ? json_null() : json_boolean(r->active), "cur_dirty_bytes",
                  document_count(r->dirty_bytes), "cur_grant_bytes", document_count(r->grant_bytes),
                  "max_brw_size", document_count(r->max_rpc_bytes), "latency_seconds",
                  document_real(line->latency_seconds), "mean_rpc_bytes",
                  document_real(line->rpc_bytes), "mean_in_flight",
                  document_real(line->mean_in_flight)));
}

static json_t *describe(const struct line *line)
{
    const struct status_row *row = line->row;
    json_t *fields = json_pack("{ss}", "name", row->device.name);
    json_t *original = json_object(), *yielded = json_array();

    for (int knob = 0; knob < KNOBS; knob++) {
        const char *name = node_file_names[knob];

        if (knobs[knob].kind != row->device.kind)
            continue;
        json_object_set_new(fields, name, document_count(row->reading.setting.of[knob]));
        if (line->claim && line->claim->original.of[knob] != line->claim->current.of[knob])
            json_object_set_new(original, name, json_integer(line->claim->original.of[knob]));
        if (line->claim && line->claim->yielded & 1U << knob)
            json_array_append_new(yielded, json_string(name));
    }
    add_pair(fields, "%s_bytes", row->reading.counters.bytes);
    if (row->device.kind == DEVICE_OSC)
        describe_osc(fields, line);
    json_object_update_new(fields,
                           json_pack("{so so so so}", "read_bytes_per_second",
                                     document_real(line->rate[WAY_READ]), "write_bytes_per_second",
                                     document_real(line->rate[WAY_WRITE]), "original", original,
                                     "yielded", yielded));
    return fields;
}

static void put_knob(const struct line *line, enum node_file knob, int width)
{
    const struct claim *claim = line->claim;
    int64_t value = line->row->reading.setting.of[knob];
    char cell[48] = "-";

    if (claim && claim->original.of[knob] != claim->current.of[knob])
        snprintf(cell, sizeof(cell), "%" PRId64 ">%" PRId64, claim->original.of[knob], value);
    else if (value != UNKNOWN)
        snprintf(cell, sizeof(cell), "%" PRId64 "%s", value,
                 claim && claim->yielded & 1U << knob ? "*" : "");
    printf(" %*s", width, cell);
}

static double known(int64_t count)
{
    return count < 0 ? NAN : (double)count;
}

static void put_line(const struct line *line, int width, bool has_rates)
{
    const struct reading *r = &line->row->reading;

    printf("%-*s", width, line->row->device.name);
    for (int way = 0; way < WAYS; way++)
        printf(" %12s", has_rates ? CHART_TEXT(UNIT_RATE, line->rate[way])
                                  : CHART_TEXT(UNIT_BYTES, known(r->counters.bytes[way])));
    for (int knob = 0; knob < KNOBS; knob++)
        if (knobs[knob].kind == line->row->device.kind)
            put_knob(line, knob, 10);
    if (line->row->device.kind == DEVICE_OSC)
        printf(" %6s %9s %10s  %s",
               CHART_TEXT(UNIT_COUNT, known(r->in_flight[WAY_READ] + r->in_flight[WAY_WRITE])),
               CHART_TEXT(UNIT_SECONDS, line->latency_seconds),
               CHART_TEXT(UNIT_BYTES, known(r->dirty_bytes)),
               r->active == 0 ? "INACTIVE"
               : *r->state    ? r->state
                              : "-");
    puts(r->setting.of[KNOB_DIRTY] == 0 ? ", no cache: not tuned" : "");
}

static void put_table(const struct line *lines, int64_t count, enum device_kind kind,
                      bool has_rates)
{
    static const char *const names[] = { "OSC", "MOUNT" };
    static const char *const tails[] = {
        "     PAGES   MAX RPCS   DIRTY MB   RPCS   LATENCY      DIRTY  STATE",
        "  AHEAD MB   PER FILE"
    };
    int width = 0;
    bool any = false;

    for (const struct line *line = lines; line < lines + count; line++) {
        width = (int)max64(width, (int64_t)strlen(line->row->device.name));
        any |= line->row->device.kind == kind;
    }
    if (any)
        printf("%-*s %12s %12s %s\n", width, names[kind], "READ", "WRITE", tails[kind]);
    for (const struct line *line = lines; line < lines + count; line++)
        if (line->row->device.kind == kind)
            put_line(line, width, has_rates);
}

/* A listing has no state, and a user who is not root may not see it. */
static void load_claims(const char *root, claim_list *claims)
{
    struct weir_error err;
    bool orphaned = false;
    int rc = state_load(root, claims, &orphaned, &err);

    claims->count = rc < 0 ? 0 : claims->count;
    if (rc < 0 && rc != -EACCES && rc != -ENOTDIR)
        weir_warn("%s", err.text);
    else if (orphaned)
        weir_warn("the daemon was killed; 'weir tune restore' sets back what it changed");
    weir_sort(claims, device_compare);
}

void status_print(const struct node *node, const char *root, const struct snapshot *earlier,
                  const struct snapshot *now, bool json)
{
    struct line *lines = weir_new(struct line, now->rows.count);
    claim_list claims = { 0 };
    int64_t count = 0;

    load_claims(root, &claims);
    WEIR_EACH (row, &now->rows) {
        lines[count] = line_of(node, earlier, now, row);
        if (claims.at)
            lines[count].claim =
                bsearch(&row->device, claims.at, claims.count, sizeof(*claims.at), device_compare);
        count += !row->garbled;
    }
    if (json) {
        json_t *lists[DEVICE_KINDS] = { json_array(), json_array() };

        for (const struct line *line = lines; line < lines + count; line++)
            json_array_append_new(lists[line->row->device.kind], describe(line));
        document_print(stdout, json_pack("{sI so so}", "page_bytes", (json_int_t)node->page_bytes,
                                         "oscs", lists[DEVICE_OSC], "mounts", lists[DEVICE_MOUNT]));
    } else {
        for (int kind = 0; kind < DEVICE_KINDS; kind++)
            put_table(lines, count, kind, earlier->rows.count > 0);
        fputs(claims.count ? "\nA>B: changed from A by weir tune. *: yielded to someone else.\n"
                           : "",
              stdout);
    }
    free(claims.at);
    free(lines);
}
