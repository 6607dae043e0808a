/* The life of a file: open, new views, close. */
#include "mpiio/mpi_file.h"

#include <stdlib.h>
#include <string.h>

#include "mpiio/error.h"
#include "mpiio/handle.h"
#include "mpiio/handler.h"
#include "mpiio/hints.h"
#include "mpiio/name.h"
#include "mpiio/native.h"
#include "mpiio/store_life.h"
#include "mpiio/types/compile.h"

static int check_amode(int amode, struct weir_error *err)
{
    int access = amode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);

    if (access != MPI_MODE_RDONLY && access != MPI_MODE_WRONLY && access != MPI_MODE_RDWR)
        return weir_fail(err, MPI_ERR_AMODE,
                         "give exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    if (access == MPI_MODE_RDONLY && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        return weir_fail(err, MPI_ERR_AMODE,
                         "MPI_MODE_RDONLY does not go with MPI_MODE_CREATE or MPI_MODE_EXCL");
    if (access == MPI_MODE_RDWR && amode & MPI_MODE_SEQUENTIAL)
        return weir_fail(err, MPI_ERR_AMODE, "MPI_MODE_RDWR does not go with MPI_MODE_SEQUENTIAL");
    return MPI_SUCCESS;
}

/* All that needs neither the file system nor other ranks. */
static int prepare(struct mpi_file *file, MPI_Comm comm, const char *name, const char *path,
                   struct weir_error *err)
{
    int rc = check_amode(file->amode, err);

    if (rc != MPI_SUCCESS)
        return rc;
    MPI_Comm_group(comm, &file->group);
    if (!(file->name = strdup(name)) || !(file->path = name_absolute(path)))
        return error_no_memory(err);
    if ((file->handle = handle_take(file)) == MPI_FILE_NULL)
        return weir_fail(err, MPI_ERR_IO, "a process can have at most %d files open", MOST_HANDLES);
    return view_create(0, MPI_BYTE, MPI_BYTE, "native", mpi_file_writable(file), &file->view, err);
}

int mpi_file_open(MPI_Comm comm, const char *name, int amode, MPI_Info info, struct mpi_file **out,
                  struct weir_error *err)
{
    struct settings settings;
    struct team *team;
    int rank, rc;

    *out = NULL;
    MPI_Comm_rank(comm, &rank);
    hints_initial(name, info, rank == 0, &settings);
    const char *path = name_served_path(name, settings.disable);
    bool declines = !path || (rank == 0 && name_is_for_daos(name));

    if ((rc = team_join(comm, (int)settings.ranks_per_node, declines, &team, err)) != MPI_SUCCESS)
        return rc;
    if (!team) {
        if (rank == 0 && settings.stats == STATS_TEXT)
            weir_warn("%s: left to the MPI's own MPI-IO, %s", name,
                      settings.disable[0] && name_served_path(name, "") && !path ? "by WEIR_DISABLE"
                      : declines ? "for its prefix or file system"
                                 : "as on another rank");
        return MPI_SUCCESS;
    }
    struct mpi_file *file = malloc(sizeof(*file));

