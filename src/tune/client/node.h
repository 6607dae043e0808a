/* A Lustre client's parameter files: the kernel's, a saved listing of them, or a simulated
 * client's. Only the files named here are ever opened, since reading others, such as kbytesfree,
 * wakes an idle OSC. */
#ifndef WEIR_TUNE_CLIENT_NODE_H
#define WEIR_TUNE_CLIENT_NODE_H

#include <stdbool.h>

#include <weir/error.h>

#include "common/memory.h"

enum device_kind {
    DEVICE_OSC,
    DEVICE_MDC,
    DEVICE_MOUNT, /* llite */
    DEVICE_KINDS
};

enum node_file {
    /* The knobs, in the order in which they must be written. */
    KNOB_PAGES,
    KNOB_IN_FLIGHT,
    KNOB_DIRTY,
    KNOB_READ_AHEAD,
    KNOB_FILE_READ_AHEAD,
    KNOB_WHOLE_READ,
    KNOB_STATAHEAD,
    KNOB_MODIFY,
    KNOBS,
    FILE_STATS = KNOBS,
    FILE_RPC_STATS,
    FILE_IMPORT,
    FILE_ACTIVE,
    FILE_DIRTY_BYTES,
    FILE_GRANT_BYTES,
    FILE_READ_RPC_MB,
    FILE_WRITE_RPC_MB,
    FILE_READ_AHEAD_STATS,
    NODE_FILES
};

extern const char *const node_file_names[NODE_FILES];
extern const char *const node_kind_names[DEVICE_KINDS];

enum {
    DEVICE_NAME_BYTES = 96,
    NODE_TEXT_BYTES = 32768
};

struct device {
    enum device_kind kind;
    char name[DEVICE_NAME_BYTES];
};

typedef WEIR_ARRAY(struct device) device_list;

struct node_ops {
    /* Calls node_offer for every entry that may be a device, in any order and any number of times.
     */
    int (*list)(void *self, device_list *devices);
    /* Gives the length, or a negative errno. A longer file is cut. */
    int (*read)(void *self, const struct device *device, enum node_file file, char *text, int size);
    int (*write)(void *self, const struct device *device, enum node_file knob, int64_t value);
    /* Optional. */
    void (*close)(void *self);
};

struct node {
    const struct node_ops *ops;
    void *self;
    int64_t page_bytes;
    int64_t memory_bytes; /* 0: not known */
};

/* False unless it is named like a client's device. An MDS's link to an OST is none. */
bool device_init(struct device *device, enum device_kind kind, const char *name);

struct filesystem_name {
    char text[DEVICE_NAME_BYTES];
};

struct filesystem_name device_filesystem(const struct device *device);
bool device_shares_mount(const struct device *a, const struct device *b);

/* Adds the entry if device_init takes it. */
void node_offer(device_list *devices, enum device_kind kind, const char *name);

/* Replaces the list. Each device comes once, in the order of device_compare. */
int node_list(const struct node *node, device_list *devices);

/* Returns 0 or a negative errno. */
int node_read(const struct node *node, const struct device *device, enum node_file file,
              char text[NODE_TEXT_BYTES]);
void node_close(struct node *node);

/* By mount: its OSCs and MDCs, and then the mount itself. */
int device_compare(const void *a, const void *b);

#endif
