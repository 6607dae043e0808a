/* Lines are matched by name, since releases and vendors add their own and pad them differently. */
#include "tune/client/reading.h"

#include <ctype.h>
#include <errno.h>

#include "common/units.h"

/* Far above any gauge, and low enough to multiply by a page size. */
#define LARGEST_GAUGE (INT64_C(1) << 44)

const char *const way_names[WAYS] = { "read", "write" };

struct reading reading_unknown(void)
{
    struct reading reading;

    memset(&reading, UNKNOWN, sizeof(reading));
    reading.state[0] = '\0';
    return reading;
}

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');

    return end ? end + 1 : NULL;
}

/* What follows `name` at the start of the line; NULL if it starts otherwise. */
static const char *after(const char *line, const char *name)
{
    size_t length = strlen(name);

    if (*line != *name || strncmp(line, name, length) != 0 || !strchr(" \t:", line[length]))
        return NULL;
    line = skip_blanks(line + length);
    return skip_blanks(line + (*line == ':'));
}

static const char *find(const char *text, const char *name)
{
    const char *value = NULL;

    for (const char *line = text; line && !value; line = next_line(line))
        value = after(skip_blanks(line), name);
    return value;
}

/* Returns what follows the number, or NULL. Passes NULL on. */
static const char *take_number(const char *text, int64_t *number)
{
    if (!text || !isdigit((unsigned char)*(text = skip_blanks(text))))
        return NULL;
    for (*number = 0; isdigit((unsigned char)*text); text++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *text - '0', number))
            return NULL;
    return text;
}

static bool take_gauge(const char *text, int64_t *gauge)
{
    return (text = take_number(text, gauge)) && *gauge <= LARGEST_GAUGE &&
           (!*text || isspace((unsigned char)*text));
}

static bool add(int64_t *sum, int64_t more)
{
    return !__builtin_add_overflow(*sum, more, sum);
}

struct tally {
    int64_t count, least, most, sum;
};

/* `NAME COUNT samples [UNIT] MIN MAX SUM`. A counter that is still 0 has no line. */
static bool take_tally(const char *text, const char *name, struct tally *tally)
{
    *tally = (struct tally){ 0 };
    if (!(text = find(text, name)))
        return true;
    if (!(text = take_number(text, &tally->count)) || *(text += strcspn(text, "]\n")) != ']')
        return false;
    text = take_number(take_number(text + 1, &tally->least), &tally->most);
    return (text = take_number(text, &tally->sum)) && (!*text || isspace((unsigned char)*text));
}

static int64_t count_of(const char *text, const char *name)
{
    int64_t count;

    return take_number(find(text, name), &count) ? count : 0;
}

static bool parse_mdc_stats(const char *text, struct counters *counters)
{
    static const char *const upkeep[] = { "obd_ping", "ldlm_cancel", "mds_statfs" };
    struct tally time;

    if (!take_tally(text, "req_waittime", &time))
        return false;
    counters->data_rpcs = max64(count_of(text, "ost_read"), count_of(text, "ost_write"));
    counters->rpcs[WAY_READ] = time.count;
    counters->rpc_us[WAY_READ] = time.sum;
    counters->fastest_us[WAY_READ] = counters->fastest_us[WAY_WRITE] = time.least;
    for (int i = 0; i < WEIR_COUNT_OF(upkeep); i++)
        if (!take_tally(text, upkeep[i], &time) || !add(&counters->upkeep_rpcs, time.count) ||
            !add(&counters->upkeep_us, time.sum))
            return false;
    return true;
}

static bool parse_metadata_calls(const char *text, struct counters *counters)
{
    static const char *const names[] = { "open",   "getattr", "setattr", "truncate",
                                         "unlink", "link",    "mkdir",   "rmdir",
                                         "rename", "symlink", "readdir" };

    counters->opens = count_of(text, "open");
    counters->getattrs = count_of(text, "getattr");
    for (int i = 0; i < WEIR_COUNT_OF(names); i++)
        if (!add(&counters->metadata_calls, count_of(text, names[i])))
            return false;
    return true;
}

static bool parse_transfers(const char *text, struct counters *counters)
{
    static const char *const names[WAYS][2] = { { "read_bytes", "ost_read" },
                                                { "write_bytes", "ost_write" } };
    struct tally bytes, time;

    for (int way = 0; way < WAYS; way++) {
        if (!take_tally(text, names[way][0], &bytes) || !take_tally(text, names[way][1], &time))
            return false;
        counters->bytes[way] = bytes.sum;
        counters->rpcs[way] = bytes.count;
        counters->rpc_us[way] = time.sum;
        counters->fastest_us[way] = time.least;
        counters->largest_bytes = max64(counters->largest_bytes, bytes.most);
    }
    return true;
}

