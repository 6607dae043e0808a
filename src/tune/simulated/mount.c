#include "tune/simulated/mount.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/units.h"
#include "tune/client/knob.h"

#define OSC_PREFIX "sim-OST"
#define SNAPSHOT "snapshot_time 0.0 secs.nsecs\n"
/* An eighth of the client's memory, or 2,000 MiB. */
#define USUAL_DIRTY_MB 2000

static int mount_list(void *self, device_list *devices)
{
    char name[DEVICE_NAME_BYTES];

    for (int i = 0; i < ((struct mount *)self)->osc_count; i++) {
        snprintf(name, sizeof(name), OSC_PREFIX "%04x-osc-1", (unsigned)i);
        node_offer(devices, DEVICE_OSC, name);
    }
    node_offer(devices, DEVICE_MOUNT, "sim-1");
    return 0;
}

static struct osc *osc_of(struct mount *mount, const struct device *device)
{
    return &mount->oscs[strtol(device->name + strlen(OSC_PREFIX), NULL, 16)];
}

static int put_stats(const struct counters *c, char *text, int size)
{
    int length = snprintf(text, size, SNAPSHOT);

    for (int way = 0; way < WAYS; way++)
        if (c->rpcs[way] > 0)
            length += snprintf(text + length, size - length,
                               "%s_bytes %" PRId64 " samples [bytes] 1 %" PRId64 " %" PRId64 "\n"
                               "ost_%s %" PRId64 " samples [usecs] %" PRId64 " 0 %" PRId64 "\n",
                               way_names[way], c->rpcs[way], c->largest_bytes, c->bytes[way],
                               way_names[way], c->rpcs[way], c->fastest_us[way], c->rpc_us[way]);
    return length;
}

static int put_number(int64_t number, char *text, int size)
{
    return snprintf(text, size, "%" PRId64 "\n", number);
}

static int read_osc(const struct osc *osc, enum node_file file, char *text, int size)
{
    int64_t dirty_bytes = osc->cached_bytes + min64(osc->direct_bytes, osc->grant_bytes);

    switch (file) {
    case FILE_STATS:
        return put_stats(&osc->counters, text, size);
    case FILE_RPC_STATS:
        return snprintf(text, size,
                        "read RPCs in flight: %" PRId64 "\nwrite RPCs in flight: %" PRId64 "\n"
                        "pending write pages: %" PRId64 "\npending read pages: %" PRId64 "\n",
                        osc->in_flight[WAY_READ], osc->in_flight[WAY_WRITE],
                        (osc->queued_bytes[WAY_WRITE] + osc->loose_bytes) / SIM_PAGE_BYTES,
                        osc->queued_bytes[WAY_READ] / SIM_PAGE_BYTES);
    case FILE_IMPORT:
        return snprintf(text, size, "import:\n    state: FULL\n       max_brw_size: %d\n",
                        SIM_MOST_PAGES * SIM_PAGE_BYTES);
    case FILE_DIRTY_BYTES:
        return put_number(dirty_bytes, text, size);
    case FILE_GRANT_BYTES:
        return put_number(max64(0, osc->grant_bytes - dirty_bytes), text, size);
    default:
        return file <= KNOB_DIRTY ? put_number(osc->setting.of[file], text, size) : -ENOENT;
    }
}

static int mount_read(void *self, const struct device *device, enum node_file file, char *text,
                      int size)
{
    struct mount *mount = self;

    if (device->kind == DEVICE_OSC)
        return read_osc(osc_of(mount, device), file, text, size);
    if (file == FILE_STATS)
        return put_stats(&mount->counters, text, size);
    if (file == FILE_READ_AHEAD_STATS)
        return snprintf(text, size, SNAPSHOT "hits %" PRId64 " samples [pages]\n",
                        mount->read_ahead_bytes / SIM_PAGE_BYTES);
    return file <= KNOB_FILE_READ_AHEAD ? put_number(mount->setting.of[file], text, size) : -ENOENT;
}

void mount_follow_write(struct setting *setting, enum node_file knob)
{
    int64_t *dirty_mb = &setting->of[KNOB_DIRTY];

    if (knob > KNOB_IN_FLIGHT)
        return;
    int64_t window_mb = setting_window_mb(setting, SIM_PAGE_BYTES);

    *dirty_mb = *dirty_mb ? min64(max64(*dirty_mb, window_mb), USUAL_DIRTY_MB) : USUAL_DIRTY_MB;
}

static int mount_write(void *self, const struct device *device, enum node_file knob, int64_t value)
{
    struct mount *mount = self;
    struct setting *setting =
        device->kind == DEVICE_OSC ? &osc_of(mount, device)->setting : &mount->setting;
    int64_t *of = setting->of;
    int64_t lowest = knob == KNOB_PAGES ? SIM_FEWEST_PAGES : knob == KNOB_IN_FLIGHT;

    if (value < lowest ||
        value > (knob == KNOB_PAGES ? SIM_MOST_PAGES : knobs[device->kind][knob].highest))
        return -ERANGE;
    of[knob] = knob == KNOB_FILE_READ_AHEAD ? min64(value, of[KNOB_READ_AHEAD]) : value;
    mount_follow_write(setting, knob);
    return 0;
}

struct node mount_node(struct mount *mount)
{
    static const struct node_ops ops = { mount_list, mount_read, mount_write, NULL };

    return (struct node){ &ops, mount, SIM_PAGE_BYTES, 8 * MIB * USUAL_DIRTY_MB };
}
