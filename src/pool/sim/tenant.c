#include "pool/sim/tenant.h"

#include <errno.h>
#include <math.h>
#include <strings.h>
#include <unistd.h>

#include "chart/format.h"
#include "common/fail.h"
#include "common/option.h"
#include "common/text.h"
#include "pool/engine/settings.h"

enum {
    LARGE_REQUEST_BYTES = 32 * 1024,
    PAGE_BYTES = 16 * 1024,
    OPEN_DEPTH = 256,
    TRACE_DEPTH_PER_CHANNEL = 8
};

/* An open loop that asks for more of its guarantee than this is slowed, unless told its speed. */
static const double MOST_OPEN_LOAD = 0.2;

const char *const tenant_kind_names[] = { "auto", "latency", "bandwidth", NULL };

struct settings {
    int kind, format, phases;
    const char *speed, *channels;
    int64_t depth, target_ns, count;
};

#define AT(field) offsetof(struct settings, field)

static const char *const PHASES[] = { "time", "work", NULL };

static const struct weir_option KEYS[] = {
    { "kind", WEIR_OPT_CHOICE, AT(kind), .choices = tenant_kind_names },
    { "format", WEIR_OPT_CHOICE, AT(format), .choices = trace_format_names },
    { "phases", WEIR_OPT_CHOICE, AT(phases), .choices = PHASES },
    { "speed", WEIR_OPT_WORD, .offset = AT(speed) },
    { "channels", WEIR_OPT_WORD, .offset = AT(channels) },
    { "depth", WEIR_OPT_NUMBER, AT(depth), .min = 1, .max = TENANT_MOST_DEPTH },
    { "target", WEIR_OPT_DURATION, AT(target_ns), .min = 1000, .max = 60 * SECOND_NS },
    { "count", WEIR_OPT_NUMBER, AT(count), "1", .min = 1, .max = 64 },
    { 0 },
};

int tenant_parse_real(const char *name, const char *text, double least, double most, double *value,
                      struct weir_error *err)
{
    char *end;
    double number = strtod(text, &end);

    if (*end == '/')
        number /= strtod(end + 1, &end);
    else if (*end == '%' && end++)
        number /= 100;
    if (*end || !(number >= least && number <= most))
        return weir_fail(err, -EDOM, "%s: '%.60s' is not a number from %g to %g", name, text, least,
                         most);
    *value = number;
    return 0;
}

/* Cuts the settings off the end of `text`. A file's own name may hold commas and equals signs. */
static int take_settings(char *text, struct settings *settings, struct weir_error *err)
{
    char *comma, *equals;

    weir_options_reset(KEYS, settings);
    while (access(text, F_OK) != 0 && (comma = strrchr(text, ',')) &&
           (equals = strchr(comma, '='))) {
        *comma = *equals = '\0';
        const struct weir_option *key = weir_options_find(KEYS, comma + 1);

        if (!key)
            return weir_fail(err, -EDOM, "unknown setting '%.60s'; the nearest is '%s'", comma + 1,
                             weir_options_nearest(KEYS, comma + 1)->name);
        if (weir_option_parse(key, equals + 1, settings, err) < 0)
            return -EDOM;
    }
    return 0;
}

static int apply_settings(const struct settings *s, struct tenant *tenant, struct weir_error *err)
{
    double channels = 0;

    *tenant = (struct tenant){
        .kind = s->kind, .depth = (int)s->depth, .target_ns = s->target_ns, .fixed_work = s->phases
    };
    if ((s->speed && tenant_parse_real("speed", s->speed, 1e-4, 1e6, &tenant->speed, err) < 0) ||
        (s->channels &&
         tenant_parse_real("channels", s->channels, 1 / 16.0, POOL_CHANNELS, &channels, err) < 0))
        return -EDOM;
    if (channels > 1 && channels != floor(channels))
        return weir_fail(err, -EDOM, "channels: %g is neither whole nor a fraction of one",
                         channels);
    tenant->parts = (int)lround(channels * CHANNEL_PARTS);
    return 0;
}

static int find_work(const char *word, enum trace_format format, struct tenant *tenant,
                     struct weir_error *err)
{
    const struct preset *nearest = presets;
    const char *slash = strrchr(word, '/');

