#include "tune/client/node.h"

#include <fnmatch.h>

#include "common/units.h"

const char *const node_file_names[NODE_FILES] = {
    [KNOB_PAGES] = "max_pages_per_rpc",
    [KNOB_IN_FLIGHT] = "max_rpcs_in_flight",
    [KNOB_DIRTY] = "max_dirty_mb",
    [KNOB_READ_AHEAD] = "max_read_ahead_mb",
    [KNOB_FILE_READ_AHEAD] = "max_read_ahead_per_file_mb",
    [KNOB_WHOLE_READ] = "max_read_ahead_whole_mb",
    [KNOB_STATAHEAD] = "statahead_max",
    [KNOB_MODIFY] = "max_mod_rpcs_in_flight",
    [FILE_STATS] = "stats",
    [FILE_RPC_STATS] = "rpc_stats",
    [FILE_IMPORT] = "import",
    [FILE_ACTIVE] = "active",
    [FILE_DIRTY_BYTES] = "cur_dirty_bytes",
    [FILE_GRANT_BYTES] = "cur_grant_bytes",
    [FILE_READ_RPC_MB] = "max_mb_per_rpc_read",
    [FILE_WRITE_RPC_MB] = "max_mb_per_rpc_write",
    [FILE_READ_AHEAD_STATS] = "read_ahead_stats",
};

const char *const node_kind_names[DEVICE_KINDS] = { "osc", "mdc", "llite" };

/* What a mount and its other devices have in common: the end of their names. */
static const char *device_instance(const struct device *device)
{
    return strrchr(device->name, '-') + 1;
}

int device_compare(const void *a, const void *b)
{
    const struct device *x = a, *y = b;
    int order = strcmp(device_instance(x), device_instance(y));

    return order                ? order
           : x->kind != y->kind ? weir_order(x->kind, y->kind)
                                : strcmp(x->name, y->name);
}

bool device_shares_mount(const struct device *a, const struct device *b)
{
    return strcmp(device_instance(a), device_instance(b)) == 0;
}

/* From the right, since a file system's name may hold a dash. */
struct filesystem_name device_filesystem(const struct device *device)
{
    struct filesystem_name name;

    memcpy(name.text, device->name, sizeof(name.text));
    for (int fields = device->kind == DEVICE_MOUNT ? 1 : 3; fields > 0; fields--)
        *strrchr(name.text, '-') = '\0';
    return name;
}

/* Such names need no quoting in a path, on a terminal or in a label of Prometheus. */
static bool is_plain(const char *name)
{
    return !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")];
}

bool device_init(struct device *device, enum device_kind kind, const char *name)
{
    static const char *const patterns[DEVICE_KINDS] = { "*-OST*-osc-*", "*-MDT*-mdc-*", "*" };
    const char *dash = strrchr(name, '-');

    if (!dash || !dash[1] || dash[1 + strspn(dash + 1, "0123456789abcdef")] ||
        strlen(name) >= DEVICE_NAME_BYTES || !is_plain(name) ||
        fnmatch(patterns[kind], name, 0) != 0)
        return false;
    *device = (struct device){ .kind = kind };
    strcpy(device->name, name);
    return true;
}

void node_offer(device_list *devices, enum device_kind kind, const char *name)
{
    struct device device;

    if (device_init(&device, kind, name))
        *weir_push(devices) = device;
}

int node_list(const struct node *node, device_list *devices)
{
    int64_t kept = 0;

    devices->count = 0;
    int rc = node->ops->list(node->self, devices);

    weir_sort(devices, device_compare);
    WEIR_EACH (device, devices)
        if (kept == 0 || device_compare(device, &devices->at[kept - 1]) != 0)
            devices->at[kept++] = *device;
    devices->count = kept;
    return rc;
}

int node_read(const struct node *node, const struct device *device, enum node_file file,
              char text[NODE_TEXT_BYTES])
{
    int length = node->ops->read(node->self, device, file, text, NODE_TEXT_BYTES - 1);

    text[max64(length, 0)] = '\0';
    return length < 0 ? length : 0;
}

void node_close(struct node *node)
{
    if (node->ops && node->ops->close)
        node->ops->close(node->self);
    node->ops = NULL;
}
