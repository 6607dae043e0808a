/* Memory files: what the MPI-IO library and `weir mem` use. docs/mem-design.md has the design.
 *
 * One rank opens a file, and the others join it by its ticket. Opens of one path within a job share
 * their bytes. No call is collective, and all are thread-safe.
 */
#ifndef WEIR_MEM_CLIENT_MEM_H
#define WEIR_MEM_CLIENT_MEM_H

#include "access/fs/lustre_create.h"
#include "access/transfer.h"
#include "mem/rpc/cluster.h"

enum writeback {
    WRITEBACK_CLOSE,
    WRITEBACK_ASYNC,
    WRITEBACK_NEVER
};

struct mem_options {
    int flags; /* an access mode, O_CREAT and O_EXCL */
    unsigned mode;
    struct stripe_wish striping;
    enum redundancy redundancy;
    enum writeback writeback;
    bool round_robin;
    bool keeps;            /* clean fragments outlive the job */
    bool leaves_unflushed; /* do not first finish an earlier write-back */
    bool keeps_bytes;      /* a writer that only flushes or protects, so that readers may stay */
    bool forces;           /* keep unflushed bytes although PATH has changed */
};

struct mem_ticket {
    uint64_t key, session;
};

struct mem_file;

enum {
    MEM_USE_DISK = 1
};

/* MEM_USE_DISK: the fragments must not be served, but PATH may be; `err` then says why, or is
 * empty. It first finishes a write-back that an earlier job left, and a writer waits for this
 * job's. */
int mem_open(struct cluster *cluster, const char *name, const struct mem_options *options,
             struct mem_file **out, struct weir_error *err);
struct mem_ticket mem_ticket(const struct mem_file *file);
int mem_join(struct cluster *cluster, struct mem_ticket ticket, const struct mem_options *options,
             struct mem_file **out, struct weir_error *err);

/* Ends what mem_join began. Accepts NULL. */
void mem_leave(struct mem_file *file);

/* Ends what mem_open began, once all who joined have left. With `removes`, the last close in the
 * job removes the file and PATH. */
int mem_close(struct mem_file *file, bool removes, struct weir_error *err);

/* The ranks of a node may share the work of a close beforehand, each from its own `share` of the
 * way, which is from 0 to 1. Strided transfers start there too. */
void mem_set_share(struct mem_file *file, double share);
void mem_prepare_close(struct mem_file *file);

/* *done_bytes is short only if a read met the end of the file. */
int mem_transfer(struct mem_file *file, const struct transfer *transfer, int64_t *done_bytes,
                 struct weir_error *err);
int mem_read(struct mem_file *file, void *bytes, int64_t size, int64_t offset, int64_t *done_bytes,
             struct weir_error *err);

int mem_get_size(struct mem_file *file, int64_t *size, struct weir_error *err);
int mem_set_size(struct mem_file *file, int64_t size, struct weir_error *err);

/* Never shrinks the file. Takes no memory, but refuses a size that could never be held. */
int mem_preallocate(struct mem_file *file, int64_t size, struct weir_error *err);

/* Writes the file back, unless write-back is off, and notices what other programs have written. */
int mem_sync(struct mem_file *file, struct weir_error *err);

/* -ENOENT if there was nothing to remove; -EBUSY if the file is open for writing. */
int mem_remove(struct cluster *cluster, const char *name, bool with_backing,
               struct weir_error *err);

/* Writes a closed file back if it is unflushed. */
int mem_flush(struct cluster *cluster, const char *name, bool forces, struct weir_error *err);

/* Closes what this process has left open, and waits for its write-backs. Warns of those that fail,
 * and then returns false. */
bool mem_finish(struct cluster *cluster);

#endif
