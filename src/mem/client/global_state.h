/* What all of a job's nodes together have of a file. */
#ifndef WEIR_MEM_CLIENT_GLOBAL_STATE_H
#define WEIR_MEM_CLIENT_GLOBAL_STATE_H

#include "mem/base/backing.h"
#include "mem/client/mem.h"

/* A fragment that is held, or dirty, or both. */
struct entry {
    struct holding holding;
    bool held, dirty;
    const struct parity_holding *parity; /* or NULL */
};

/* Only the nodes with the newest version count. The lists need WITH_HOLDINGS. */
struct global_state {
    struct head head; /* of version 0 if no node has the file; its size is up to date */
    char path[PATH_MAX];
    int64_t used_s, written_ns;
    bool touched, written, flushing; /* as in struct node_report, on any node */
    extent_list sealed_dirty;        /* the manifest's */
    LIST(struct entry) entries;      /* by index */
    LIST(struct holding) duplicates; /* of the same or an earlier round */
    LIST(struct parity_holding) parities;
};

/* `ticket` has no session if the caller is in none. Release it whatever the result. */
int global_state_take(struct cluster *cluster, struct mem_ticket ticket, unsigned flags,
                      struct global_state *global, struct weir_error *err);
void global_state_release(struct global_state *global);

static inline bool entry_is_missing(const struct entry *entry)
{
    return entry->dirty && (!entry->held || (entry->holding.damaged && !entry->holding.staged));
}

/* Whether it is missing, and parity gives it back. */
bool global_state_can_recover(const struct global_state *global, const struct entry *entry);

static inline bool global_state_has_lost(const struct global_state *global,
                                         const struct entry *entry)
{
    return entry_is_missing(entry) && !global_state_can_recover(global, entry);
}

/* Whether it would outlive the loss of any one node. */
bool global_state_is_protected(const struct global_state *global, const struct entry *entry);

/* An error that names the bytes, if any are missing for good. */
int global_state_check_whole(const struct global_state *global, const char *action,
                             struct weir_error *err);

/* The caller frees it. */
extent_list global_state_dirty(const struct global_state *global);

bool global_state_differs_from_disk(const struct global_state *global);

enum condition {
    CONDITION_ABSENT,     /* or a clean copy of what PATH was before */
    CONDITION_SOUND,      /* but for missing fragments, or a write-back that was cut short */
    CONDITION_INCOMPLETE, /* a job died while writing it, or is writing it now */
    CONDITION_STALE,      /* unflushed, and PATH has changed since */
};

enum condition global_state_condition(const struct global_state *global,
                                      const struct backing_mark *backing);

/* Tells the directory where the fragments are. */
int global_state_publish(const struct global_state *global, struct cluster *cluster,
                         struct mem_ticket ticket, struct weir_error *err);

/* Has the nodes drop the duplicates, and with DROPS_PARITY all parity. */
int global_state_tidy(const struct global_state *global, struct cluster *cluster,
                      struct mem_ticket ticket, unsigned flags, struct weir_error *err);

/* Sends every node a head, with a manifest if the request enters or seals. */
int global_state_announce(struct cluster *cluster, struct request request, const struct head *head,
                          const char *path, const extent_list *dirty, struct weir_error *err);

#endif