static bool parse_stats(const char *text, enum device_kind kind, struct counters *counters)
{
    *counters = (struct counters){ .start_seconds = count_of(text, "start_time") };
    return find(text, "snapshot_time") &&
           (kind == DEVICE_MDC ? parse_mdc_stats : parse_transfers)(text, counters) &&
           (kind != DEVICE_MOUNT || parse_metadata_calls(text, counters));
}

/* The first table counts the modifying RPCs, by how many were in flight. */
static bool parse_mdc_rpc_stats(const char *text, struct reading *r)
{
    const char *row = find(text, "rpcs in flight"), *rest;

    r->modify_rpcs = 0;
    r->pending_pages[WAY_READ] = count_of(text, "pending read pages");
    for (int64_t depth, count; row && (rest = take_number(row = next_line(row), &depth));)
        if (*rest != ':' || !take_number(rest + 1, &count) || !add(&r->modify_rpcs, count))
            return false;
    return take_gauge(find(text, "modify_RPCs_in_flight"), &r->modify_in_flight);
}

static bool parse_rpc_stats(const char *text, struct reading *r)
{
    const char *row = find(text, "pages per rpc");

    for (int64_t pages; row && take_number(row = next_line(row), &pages);)
        r->largest_pages = pages;
    return take_gauge(find(text, "read RPCs in flight"), &r->in_flight[WAY_READ]) &&
           take_gauge(find(text, "write RPCs in flight"), &r->in_flight[WAY_WRITE]) &&
           take_gauge(find(text, "pending read pages"), &r->pending_pages[WAY_READ]) &&
           take_gauge(find(text, "pending write pages"), &r->pending_pages[WAY_WRITE]);
}

/* An import that has never connected has only its state. */
static bool parse_import(const char *text, struct reading *r)
{
    const char *state = find(text, "state");
    const char *limit = find(text, "max_brw_size"), *block = find(text, "grant_block_size");
    size_t length = state ? strspn(state, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") : 0;

    if (length == 0 || length >= sizeof(r->state))
        return false;
    *(char *)mempcpy(r->state, state, length) = '\0';
    take_number(find(text, "generation"), &r->generation);
    return (!limit || take_gauge(limit, &r->max_rpc_bytes)) &&
           (!block || take_gauge(block, &r->block_bytes));
}

/* A server that does not say takes one modifying RPC at a time. */
static bool parse_mdc_import(const char *text, struct reading *r)
{
    const char *in_flight = find(text, "inflight"), *limit = find(text, "max_mod_rpcs");

    r->server_modify_limit = 1;
    return parse_import(text, r) && (!limit || take_gauge(limit, &r->server_modify_limit)) &&
           (!in_flight || take_gauge(in_flight, &r->in_flight[WAY_READ]));
}

static bool parse_read_ahead_stats(const char *text, struct reading *r)
{
    r->read_ahead_pages = count_of(text, "hits");
    r->read_ahead_misses = count_of(text, "misses");
    return find(text, "snapshot_time");
}

static bool parse_single(const char *text, int64_t *number)
{
    const char *rest = take_number(text, number);

    return rest && *number <= LARGEST_GAUGE && !rest[strspn(rest, " \t\r\n")];
}

static bool parse_mib(const char *text, int64_t *kib)
{
    double mib = strtod(text, NULL);

    if (!(mib > 0 && mib < INT32_MAX))
        return false;
    *kib = (int64_t)(mib * 1024);
    return true;
}

static bool parse(struct reading *r, enum device_kind kind, enum node_file file, const char *text)
{
    switch (file) {
    case FILE_STATS:
        return parse_stats(text, kind, &r->counters);
    case FILE_RPC_STATS:
        return (kind == DEVICE_MDC ? parse_mdc_rpc_stats : parse_rpc_stats)(text, r);
    case FILE_IMPORT:
        return (kind == DEVICE_MDC ? parse_mdc_import : parse_import)(text, r);
    case FILE_READ_AHEAD_STATS:
        return parse_read_ahead_stats(text, r);
    case FILE_ACTIVE:
        return parse_single(text, &r->active);
    case FILE_DIRTY_BYTES:
        return parse_single(text, &r->dirty_bytes);
    case FILE_GRANT_BYTES:
        return parse_single(text, &r->grant_bytes);
    case FILE_READ_RPC_MB:
        return parse_mib(text, &r->rpc_limit_kib[WAY_READ]);
    case FILE_WRITE_RPC_MB:
        return parse_mib(text, &r->rpc_limit_kib[WAY_WRITE]);
    default:
        return parse_single(text, &r->setting.of[file]) && r->setting.of[file] <= INT32_MAX;
    }
}

int reading_parse(struct reading *reading, enum device_kind kind, enum node_file file,
                  const char *text)
{
    struct reading parsed = *reading;

    if (!parse(&parsed, kind, file, text))
        return -EINVAL;
    *reading = parsed;
    return 0;
}
