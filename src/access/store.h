/* A store: where the bytes of an open file are. This is all that MPI-IO sees of plain files and of
 * memory files, and it knows no MPI. A layer is a store whose operations call those of another.
 *
 * Each kind has its own function to open one. No operation is collective, and all are thread-safe.
 * Those that can fail return 0 or a negative errno, and write the sentence that goes with it.
 */
#ifndef WEIR_ACCESS_STORE_H
#define WEIR_ACCESS_STORE_H

#include "access/fs/filesystem.h"
#include "access/plan/method_plan.h"
#include "access/plan/striping.h"
#include "common/call_watch.h"

struct file_id {
    uint64_t device, inode;
};

/* What a store can do, with the options in force, and what that costs. */
struct store_traits {
    const char *name;
    /* Of a file store. */
    const char *path;
    struct file_id id;
    struct mount_note mount;
    uint64_t client; /* of a node's opens, those with the same one share a cache */
    bool regular;
    bool stale_names; /* see fs/names.h */

    struct storage storage;
    struct method_hints hints[2];
    bool locks;       /* `lock` keeps out other processes, on whichever node */
    bool untried;     /* whether it could is not known; a trial between nodes may show it */
    bool stale_pages; /* files beside it are read fresh only with O_DIRECT */
    bool covered;     /* the last `lock` met a lock of the program's on the whole file */
    bool deferred;    /* the servers have not heard of this open yet */
    bool one_open;    /* the ranks share the first one's open, which syncs and closes for all */
    bool in_memory;
};

struct store_options {
    struct method_hints hints[2]; /* by direction */
    bool shared;                  /* other nodes may use the file, whatever its file system */
    bool no_locks;
    bool syncs_data_only; /* and not the file's times */
    bool proven;          /* a trial has shown that locks hold, and that direct reads are fresh */
    /* Of the processes that use the file together, so that each can start in its own place. */
    int rank, ranks;
    enum buffering buffering;
    bool meets; /* the ranks can write what they hold together */
};

/* What the writers of a file are about to do; see fs/range_lock.h. */
enum write_advice {
    ADVICE_UNKNOWN,
    ADVICE_GAPS,  /* their views have gaps */
    ADVICE_TILED, /* gaps that the other ranks fill */
    ADVICE_EXACT, /* a collective write in which nobody rewrites a gap */
    ADVICE_RMW,   /* one in which some may */
};

/* The methods of <weir/access.h>, and three more. */
enum {
    METHOD_AGGREGATE = WEIR_METHOD_DIRECT + 1,
    METHOD_MEMORY,
    METHOD_BUFFER,
    METHOD_KINDS
};

struct store_outcome {
    int64_t done_bytes; /* short only if a read met the end of the file */
    int method;
    const char *why; /* a static string */
    double predicted_ns;
    bool fills_buffer; /* the caller must hand its log over, or have it written alone */
};

struct store {
    const struct store_ops *ops;
};

struct store_ops {
    void (*describe)(struct store *store, struct store_traits *traits);
    void (*configure)(struct store *store, const struct store_options *options);

    /* A write changes no byte outside its selection. A read leaves the buffer alone past the end
     * of the file. */
    int (*transfer)(struct store *store, const struct transfer *transfer,
                    struct store_outcome *outcome, struct weir_error *err);
    /* On success, this store's earlier writes survive a power cut. */
    int (*sync)(struct store *store, struct weir_error *err);

    int (*get_size)(struct store *store, int64_t *size_bytes, struct weir_error *err);
    int (*set_size)(struct store *store, int64_t size_bytes, struct weir_error *err);
    /* Never shrinks the file. */
    int (*preallocate)(struct store *store, int64_t size_bytes, struct weir_error *err);

    /* Makes this thread's transfers up to `unlock` indivisible within a range. Without the trait
     * `locks`, only against the store's other threads. -EBUSY if a lock of the program's makes that
     * impossible, unless the caller has its turn by other means. */
    int (*lock)(struct store *store, enum direction direction, int64_t low, int64_t high,
                bool in_turn, struct weir_error *err);
    void (*unlock)(struct store *store);

    /* Frees the store, also when it fails. With `removes`, the file goes too. */
    int (*close)(struct store *store, bool removes, struct weir_error *err);

    /* The rest are optional, and NULL where a store has no use for them. */

    /* Makes earlier writes visible to all who use the file; for a store that holds them back. */
    int (*flush)(struct store *store, struct weir_error *err);
    /* Forgets what it has read, so that later reads see all that others have flushed by now. */
    void (*invalidate)(struct store *store);
    void (*advise)(struct store *store, enum write_advice advice);
    /* Says that nearly all of a range is about to be written. Leaves the size alone. */
    void (*reserve)(struct store *store, int64_t low, int64_t high);
    /* As a pair: keeps all other writers out of a range, if that takes no wait. Until `unclaim`,
     * the caller sees to it that no transfer leaves the range. `claim` also gives the file's size,
     * beyond which the range thus holds only what the caller writes. */
    bool (*claim)(struct store *store, int64_t low, int64_t high, int64_t *size_bytes);
    void (*unclaim)(struct store *store);
    /* As a pair, where the costs know lockahead: says that a range is about to be written, while
     * other nodes write those around it. It `waits` for the lock if the write follows at once. */
    void (*lock_ahead)(struct store *store, int64_t low, int64_t high, bool waits);
    void (*end_lock_ahead)(struct store *store);
    void (*get_striping)(struct store *store, struct striping *striping);
    /* This rank's share of the work of a close, once no rank writes any more. */
    void (*prepare_close)(struct store *store);
    /* As a pair: a job-wide lock that keeps a small record, which is all zero at first. */
    int (*take_latch)(struct store *store, uint64_t name, void *record, size_t size,
                      struct weir_error *err);
    void (*give_latch)(struct store *store, uint64_t name, const void *record, size_t size);
};

static inline struct store_traits store_describe(struct store *store)
{
    struct store_traits traits;

    store->ops->describe(store, &traits);
    return traits;
}

static inline int store_flush(struct store *store, struct weir_error *err)
{
    return store->ops->flush ? store->ops->flush(store, err) : 0;
}

static inline void store_invalidate(struct store *store)
{
    if (store->ops->invalidate)
        store->ops->invalidate(store);
}

static inline void store_advise(struct store *store, enum write_advice advice)
{
    if (store->ops->advise)
        store->ops->advise(store, advice);
}

/* Accepts NULL. */
static inline int store_close(struct store *store, bool removes, struct weir_error *err)
{
    return store ? store->ops->close(store, removes, err) : 0;
}

#endif
