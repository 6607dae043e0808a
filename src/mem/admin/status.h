/* Looking at memory files without opening them. For Weir's own programs: see common/memory.h. */
#ifndef WEIR_MEM_ADMIN_STATUS_H
#define WEIR_MEM_ADMIN_STATUS_H

#include "mem/client/global_state.h"

enum state {
    STATE_CLEAN,    /* PATH has the same bytes */
    STATE_DIRTY,    /* only the nodes have some */
    STATE_FLUSHING, /* and a job is writing them back */
    STATE_WRITING,
    STATE_DEGRADED, /* dirty fragments are missing, and parity stands in for them */
    STATE_LOST,     /* or does not */
    STATE_INCOMPLETE,
    STATE_STALE,
};

extern const char *const state_names[];

struct status {
    struct global_state global;
    enum state state;
    bool is_protected; /* from the loss of any one node */
    bool is_only_copy; /* of bytes that a job has closed or synced */
    bool is_partial;   /* PATH is half-written */
    int64_t held_bytes, dirty_bytes, parity_bytes;
};

/* -ENOENT if the nodes have no such file. With `checks` they compare every fragment with its
 * checksum. Release the global state whatever the result. */
int status_take(struct cluster *cluster, const char *name, bool checks, struct status *status,
                struct weir_error *err);

typedef WEIR_ARRAY(char *) path_list;

/* The files of all nodes, sorted. */
int status_list(struct cluster *cluster, path_list *paths, struct weir_error *err);
void status_release_list(path_list *paths);

#endif