    if (!file) {
        rc = team_agree_on(team, error_no_memory(err), amode, "the mode", err);
        team_leave(team);
        return rc;
    }
    *file = (struct mpi_file){
        .handle = MPI_FILE_NULL,
        .amode = amode,
        .group = MPI_GROUP_NULL,
        .team = team,
        .gate = PTHREAD_RWLOCK_INITIALIZER,
        .settings = settings,
        .meeting.mutex = PTHREAD_MUTEX_INITIALIZER,
        .stats.mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    handler_get_default(&file->handler);
    type_cache_hold();
    rc = team_agree_on(team, prepare(file, comm, name, path, err), amode, "the mode", err);
    if (rc != MPI_SUCCESS || (rc = store_open_together(file, path, err)) != MPI_SUCCESS) {
        mpi_file_destroy(file);
        return rc;
    }
    stats_note_open(store_describe(file->store).in_memory);
    *out = file;
    return MPI_SUCCESS;
}

int mpi_file_close(struct mpi_file *file, struct weir_error *err)
{
    int rc = background_finish(&file->background, err);

    rendezvous_finish(&file->rendezvous);
    if (file->settings.stats != STATS_OFF && mpi_file_is_buffered(file))
        stats_note_flushes(&file->stats, buffer_tally(file->store));
    if (file->settings.stats != STATS_OFF)
        stats_print(&file->stats, file->team, file->name, store_describe(file->store).name,
                    file->settings.stats == STATS_JSON);
    return store_close_together(file, rc, err);
}

void mpi_file_destroy(struct mpi_file *file)
{
    store_close(file->store, false, NULL);
    pointer_file_release(&file->pointer_file, false);
    view_release(&file->view);
    if (file->group != MPI_GROUP_NULL)
        MPI_Group_free(&file->group);
    MPI_Errhandler_free(&file->handler);
    type_cache_release(native_has_world());
    team_leave(file->team);
    handle_return(file->handle);
    free(file->name);
    free(file->path);
    free(file);
}

int mpi_file_flush(struct mpi_file *file, struct weir_error *err)
{
    if (!mpi_file_is_buffered(file))
        return error_class(store_flush(file->store, err));
    buffer_write_alone(file->store);
    return error_class(buffer_take_error(file->store, err));
}

/* Not under a lock on the whole file, such as flock takes on Lustre and NFS. */
static bool locks_serve(struct store *store)
{
    if (store->ops->lock(store, DIRECTION_WRITE, 0, 1, false, NULL) < 0)
        return false;
    store->ops->unlock(store);
    return !store_describe(store).covered;
}

void mpi_file_set_atomic(struct mpi_file *file, bool atomic)
{
    int64_t turns = file->team->size == 1 || !file->all_lock;

    if (atomic && !turns && mpi_file_writable(file)) {
        turns = file->team->rank == 0 && !locks_serve(file->base);
        team_reduce(file->team, &turns, 1, MPI_INT64_T, MPI_MAX);
    }
    file->takes_turns = turns;
    file->atomic = atomic;
}

void mpi_file_advise_views(struct mpi_file *file)
{
    store_advise(file->store, file->views_tile ? ADVICE_TILED
                              : file->any_gaps ? ADVICE_GAPS
                                               : ADVICE_UNKNOWN);
}

/* Whether the views with gaps fill each other's, so that the gaps are this open's own. */
static bool views_tile(struct mpi_file *file)
{
    const struct shape *tile = &file->view.filetype;
    int64_t bounds[] = { -LAYOUT_LIMIT, -LAYOUT_LIMIT }; /* of all first tiles; the lower negated */
    double bytes = 0, share = 0;

    if (!file->any_gaps || !file->all_reserve || !mpi_file_writable(file) || file->team->size == 1)
        return false;
    if (view_has_gaps(&file->view) && tile->extent > 0) {
        bounds[0] = -(file->view.displacement + tile->layout->low);
        bounds[1] = file->view.displacement + tile->layout->high;
        bytes = (double)tile->layout->size;
        share = bytes / (double)tile->extent;
    }
    double sums[] = { bytes, share };

    store_advise(file->store, ADVICE_TILED);
    team_reduce(file->team, bounds, 2, MPI_INT64_T, MPI_MAX);
    team_reduce(file->team, sums, 2, MPI_DOUBLE, MPI_SUM);
    return sums[0] == (double)(bounds[0] + bounds[1]) && sums[1] > 0.999;
}

static int resolve_displacement(struct mpi_file *file, int64_t *displacement,
                                struct weir_error *err)
{
    bool sequential = file->amode & MPI_MODE_SEQUENTIAL;
    int64_t position;
    int rc = MPI_SUCCESS;

    if (sequential != (*displacement == MPI_DISPLACEMENT_CURRENT))
        rc = weir_fail(err, MPI_ERR_ARG,
                       "MPI_MODE_SEQUENTIAL and MPI_DISPLACEMENT_CURRENT go only with each other");
    if (!sequential ||
        (rc = shared_pointer_settle(&file->shared, file->team, rc, &position, err)) != MPI_SUCCESS)
        return rc;
    return view_byte_offset(&file->view, position, displacement, err);
}

int mpi_file_set_view(struct mpi_file *file, int64_t displacement, MPI_Datatype etype,
                      MPI_Datatype filetype, const char *datarep, MPI_Info info,
                      struct weir_error *err)
{
    enum {
        GAPS,
        NEW_HINTS,
        CONVERTS,
        NATIVE,
        FACTS
    };
    struct view view = { 0 };
    int rc = resolve_displacement(file, &displacement, err);

    background_wait(&file->background);
    if (rc == MPI_SUCCESS)
        rc = view_create(displacement, etype, filetype, datarep, mpi_file_writable(file), &view,
                         err);
    int64_t any[FACTS] = { rc == MPI_SUCCESS && view_has_gaps(&view), hints_update(file, info),
                           view.datarep != NULL, view.datarep == NULL };

    if ((rc = team_agree(file->team, rc, any, FACTS, err)) == MPI_SUCCESS && any[CONVERTS] &&
        any[NATIVE])
        rc = weir_fail(err, MPI_ERR_NOT_SAME, "the ranks disagree on the data representation");
    if (rc == MPI_SUCCESS) {
        view_release(&file->view);
        file->view = view;
        file->any_gaps = any[GAPS];
        file->calls_alone[DIRECTION_READ] = file->calls_alone[DIRECTION_WRITE] = 0;
        file->pointer = 0;
        shared_pointer_reset(&file->shared, 0);
    } else {
        view_release(&view);
    }
    if (any[NEW_HINTS])
        hints_share(file);
    file->views_tile = views_tile(file);
    mpi_file_advise_views(file);
    return rc;
}
