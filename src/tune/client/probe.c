#include "tune/client/probe.h"

#include <errno.h>

#include "common/fail.h"
#include "common/units.h"
#include "tune/client/knob.h"

static const struct gauge_file {
    enum device_kind kind;
    enum node_file file;
    bool optional;
} GAUGE_FILES[] = {
    { DEVICE_OSC, FILE_RPC_STATS, false },   { DEVICE_OSC, FILE_IMPORT, false },
    { DEVICE_OSC, FILE_DIRTY_BYTES, false }, { DEVICE_OSC, FILE_GRANT_BYTES, false },
    { DEVICE_OSC, FILE_ACTIVE, true },       { DEVICE_OSC, FILE_READ_RPC_MB, true },
    { DEVICE_OSC, FILE_WRITE_RPC_MB, true }, { DEVICE_MOUNT, FILE_READ_AHEAD_STATS, false },
};

static int probe_file(const struct node *node, const struct device *device, enum node_file file,
                      struct reading *reading, struct weir_error *err)
{
    char text[NODE_TEXT_BYTES];
    int rc = node_read(node, device, file, text);

    if (rc < 0)
        return weir_fail(err, rc, "cannot read %s: %s", node_file_names[file], strerror(-rc));
    if (reading_parse(reading, file, text) < 0)
        return weir_fail(err, -EINVAL, "%s does not parse: it starts '%.*s'", node_file_names[file],
                         (int)min64(40, (int64_t)strcspn(text, "\n")), text);
    return 0;
}

/* A file that is garbled matters more than one that is missing. */
static void note_failure(int *first, struct weir_error *err, int rc, const struct weir_error *cause)
{
    if (rc < 0 && (*first == 0 || (rc == -EINVAL && *first != -EINVAL)))
        *first = weir_fail(err, rc, "%s", cause->text);
}

int probe_counters(const struct node *node, const struct device *device, struct reading *reading,
                   struct weir_error *err)
{
    return probe_file(node, device, FILE_STATS, reading, err);
}

int probe_knobs(const struct node *node, const struct device *device, struct reading *reading,
                struct weir_error *err)
{
    struct weir_error cause;
    int first = 0;

    for (int knob = 0; knob < KNOBS; knob++)
        if (knobs[knob].kind == device->kind)
            note_failure(&first, err, probe_file(node, device, knob, reading, &cause), &cause);
    return first;
}

int probe_rest(const struct node *node, const struct device *device, struct reading *reading,
               struct weir_error *err)
{
    struct weir_error cause;
    int first = 0;

    for (int i = 0; i < WEIR_COUNT_OF(GAUGE_FILES); i++) {
        const struct gauge_file *row = &GAUGE_FILES[i];
        int rc =
            row->kind == device->kind ? probe_file(node, device, row->file, reading, &cause) : 0;

        note_failure(&first, err, rc == -ENOENT && row->optional ? 0 : rc, &cause);
    }
    note_failure(&first, err, probe_knobs(node, device, reading, &cause), &cause);
    return first;
}

int64_t probe_page_bytes(const struct node *node)
{
    device_list devices = { 0 };
    int64_t page_bytes = 4 * KIB;

    node_list(node, &devices);
    WEIR_EACH (device, &devices) {
        struct reading r = reading_unknown();

        probe_counters(node, device, &r, NULL);
        probe_rest(node, device, &r, NULL);
        while (r.largest_pages > 0 && page_bytes < 64 * KIB &&
               2 * page_bytes * r.setting.of[KNOB_PAGES] <= max64(r.max_rpc_bytes, 0) &&
               (r.counters.largest_bytes - 1) / page_bytes >= r.largest_pages)
            page_bytes *= 2;
    }
    free(devices.at);
    return page_bytes;
}
