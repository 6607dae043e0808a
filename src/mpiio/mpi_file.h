/* An open file, as one rank sees it. Calls are collective unless they say otherwise. */
#ifndef WEIR_MPIIO_MPI_FILE_H
#define WEIR_MPIIO_MPI_FILE_H

#include <stdatomic.h>

#include "access/buffer/buffer.h"
#include "common/shallow.h"
#include "mpiio/background.h"
#include "mpiio/collective/rendezvous.h"
#include "mpiio/error.h"
#include "mpiio/shared_pointer.h"
#include "mpiio/stats.h"
#include "mpiio/view.h"
#include "settings/settings.h"

/* See collective/meeting.h. */
struct file_meeting {
    struct team *team; /* NULL: the ranks never write their held bytes together */
    struct mpi_file *next;
    pthread_mutex_t mutex; /* for what follows, and the team's communicator */
    struct rendezvous rendezvous;
    int64_t tries;
    bool is_ahead;
};

struct mpi_file {
    MPI_File handle;
    MPI_Errhandler handler;
    char *name; /* as the program gave it */
    char *path; /* absolute */
    int amode;
    MPI_Group group;
    struct team *team;
    struct store *store;
    struct store *base;   /* the same, or what lies below it if it is a buffer */
    atomic_bool unsynced; /* this rank has changed the file since the last sync */
    bool ever_synced;
    /* An aggregator holds this alone while it has a claim. A buffer's transfers share it. */
    pthread_rwlock_t gate;

    /* See enum scope for which may differ between ranks. */
    struct settings settings;
    struct striping striping;
    struct store_traits traits; /* when it was configured; asking now would wait for a transfer */
    bool proven;                /* a trial between the nodes has shown that locks are safe */
    bool locks_forbidden;       /* on some rank */
    bool all_lock;              /* every rank has locks that hold across nodes */
    bool all_map;               /* every rank may map the file */
    bool all_reserve; /* every rank has a file system on which tiling views make a difference */
    bool all_meet;    /* every rank may hold writes, and gain by writing them together */
    bool stages_device;
    bool atomic;
    bool takes_turns; /* at the shared pointer file, since locks cannot make calls atomic */

    struct view view;
    bool any_gaps;      /* in the view of some rank */
    bool views_tile;    /* and the gaps of each view belong to the others */
    int calls_alone[2]; /* by direction: collective calls in a row that were not aggregated */
    atomic_llong pointer;
    struct shared_pointer_file pointer_file;
    struct shared_pointer shared;

    struct split_call {
        int kind; /* 0: none is under way */
        int64_t done_bytes;
    } split;
    struct background background;
    struct rendezvous rendezvous;
    struct file_meeting meeting;
    struct stats stats;
};

/* With *out NULL and MPI_SUCCESS, the file is the native MPI-IO's to open. */
int mpi_file_open(MPI_Comm comm, const char *name, int amode, MPI_Info info, struct mpi_file **out,
                  struct weir_error *err);

/* The collective part of closing. Destroy the file afterwards, whatever the result. */
int mpi_file_close(struct mpi_file *file, struct weir_error *err);
void mpi_file_destroy(struct mpi_file *file);

int mpi_file_set_view(struct mpi_file *file, int64_t displacement, MPI_Datatype etype,
                      MPI_Datatype filetype, const char *datarep, MPI_Info info,
                      struct weir_error *err);

void mpi_file_set_atomic(struct mpi_file *file, bool atomic);

/* Local: tells the store what the views lead writers to do. */
void mpi_file_advise_views(struct mpi_file *file);

/* Local, as are those that follow. */
static inline bool mpi_file_is_buffered(const struct mpi_file *file)
{
    return file->store != file->base;
}

/* With `may_buffer`, a write may be held and a read served from what was read ahead. */
WEIR_SHALLOW int mpi_file_transfer(struct mpi_file *file, const struct transfer *transfer,
                                   bool may_buffer, struct store_outcome *outcome,
                                   struct weir_error *err)
{
    int rc = (may_buffer && mpi_file_is_buffered(file)
                  ? buffer_transfer
                  : file->store->ops->transfer)(file->store, transfer, outcome, err);

    if (transfer->direction == DIRECTION_WRITE && transfer->file.size > 0)
        atomic_store_explicit(&file->unsynced, true, memory_order_release);
    return rc == 0 ? MPI_SUCCESS : error_class(rc);
}

/* Leaves nothing held. The next sync or close repeats an error of a held write. */
int mpi_file_flush(struct mpi_file *file, struct weir_error *err);

static inline int mpi_file_get_size(struct mpi_file *file, int64_t *size, struct weir_error *err)
{
    return error_class(file->store->ops->get_size(file->store, size, err));
}

static inline bool mpi_file_writable(const struct mpi_file *file)
{
    return !(file->amode & MPI_MODE_RDONLY);
}

#endif