    for (const struct preset *preset = presets + 1; preset->name; preset++)
        if (weir_text_distance(word, preset->name) < weir_text_distance(word, nearest->name))
            nearest = preset;
    if (strcasecmp(word, nearest->name) == 0) {
        strcpy(tenant->name, nearest->name);
        tenant->workload = nearest->workload;
        return 0;
    }
    if (!strpbrk(word, "/.") && access(word, F_OK) != 0)
        return strchr(word, ',')
                   ? weir_fail(err, -EDOM,
                               "'%.200s': only KEY=VALUE may follow a comma; give each tenant its "
                               "own --tenant",
                               word)
                   : weir_fail(err, -EDOM,
                               "'%.200s' is neither a file nor a preset; the nearest is '%s'", word,
                               nearest->name);
    snprintf(tenant->name, sizeof(tenant->name), "%s", slash ? slash + 1 : word);
    weir_text_defuse(tenant->name);
    return trace_load(word, format, &tenant->trace, err);
}

int tenant_parse(const char *text, struct tenant *tenant, int *copies, struct weir_error *err)
{
    char *word = weir_copy(text);
    struct weir_error cause;
    struct settings settings;
    int rc;

    if ((rc = take_settings(word, &settings, &cause)) < 0 ||
        (rc = apply_settings(&settings, tenant, &cause)) < 0)
        weir_error_format(err, "%.200s: %.190s", text, cause.text);
    else
        rc = find_work(word, settings.format, tenant, err);
    *copies = (int)settings.count;
    free(word);
    return rc;
}

enum tenant_kind tenant_kind(const struct tenant *tenant)
{
    const struct trace *trace = tenant->trace;

    if (tenant->kind != TENANT_AUTO)
        return tenant->kind;
    if (!trace)
        return tenant->workload.closed_loop ? TENANT_BANDWIDTH : TENANT_LATENCY;
    /* The direction that moves more bytes tells what the tenant is there for. */
    int64_t requests = trace->read_bytes > trace->write_bytes
                           ? trace->reads
                           : trace->accesses.count - trace->reads;

    return max64(trace->read_bytes, trace->write_bytes) >= requests * LARGE_REQUEST_BYTES
               ? TENANT_BANDWIDTH
               : TENANT_LATENCY;
}

/* A small request keeps a chip about as busy as a whole page does. */
static double open_speed(const struct trace *trace, int64_t guaranteed_bytes_per_s)
{
    int64_t cost_bytes =
        max64(trace->read_bytes + trace->write_bytes, trace->accesses.count * PAGE_BYTES);
    double load = (double)cost_bytes * 1e9 / (double)trace->period_ns;

    return fmin(1, MOST_OPEN_LOAD * (double)guaranteed_bytes_per_s / load);
}

struct tenant tenant_settled(const struct tenant *tenant, int64_t guaranteed_bytes_per_s)
{
    struct tenant t = *tenant;
    double depth = t.trace || !t.workload.depth ? TRACE_DEPTH_PER_CHANNEL : t.workload.depth;

    t.kind = tenant_kind(tenant);
    if (t.speed == 0)
        t.speed = !t.trace                     ? 1
                  : t.kind == TENANT_BANDWIDTH ? INFINITY
                                               : open_speed(t.trace, guaranteed_bytes_per_s);
    if (t.depth == 0)
        t.depth = t.kind == TENANT_LATENCY ? OPEN_DEPTH
                                           : (int)fmax(2, ceil(depth * t.parts / CHANNEL_PARTS));
    t.depth = (int)min64(t.depth, TENANT_MOST_DEPTH);
    return t;
}

char *tenant_describe(const struct tenant *t)
{
    char loop[48] = "open loop", pace[48] = "", work[96] = "generated";

    if (t->kind == TENANT_BANDWIDTH)
        snprintf(loop, sizeof(loop), "closed loop of depth %d%s", t->depth,
                 t->trace        ? ""
                 : t->fixed_work ? ", phases of fixed work"
                                 : ", timed phases");
    if (isinf(t->speed))
        strcpy(pace, ", times ignored");
    else if (t->speed != 1 || t->trace)
        snprintf(pace, sizeof(pace), ", at %.3g times its speed", t->speed);
    if (t->trace)
        snprintf(work, sizeof(work), "%.16s requests in %.16s, looped",
                 CHART_TEXT(UNIT_COUNT, t->trace->accesses.count),
                 CHART_TEXT(UNIT_SECONDS, (double)t->trace->period_ns / 1e9));
    return weir_print("%s; %s%s", work, loop, pace);
}
