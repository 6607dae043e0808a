/* The small file that stands for a pool. All else is on the channels that it names. */
#ifndef WEIR_POOL_FILE_H
#define WEIR_POOL_FILE_H

#include <weir/error.h>

#include "pool/medium/medium.h"

/* Start from { 0 }, and release it even after a failure. */
struct pool_file {
    uint64_t pool_id;
    char *own_path; /* where it was saved; NULL in a file of an earlier release */
    int count;
    struct {
        char *path; /* absolute; NULL for a channel that was removed */
        int64_t size_bytes;
    } channels[POOL_CHANNELS];
};

/* The channel's folder must exist. Its size is left to the caller. */
int pool_file_put(struct pool_file *file, int channel, const char *path, struct weir_error *err);
void pool_file_drop(struct pool_file *file, int channel);

/* Fails if it is a copy of a file that is still there, and that names one of its channels. 1 if it
 * has moved, or does not say where it was saved. */
int pool_file_check_place(const struct pool_file *file, const char *path, struct weir_error *err);

int pool_file_load(struct pool_file *file, const char *path, struct weir_error *err);
int pool_file_save(const struct pool_file *file, const char *path, struct weir_error *err);
void pool_file_release(struct pool_file *file);

#endif
