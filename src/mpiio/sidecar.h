/* A small hidden file through which the ranks of one open exclude each other and share a record,
 * without any of them having to be inside MPI. It is made only when first needed. A memory file
 * has a latch instead. */
#ifndef WEIR_MPIIO_SIDECAR_H
#define WEIR_MPIIO_SIDECAR_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "mem/job/cluster.h"

/* Lasts only while the file is open, in the ranks' own byte order. All zero at first. */
struct sidecar_record {
    int64_t epoch, value;
};

struct sidecar {
    pthread_mutex_t mutex;
    char *path;              /* NULL for a single rank, which needs only the mutex and `record` */
    char *lock_path;         /* a folder whose existence is the lock; NULL where file locks serve */
    struct cluster *cluster; /* if it has the latch, which `token` names */
    uint64_t token;
    int fd;
    bool used;
    struct sidecar_record record;
};

/* `folder` is one that all ranks see, or NULL for a single rank. `token` is the same on all. */
int sidecar_init(struct sidecar *sidecar, const char *folder, uint64_t token, bool has_locks,
                 struct weir_error *err);
void sidecar_init_latch(struct sidecar *sidecar, struct cluster *cluster, uint64_t token);
void sidecar_release(struct sidecar *sidecar, bool remove);

/* In between, `record` is current. */
int sidecar_lock(struct sidecar *sidecar, struct weir_error *err);
int sidecar_unlock(struct sidecar *sidecar, bool changed, struct weir_error *err);

#endif
