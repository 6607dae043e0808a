#include "tune/daemon/metrics.h"

#include <inttypes.h>
#include <time.h>

#include "common/replace.h"
#include "common/units.h"

#define PREFIX "weir_tune_"

void metrics_count(action_counts *counts, const char *action)
{
    WEIR_EACH (entry, counts)
        if (strcmp(entry->action, action) == 0) {
            entry->count++;
            return;
        }
    *weir_push(counts) = (struct action_count){ action, 1 };
}

static void put_head(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
}

enum knob_family {
    KNOB_VALUE,
    KNOB_ORIGINAL,
    KNOB_YIELDED,
    KNOB_LARGEST,
    KNOB_FAMILIES
};

static int64_t knob_figure(const struct claim *c, int knob, enum knob_family family)
{
    return family == KNOB_YIELDED    ? c->yielded >> knob & 1
           : family == KNOB_ORIGINAL ? c->original.of[knob]
                                     : c->current.of[knob];
}

static bool is_shown(const struct tuner *tuner, const struct target *t, int knob)
{
    return tuner->filesystems.at[t->filesystem].bounds && t->claim.current.of[knob] != UNKNOWN &&
           knobs[t->claim.device.kind][knob].highest > 0;
}

static void put_filesystem_knob(FILE *out, const char *name, enum knob_family family,
                                const struct tuner *tuner, int filesystem, int kind, int knob)
{
    int64_t count = 0, sum = 0, largest = 0;

    WEIR_EACH (t, &tuner->targets)
        if (t->filesystem == filesystem && (int)t->claim.device.kind == kind &&
            is_shown(tuner, t, knob)) {
            count++;
            sum += knob_figure(&t->claim, knob, family);
            largest = max64(largest, knob_figure(&t->claim, knob, family));
        }
    if (count > 0)
        fprintf(out, PREFIX "%s{filesystem=\"%s\",type=\"%s\",knob=\"%s\"} %g\n", name,
                tuner->filesystems.at[filesystem].name.text, node_kind_names[kind],
                node_file_names[knob],
                family == KNOB_LARGEST
                    ? (double)largest
                    : (double)sum / (family == KNOB_YIELDED ? 1 : (double)count));
}

static void put_knobs(FILE *out, const struct tuner *tuner, enum metrics_detail detail)
{
    static const char *const families[KNOB_FAMILIES][2] = {
        { "setting", "The value of a knob; of a file system, the mean." },
        { "original_setting", "The same, as it will be restored." },
        { "yielded", "Devices on which someone else changed a knob." },
        { "largest_setting", "The largest value of a knob on a file system." },
    };

    for (int family = 0; family < KNOB_FAMILIES && detail == METRICS_BY_FILESYSTEM; family++) {
        put_head(out, families[family][0], "gauge", families[family][1]);
        for (int filesystem = 0; filesystem < tuner->filesystems.count; filesystem++)
            for (int kind = 0; kind < DEVICE_KINDS; kind++)
                EACH_KNOB (knob, kind)
                    put_filesystem_knob(out, families[family][0], family, tuner, filesystem, kind,
                                        knob);
    }
    for (int family = 0; family < KNOB_LARGEST && detail == METRICS_BY_DEVICE; family++) {
        put_head(out, families[family][0], "gauge", families[family][1]);
        WEIR_EACH (t, &tuner->targets)
            EACH_KNOB (knob, t->claim.device.kind)
                if (is_shown(tuner, t, knob))
                    fprintf(out, PREFIX "%s{device=\"%s\",knob=\"%s\"} %" PRId64 "\n",
                            families[family][0], t->claim.device.name, node_file_names[knob],
                            knob_figure(&t->claim, knob, family));
    }
}

static const char *const TRAFFIC_FAMILIES[][2] = {
    { "bytes_total", "Bytes of finished RPCs." },
    { "rpcs_total", "Finished bulk and metadata RPCs." },
    { "rpc_seconds_total", "Their time from sending to reply." },
};

