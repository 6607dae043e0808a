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
        !traffic_between(row->device.kind, &before->reading, &row->reading,
                         (double)(now->time_ns - earlier->time_ns) / SECOND_NS, node->page_bytes,
                         &t))
        return line;
    for (int way = 0; way < WAYS; way++)
        line.rate[way] =
            (double)(t.kind == DEVICE_MOUNT ? t.calls.bytes : t.bytes)[way] / t.seconds;
    line.mean_in_flight = traffic_mean_in_flight(&t);
    if (traffic_rpcs(&t) > 0) {
        line.latency_seconds = traffic_latency(&t);
        line.rpc_bytes = traffic_rpc_bytes(&t);
    }
    return line;
}

/* A daemon may have been killed before it could note that its write had worked. */
static bool is_changed(const struct line *line, enum node_file knob)
{
    const struct claim *claim = line->claim;
    int64_t value = line->row->reading.setting.of[knob];

    return claim && value != claim->original.of[knob] &&
           (value == claim->current.of[knob] || value == claim->intended.of[knob]);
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

static void describe_mdc(json_t *fields, const struct line *line)
{
    const struct reading *r = &line->row->reading;

    json_object_update_new(
        fields, json_pack("{ss? so so so so so so so}", "state", *r->state ? r->state : NULL,
                          "rpcs", document_count(r->counters.rpcs[WAY_READ]), "in_flight",
                          document_count(r->in_flight[WAY_READ]), "modify_in_flight",
                          document_count(r->modify_in_flight), "max_mod_rpcs",
                          document_count(r->server_modify_limit), "rpcs_per_second",
                          document_real(line->rate[WAY_READ] + line->rate[WAY_WRITE]),
                          "latency_seconds", document_real(line->latency_seconds), "mean_in_flight",
                          document_real(line->mean_in_flight)));
}

static json_t *describe(const struct line *line)
{
    const struct status_row *row = line->row;
    json_t *fields = json_pack("{ss}", "name", row->device.name);
    json_t *original = json_object(), *yielded = json_array();

    EACH_KNOB (knob, row->device.kind) {
        const char *name = node_file_names[knob];

        if (knobs[row->device.kind][knob].highest == 0)
            continue;
        json_object_set_new(fields, name, document_count(row->reading.setting.of[knob]));
        if (is_changed(line, knob))
            json_object_set_new(original, name, json_integer(line->claim->original.of[knob]));
        if (line->claim && line->claim->yielded & 1U << knob)
            json_array_append_new(yielded, json_string(name));
    }
    json_object_update_new(fields, json_pack("{so so}", "original", original, "yielded", yielded));
    if (row->device.kind == DEVICE_MDC) {
        describe_mdc(fields, line);
        return fields;
    }
    add_pair(fields, "%s_bytes", row->reading.counters.bytes);
    if (row->device.kind == DEVICE_OSC)
        describe_osc(fields, line);
    json_object_update_new(
        fields, json_pack("{so so}", "read_bytes_per_second", document_real(line->rate[WAY_READ]),
                          "write_bytes_per_second", document_real(line->rate[WAY_WRITE])));
    return fields;
}

static void put_knob(const struct line *line, enum node_file knob, int width)
{
    const struct claim *claim = line->claim;
    int64_t value = line->row->reading.setting.of[knob];
    char cell[48] = "-";

    if (is_changed(line, knob))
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

static void put_amounts(const struct line *line, bool has_rates)
{
    const struct reading *r = &line->row->reading;
    double all = has_rates ? line->rate[WAY_READ] + line->rate[WAY_WRITE]
                           : known(r->counters.rpcs[WAY_READ]);
    double modifying = has_rates ? line->rate[WAY_WRITE] : known(r->modify_rpcs);

    for (int way = 0; way < WAYS; way++)
        if (line->row->device.kind == DEVICE_MDC)
            printf(" %*s%s", has_rates && !isnan(all) ? 10 : 12, CHART_COUNT(way ? modifying : all),
                   has_rates && !isnan(all) ? "/s" : "");
        else
            printf(" %12s", has_rates ? CHART_TEXT(UNIT_RATE, line->rate[way])
                                      : CHART_TEXT(UNIT_BYTES, known(r->counters.bytes[way])));
}

static void put_line(const struct line *line, int width, bool has_rates)
{
    const struct reading *r = &line->row->reading;
    enum device_kind kind = line->row->device.kind;

    printf("%-*s", width, line->row->device.name);
    put_amounts(line, has_rates);
    EACH_KNOB (knob, kind)
        if (knobs[kind][knob].highest > 0)
            put_knob(line, knob, 10);
    if (kind == DEVICE_MDC)
        printf(" %10s %6s %9s", CHART_COUNT(known(r->server_modify_limit)),
               CHART_COUNT(known(r->in_flight[WAY_READ])),
               CHART_TEXT(UNIT_SECONDS, line->latency_seconds));
    if (kind == DEVICE_OSC)
        printf(" %6s %9s %10s",
               CHART_COUNT(known(r->in_flight[WAY_READ] + r->in_flight[WAY_WRITE])),
               CHART_TEXT(UNIT_SECONDS, line->latency_seconds),
               CHART_TEXT(UNIT_BYTES, known(r->dirty_bytes)));
    if (kind != DEVICE_MOUNT)
        printf("  %s", r->active == 0 ? "INACTIVE" : *r->state ? r->state : "-");
    puts(r->setting.of[KNOB_DIRTY] == 0 ? ", no cache: not tuned" : "");
}

static void put_table(const struct line *lines, int64_t count, enum device_kind kind,
                      bool has_rates)
{
    static const char *const heads[DEVICE_KINDS][4] = {
        { "OSC", "READ", "WRITE",
          "     PAGES   MAX RPCS   DIRTY MB   RPCS   LATENCY      DIRTY  STATE" },
        { "MDC", "ALL RPCS", "MODIFYING",
          "  MAX RPCS    MAX MOD  MDT'S MAX   RPCS   LATENCY  STATE" },
        { "MOUNT", "READ", "WRITE", "  AHEAD MB   PER FILE   WHOLE MB  STATAHEAD" },
    };
    int width = 0;
    bool any = false;

    for (const struct line *line = lines; line < lines + count; line++) {
        width = (int)max64(width, (int64_t)strlen(line->row->device.name));
        any |= line->row->device.kind == kind;
    }
    if (any)
        printf("%-*s %12s %12s %s\n", width, heads[kind][0], heads[kind][1], heads[kind][2],
               heads[kind][3]);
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

static json_t *split_ids(const char *list)
{
    json_t *ids = json_array();

    for (size_t length; (length = strcspn(list, ",")) > 0; list += length + (list[length] == ','))
        json_array_append_new(ids, json_stringn(list, length));
    return ids;
}

json_t *status_describe_jobs(const struct jobs *jobs)
{
    return json_pack("{sb so so}", "paused", jobs->paused, "paused_for",
                     split_ids(jobs->ids[JOB_PAUSED]), "jobs", split_ids(jobs->ids[JOB_RUNNING]));
}

void status_print_pause(const struct jobs *jobs)
{
    const char *ids = jobs->ids[JOB_PAUSED];

    printf("Tuning is %spaused%s%s%s.\n", jobs->paused ? "" : "not ",
           jobs->paused_by_hand && *ids ? " for the node, and" : "",
           !*ids              ? ""
           : strchr(ids, ',') ? " for jobs "
                              : " for job ",
           ids);
}

void status_print(const struct node *node, const char *root, const struct snapshot *earlier,
                  const struct snapshot *now, bool json)
{
    struct line *lines = weir_new(struct line, now->rows.count);
    const struct jobs jobs = jobs_read(root);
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
        json_t *lists[DEVICE_KINDS] = { json_array(), json_array(), json_array() };
        json_t *fields = status_describe_jobs(&jobs);

        for (const struct line *line = lines; line < lines + count; line++)
            json_array_append_new(lists[line->row->device.kind], describe(line));
        json_object_update_new(fields,
                               json_pack("{sI so so so}", "page_bytes",
                                         (json_int_t)node->page_bytes, "oscs", lists[DEVICE_OSC],
                                         "mdcs", lists[DEVICE_MDC], "mounts", lists[DEVICE_MOUNT]));
        document_print(stdout, fields);
    } else {
        for (int kind = 0; kind < DEVICE_KINDS; kind++)
            put_table(lines, count, kind, earlier->rows.count > 0);
        fputs(claims.count ? "\nA>B: changed from A by weir tune. *: yielded to someone else.\n"
                           : "",
              stdout);
        if (*jobs.ids[JOB_RUNNING])
            printf("Jobs: %s\n", jobs.ids[JOB_RUNNING]);
        if (jobs.paused)
            status_print_pause(&jobs);
    }
    free(claims.at);
    free(lines);
}
