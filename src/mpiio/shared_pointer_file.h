/* A small hidden file through which the ranks of one open exclude each other and share a record,
 * without any of them having to be inside MPI. It is made only when first needed. A store with a
 * latch serves instead. */
#ifndef WEIR_MPIIO_SHARED_POINTER_FILE_H
#define WEIR_MPIIO_SHARED_POINTER_FILE_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "access/store.h"

/* Lasts only while the file is open, in the ranks' own byte order. All zero at first. */
struct pointer_file_record {
    int64_t epoch, value;
};

struct shared_pointer_file {
    pthread_mutex_t mutex;
    char *path;          /* NULL for a single rank, which needs only the mutex and `record` */
    char *lock_path;     /* a folder whose existence is the lock; NULL where file locks serve */
    struct store *store; /* if it has the latch, which `token` names */
    uint64_t token;
    int fd;
    bool stale_pages, used;
    struct pointer_file_record record;
};

/* With neither a store nor a folder, it is for a single rank. */
struct pointer_file_place {
    struct store *store; /* with a latch; it must stay open on the rank that removes the record */
    const char *folder;  /* which all ranks see */
    uint64_t token;      /* the same on all */
    bool has_locks, stale_pages;
};

int pointer_file_init(struct shared_pointer_file *pointer_file,
                      const struct pointer_file_place *place, struct weir_error *err);
void pointer_file_release(struct shared_pointer_file *pointer_file, bool remove);

/* In between, `record` is current. */
int pointer_file_lock(struct shared_pointer_file *pointer_file, struct weir_error *err);
int pointer_file_unlock(struct shared_pointer_file *pointer_file, bool changed,
                        struct weir_error *err);

#endif
