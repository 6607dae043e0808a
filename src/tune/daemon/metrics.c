#include "tune/daemon/metrics.h"

#include <inttypes.h>
#include <time.h>

#include "common/replace.h"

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

static void put_knobs(FILE *out, const struct tuner *tuner)
{
    static const char *const families[][2] = {
        { "setting", "The value of a knob." },
        { "original_setting", "The value that a knob will be restored to." },
        { "yielded", "Whether someone else changed a knob." },
    };

    for (int i = 0; i < WEIR_COUNT_OF(families); i++) {
        put_head(out, families[i][0], "gauge", families[i][1]);
        WEIR_EACH (t, &tuner->targets)
            for (int knob = 0; knob < KNOBS; knob++) {
                const struct claim *c = &t->claim;
                int64_t values[] = { c->current.of[knob], c->original.of[knob],
                                     c->yielded >> knob & 1 };

                if (c->current.of[knob] != UNKNOWN)
                    fprintf(out, PREFIX "%s{device=\"%s\",knob=\"%s\"} %" PRId64 "\n",
                            families[i][0], c->device.name, node_file_names[knob], values[i]);
            }
    }
}

static void put_traffic(FILE *out, const struct tuner *tuner)
{
    static const char *const families[][2] = {
        { "bytes_total", "Bytes of an OSC's finished RPCs." },
        { "rpcs_total", "An OSC's finished bulk RPCs." },
        { "rpc_seconds_total", "Their time from sending to reply." },
    };

    for (int i = 0; i < WEIR_COUNT_OF(families); i++) {
        put_head(out, families[i][0], "counter", families[i][1]);
        WEIR_EACH (t, &tuner->targets)
            for (int way = 0; way < WAYS && t->known && t->claim.device.kind == DEVICE_OSC; way++) {
                const struct counters *c = &t->last.counters;
                double values[] = { (double)c->bytes[way], (double)c->rpcs[way],
                                    (double)c->rpc_us[way] / 1e6 };

                fprintf(out, PREFIX "%s{device=\"%s\",way=\"%s\"} %.16g\n", families[i][0],
                        t->claim.device.name, way_names[way], values[i]);
            }
    }
}

static void put_gauge(FILE *out, const char *name, const char *help, int64_t value)
{
    put_head(out, name, "gauge", help);
    fprintf(out, PREFIX "%s %" PRId64 "\n", name, value);
}

int metrics_write(const char *path, const struct tuner *tuner, const action_counts *counts,
                  bool running, struct weir_error *err)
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
              tuner->spare_mb * 1024 * 1024);
    put_head(file.stream, "decisions_total", "counter", "Entries of the log.");
    WEIR_EACH (entry, counts)
        fprintf(file.stream, PREFIX "decisions_total{action=\"%s\"} %" PRId64 "\n", entry->action,
                entry->count);
    put_knobs(file.stream, tuner);
    put_traffic(file.stream, tuner);
    return weir_replace_commit(&file, false, err);
}
