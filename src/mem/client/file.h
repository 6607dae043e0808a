/* The inside of an open memory file. */
#ifndef WEIR_MEM_CLIENT_FILE_H
#define WEIR_MEM_CLIENT_FILE_H

#include <fcntl.h>

#include "mem/client/mem.h"
#include "mem/node/backing_io.h"
#include "mem/node/session_ref.h"

enum {
    CACHED_BLOCKS = 64
};

struct mem_file {
    struct cluster *cluster;
    struct mem_ticket ticket;
    struct mem_options options;
    char *path;
    double share;
    /* While no later round is flushed, a truncation may wait for the write-back; or -1. */
    int64_t cut_waits_in;
    bool is_for_disk;               /* what it had at the join was on disk, or on its way there */
    bool passing;                   /* reads keep nothing that has to be loaded */
    struct mem_file *next;          /* in one of the ledger's lists */
    struct backing_handle *backing; /* or NULL. Only the holder of the latch changes it */

    /* Held throughout a transfer. It protects the rest, which holds for one epoch. */
    pthread_mutex_t mutex;
    struct session_ref ref;
    unsigned epoch;
    int64_t
        known_bytes; /* it has at least so many, and the size's owner knows their last fragment */
    struct cached_block {
        uint32_t number; /* plus 1 */
        struct place places[BLOCK_FRAGMENTS];
    } blocks[CACHED_BLOCKS];
    struct exposures {
        uint32_t number; /* of the block, plus 1 */
        uint16_t asked;  /* a bit for each fragment */
        struct exposure at[BLOCK_FRAGMENTS];
    } exposures;
    uint32_t recovered_number; /* of the fragment in `recovered`, plus 1 */
    char *recovered;
};

static inline bool mem_options_write(const struct mem_options *options)
{
    return (options->flags & O_ACCMODE) != O_RDONLY;
}

static inline struct request mem_request(const struct mem_file *file, enum opcode opcode)
{
    return (struct request){ opcode, .file = file->ticket.key, .session = file->ticket.session };
}

/* Sees to it that `backing` is there. */
int mem_hold_backing(struct mem_file *file, struct weir_error *err);

/* For a reader whose session has ended because its name now leads to another file: the old one, if
 * that has all its bytes. Otherwise NULL. */
struct store *mem_replaced_backing(struct mem_file *file);

/* Takes the mutex, and forgets what an earlier epoch taught. Unlock it whatever the result. */
int mem_file_lock(struct mem_file *file, struct weir_error *err);

/* Before a change that leaves the file at least `size` long. While fragments are lost there can be
 * none, since the nodes that may still have them would not be of the new version. */
int mem_check_whole(const struct mem_file *file, int64_t size, struct weir_error *err);

/* The rest need the mutex, or a file that no other thread has. */

/* Where a fragment is. If it has no owner, then those fragments of its block that `claimed` reaches
 * get one, unless that is NULL. A reader claims only what PATH has. */
int mem_locate(struct mem_file *file, uint32_t index, const struct transfer *claimed,
               struct place *place, struct weir_error *err);

int mem_learn_size(struct mem_file *file, struct weir_error *err);

/* After a write that ended at `high`. */
int mem_note_end(struct mem_file *file, int64_t high, struct weir_error *err);

#endif
