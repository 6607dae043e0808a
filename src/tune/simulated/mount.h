/* A simulated client with one mount, which shows the same files as a real one. */
#ifndef WEIR_TUNE_SIMULATED_MOUNT_H
#define WEIR_TUNE_SIMULATED_MOUNT_H

#include "tune/simulated/osc.h"

struct mount {
    struct osc *oscs;
    int osc_count;
    struct setting setting;
    struct counters counters;
    int64_t read_ahead_bytes;
};

struct node mount_node(struct mount *mount);

/* Does to max_dirty_mb what Lustre does once `knob` has been written. */
void mount_follow_write(struct setting *setting, enum node_file knob);

#endif
