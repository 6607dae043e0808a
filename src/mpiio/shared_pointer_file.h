/* A small hidden file through which the ranks of one open exclude each other and share a record,
 * without any of them having to be inside MPI. It is made only when first needed. A memory file
 * has a latch instead. */
#ifndef WEIR_MPIIO_SHARED_POINTER_FILE_H
#define WEIR_MPIIO_SHARED_POINTER_FILE_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "mem/job/cluster.h"

/* Lasts only while the file is open, in the ranks' own byte order. All zero at first. */
struct pointer_file_record {
    int64_t epoch, value;
};

struct shared_pointer_file {
    pthread_mutex_t mutex;
    char *path;              /* NULL for a single rank, which needs only the mutex and `record` */
    char *lock_path;         /* a folder whose existence is the lock; NULL where file locks serve */
    struct cluster *cluster; /* if it has the latch, which `token` names */
    uint64_t token;
    int fd;
    bool used;
    struct pointer_file_record record;
};

/* `folder` is one that all ranks see, or NULL for a single rank. `token` is the same on all. */
int pointer_file_init(struct shared_pointer_file *pointer_file, const char *folder, uint64_t token,
                      bool has_locks, struct weir_error *err);
void pointer_file_init_latch(struct shared_pointer_file *pointer_file, struct cluster *cluster,
                             uint64_t token);
void pointer_file_release(struct shared_pointer_file *pointer_file, bool remove);

/* In between, `record` is current. */
int pointer_file_lock(struct shared_pointer_file *pointer_file, struct weir_error *err);
int pointer_file_unlock(struct shared_pointer_file *pointer_file, bool changed,
                        struct weir_error *err);

#endif
