/* The engine as the MPI-IO library uses it: more than <weir/access.h> makes public. */
#ifndef WEIR_ACCESS_FILE_H
#define WEIR_ACCESS_FILE_H

#include "access/fs/filesystem.h"
#include "access/fs/lustre.h"
#include "access/transfer.h"

/* Arrays of two are indexed by direction. */
struct file_options {
    enum weir_method method[2];
    bool no_sieving[2];
    int64_t sieve_limit_bytes[2]; /* 0: none */
    bool shared;                  /* other nodes may use the file, whatever its file system */
    bool no_locks;
    /* Of the processes on this node that use the file, so that each can start in its own place. */
    int neighbour_index, neighbour_count;
};

/* `wish` may be NULL. It counts only if the file is new and on Lustre. */
int file_open(const char *path, int flags, unsigned mode, const struct stripe_wish *wish,
              struct weir_file **out, struct weir_error *err);

void file_configure(struct weir_file *file, const struct file_options *options);

struct filesystem file_filesystem(const struct weir_file *file);
void file_get_striping(const struct weir_file *file, struct striping *striping);

/* What the writers of this file are about to do; see range_lock.h. */
enum write_advice {
    ADVICE_UNKNOWN,
    ADVICE_GAPS,
    ADVICE_TILED, /* gaps that the other ranks fill */
    ADVICE_EXACT
};
void file_advise(struct weir_file *file, enum write_advice advice);

int file_transfer(struct weir_file *file, const struct transfer *transfer,
                  struct weir_outcome *outcome, struct weir_error *err);

/* Makes the transfers up to file_release indivisible, within a range. Where there are no locks,
 * only against this process's other threads. */
int file_hold(struct weir_file *file, enum direction direction, int64_t low, int64_t high,
              struct weir_error *err);
void file_release(struct weir_file *file);

/* Says that nearly all of a range is about to be written. Leaves the size alone. */
void file_reserve(struct weir_file *file, int64_t low, int64_t high);

int file_get_size(struct weir_file *file, int64_t *size_bytes, struct weir_error *err);
int file_set_size(struct weir_file *file, int64_t size_bytes, struct weir_error *err);

/* Never shrinks the file. */
int file_preallocate(struct weir_file *file, int64_t size_bytes, struct weir_error *err);

#endif
