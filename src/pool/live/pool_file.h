/* The small file that stands for a pool. All else is on the channels that it names. */
#ifndef WEIR_POOL_FILE_H
#define WEIR_POOL_FILE_H

#include <weir/error.h>

#include "pool/medium/medium.h"

/* Start from { 0 }, and release it even after a failure. */
struct pool_file {
    uint64_t pool_id;
    int count;
    struct {
        char *path; /* absolute */
        int64_t size_bytes;
    } channels[POOL_CHANNELS];
};

/* The channel's folder must exist. Its size is left to the caller. */
int pool_file_add(struct pool_file *file, const char *path, struct weir_error *err);

int pool_file_load(struct pool_file *file, const char *path, struct weir_error *err);
int pool_file_save(const struct pool_file *file, const char *path, struct weir_error *err);
void pool_file_release(struct pool_file *file);

#endif
