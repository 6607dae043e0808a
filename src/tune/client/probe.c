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
    { DEVICE_OSC, FILE_RPC_STATS, false },
    { DEVICE_OSC, FILE_IMPORT, false },
    { DEVICE_OSC, FILE_DIRTY_BYTES, false },
    { DEVICE_OSC, FILE_GRANT_BYTES, false },
    { DEVICE_OSC, FILE_ACTIVE, true },
    { DEVICE_OSC, FILE_READ_RPC_MB, true },
    { DEVICE_OSC, FILE_WRITE_RPC_MB, true },
    { DEVICE_MDC, FILE_RPC_STATS, false },
    { DEVICE_MDC, FILE_IMPORT, false },
    { DEVICE_MDC, FILE_ACTIVE, true },
    { DEVICE_MOUNT, FILE_READ_AHEAD_STATS, false },
};

static int probe_file(const struct node *node, const struct device *device, enum node_file file,
                      struct reading *reading, struct weir_error *err)
{
    char text[NODE_TEXT_BYTES];
    int rc = node_read(node, device, file, text);

    /* A lack of rights gives EACCES. This is the answer of debugfs_locked_down(). */
    if (rc == -EPERM)
        return weir_fail(err, rc,
                         "cannot read %s: the kernel is locked down, as with Secure Boot, and "
                         "closes debugfs even to root; see /sys/kernel/security/lockdown",
                         node_file_names[file]);
    if (rc < 0)
        return weir_fail(err, rc, "cannot read %s: %s", node_file_names[file], strerror(-rc));
    if (reading_parse(reading, device->kind, file, text) < 0)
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

    EACH_KNOB (knob, device->kind) {
        int rc = probe_file(node, device, knob, reading, &cause);

        /* Old releases show some in fractions, which could not be written back. */
        if (!knobs[device->kind][knob].optional || (rc != -ENOENT && rc != -EINVAL))
            note_failure(&first, err, rc, &cause);
    }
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

int probe_check_counters(const struct node *node, struct weir_error *err)
{
    struct reading r = reading_unknown();
    device_list devices = { 0 };
    int rc = 0;

    node_list(node, &devices);
    WEIR_EACH (device, &devices)
        if (device->kind == DEVICE_OSC &&
            ((rc = probe_counters(node, device, &r, err)) == 0 || rc == -EINVAL))
            break;
    free(devices.at);
    if (rc == -EACCES)
        return weir_fail(err, rc,
                         "the OSCs' counters are in debugfs, which only root may read; "
                         "run this as root");
    if (rc == -ENOENT)
        return weir_fail(err, rc,
                         "the OSCs' counters are missing: debugfs is not mounted; as "
                         "root, run: mount -t debugfs none /sys/kernel/debug");
    return rc == -EINVAL ? 0 : rc;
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
        while (device->kind == DEVICE_OSC && r.largest_pages > 0 && page_bytes < 64 * KIB &&
               2 * page_bytes * r.setting.of[KNOB_PAGES] <= max64(r.max_rpc_bytes, 0) &&
               (r.counters.largest_bytes - 1) / page_bytes >= r.largest_pages)
            page_bytes *= 2;
    }
    free(devices.at);
    return page_bytes;
}
