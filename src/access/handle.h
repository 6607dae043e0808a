/* The inside of an open file, for the file store's own use. */
#ifndef WEIR_ACCESS_HANDLE_H
#define WEIR_ACCESS_HANDLE_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "access/file.h"
#include "access/fs/filesystem.h"
#include "access/fs/lockahead.h"
#include "access/fs/range_lock.h"
#include "access/fs/writers.h"
#include "access/method/mapping.h"

struct weir_file {
    struct store store; /* first, so that either pointer gives the other */
    char *path, *lasting_path;
    int fd;
    bool writable, write_only; /* as the caller asked */
    bool regular;
    atomic_bool deferred; /* `fd` holds only the path so far; it changes under the mutex */
    int64_t page_bytes;
    dev_t device;
    uint64_t inode, client;
    struct filesystem filesystem;
    struct mount_note mount;

    /* Recursive, and held throughout a request. It protects all that follows. */
    pthread_mutex_t mutex;
    struct store_options options;
    struct storage storage; /* what the file system allows, less what the options forbid */
    struct range_lock locks;
    struct lockahead lockahead;
    enum write_advice advice;
    struct writers_watch writers;
    bool reads_fresh;
    int read_fd; /* `fd`, or `direct_fd` once reads must be fresh */
    unsigned calls_made;
    atomic_llong seen_size; /* where the end of the file was when it was last asked for */

    /* The contiguous memory that the requests up to this one have passed through, in a row. */
    int64_t buffer_end, buffer_bytes;

    struct mapping mapping;
    bool keeps_mapping;   /* it has one of the process's few places for a lasting mapping */
    int64_t previous_end; /* of the last small request */
    int nearby_requests;  /* small ones in a row, each close to the one before */
    unsigned mapped_requests;
    pthread_t armed_thread;
    unsigned armed_epoch;
    bool small_pages;   /* a mapped write was seen to fault page by page */
    int64_t known_size; /* a guess: others may have changed it */

    int direct_fd;     /* -1: not open */
    bool keeps_direct; /* it has one of the process's few places for a lasting one */
};

static inline struct weir_file *file_of(struct store *store)
{
    return (struct weir_file *)store;
}

/* The operations that transfer.c and size.c contribute to the table. */
int file_transfer(struct store *store, const struct transfer *transfer,
                  struct store_outcome *outcome, struct weir_error *err);
int file_get_size(struct store *store, int64_t *size_bytes, struct weir_error *err);
int file_set_size(struct store *store, int64_t size_bytes, struct weir_error *err);
int file_preallocate(struct store *store, int64_t size_bytes, struct weir_error *err);
void file_reserve(struct store *store, int64_t low, int64_t high);

static inline bool file_has_stale_pages(const struct weir_file *file)
{
    return file->filesystem.coherence == FRESH_PAST_CACHE || file->options.proven;
}

static inline bool file_has_unsound_eof(const struct weir_file *file)
{
    return file->filesystem.unsound_eof || file->options.proven;
}

/* How many ranks may be at work on the same range. An aggregator has its own to itself. */
static inline int file_contenders(const struct weir_file *file)
{
    return file->advice == ADVICE_EXACT || file->advice == ADVICE_RMW ? 1 : file->options.ranks;
}

/* Before any use of `fd`: makes an open that was deferred. 0 or a negative errno. */
int file_open_now(struct weir_file *file);

static inline int file_activate(struct weir_file *file)
{
    return file->deferred ? file_open_now(file) : 0;
}

/* Before a read that must see what other nodes have just written. 0 or a negative errno. */
int file_read_fresh(struct weir_file *file);

/* Whether the file surely holds no data in a range. Only a local file system is asked. */
bool file_is_hole(const struct weir_file *file, int64_t low, int64_t high);

/* The size, up to which a mapping may be used. -ENODATA if a mapping would fill the file's holes.
 */
int file_size_for_mapping(struct weir_file *file, enum direction direction, int64_t *size_bytes);

#endif