/* `way` is WAYS for metadata, which has no bytes. */
static void put_work(FILE *out, int family, const char *label, const char *name, int way,
                     const struct work *work)
{
    double values[] = { (double)work->amount, (double)work->rpcs, (double)work->rpc_us / 1e6 };

    if (way < WAYS || family > 0)
        fprintf(out, PREFIX "%s{%s=\"%s\",way=\"%s\"} %.16g\n", TRAFFIC_FAMILIES[family][0], label,
                name, way < WAYS ? way_names[way] : "metadata", values[family]);
}

static void put_device_traffic(FILE *out, int family, const struct target *t)
{
    const struct device *device = &t->claim.device;
    const struct counters *c = &t->last.counters;

    for (int way = 0; way < (device->kind == DEVICE_OSC ? WAYS : device->kind == DEVICE_MDC); way++)
        put_work(out, family, "device", device->name, device->kind == DEVICE_OSC ? way : WAYS,
                 &(struct work){ 0, c->bytes[way], c->rpcs[way], c->rpc_us[way] });
}

/* A file system's are summed as they grow, so that an unmount does not look like a reset. */
static void put_traffic(FILE *out, const struct tuner *tuner, enum metrics_detail detail)
{
    for (int family = 0; family < WEIR_COUNT_OF(TRAFFIC_FAMILIES); family++) {
        put_head(out, TRAFFIC_FAMILIES[family][0], "counter", TRAFFIC_FAMILIES[family][1]);
        WEIR_EACH (fs, &tuner->filesystems)
            for (int way = 0; way <= WAYS && fs->bounds && detail == METRICS_BY_FILESYSTEM; way++)
                put_work(out, family, "filesystem", fs->name.text, way,
                         way < WAYS ? &fs->transfers[way] : &fs->metadata);
        WEIR_EACH (t, &tuner->targets)
            if (t->known && detail == METRICS_BY_DEVICE)
                put_device_traffic(out, family, t);
    }
}

static void put_gauge(FILE *out, const char *name, const char *help, int64_t value)
{
    put_head(out, name, "gauge", help);
    fprintf(out, PREFIX "%s %" PRId64 "\n", name, value);
}

int metrics_write(const char *path, enum metrics_detail detail, const struct tuner *tuner,
                  const action_counts *counts, bool running, struct weir_error *err)
{
    struct weir_replacement file;
    int64_t skipped = 0;
    int rc = weir_replace_begin_public(&file, path, err);

    if (rc < 0)
        return rc;
    WEIR_EACH (t, &tuner->targets)
        skipped += t->failed_probes > 0;
    put_gauge(file.stream, "up", "0 once the daemon has stopped.", running);
    put_gauge(file.stream, "dry_run", "1 if decisions are only logged.", tuner->config->dry_run);
    put_gauge(file.stream, "written_timestamp_seconds", "When this was written.", time(NULL));
    put_gauge(file.stream, "skipped_devices", "Devices whose files cannot be read.", skipped);
    put_gauge(file.stream, "spare_memory_bytes", "What is left of the memory budget.",
              tuner->budgets.spare[BUDGET_MEMORY] * MIB);
    put_gauge(file.stream, "spare_rpcs", "What is left of the budget of RPCs in flight.",
              tuner->budgets.spare[BUDGET_RPCS]);
    put_gauge(file.stream, "paused", "1 during a pause.", tuner->paused);
    put_gauge(file.stream, "untuned_period", "1 in an experiment's untuned period.",
              tuner->config->period_ns && !period_is_tuned(tuner->period));
    put_head(file.stream, "decisions_total", "counter", "Entries of the log.");
    WEIR_EACH (entry, counts)
        fprintf(file.stream, PREFIX "decisions_total{action=\"%s\"} %" PRId64 "\n", entry->action,
                entry->count);
    put_knobs(file.stream, tuner, detail);
    put_traffic(file.stream, tuner, detail);
    return weir_replace_commit(&file, false, err);
}
