/* File manipulation (MPI 4.0, 14.2) and consistency (14.6). */
#include <inttypes.h>

#include "mpiio/collective/meeting.h"
#include "mpiio/entry/entry.h"
#include "mpiio/hints.h"
#include "mpiio/name.h"
#include "mpiio/store_life.h"

/* The native MPI-IO has the words for a bad communicator. */
static bool can_serve(MPI_Comm comm)
{
    int inter = 1;

    if (comm != MPI_COMM_NULL)
        MPI_Comm_test_inter(comm, &inter);
    return !inter;
}

int PMPI_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    struct mpi_file *file = NULL;
    struct weir_error err;
    int rc = MPI_SUCCESS;

    if (filename && fh && can_serve(comm)) {
        MEETING(comm);

        order_release();
        order_verify(comm);
        rc = mpi_file_open(comm, filename, amode, info, &file, &err);
    }
    if (rc == MPI_SUCCESS && !file)
        return order_acquire(NATIVE(File_open)(comm, filename, amode, info, fh));
    if (file)
        meeting_enlist(file);
    *fh = file ? file->handle : MPI_FILE_NULL;
    return error_raise(NULL, filename, rc, &err);
}

int PMPI_File_close(MPI_File *fh)
{
    FILE_OR_NATIVE(fh ? *fh : MPI_FILE_NULL, File_close, fh);
    meeting_delist(file);
    meeting_of_all(file);
    MEETING(file->team->comm);
    int rc = mpi_file_close(file, &err);

    /* The error handler may try to use the file. */
    handle_disown(file->handle);
    rc = entry_result(file, rc, &err);
    mpi_file_destroy(file);
    if (fh)
        *fh = MPI_FILE_NULL;
    return rc;
}

int PMPI_File_delete(const char *filename, MPI_Info info)
{
    struct settings settings;
    struct weir_error err;

    if (!filename)
        return NATIVE(File_delete)(filename, info);
    hints_initial(filename, info, false, &settings);
    const char *path = name_served_path(filename, settings.disable);

    if (!path || name_is_for_daos(filename))
        return NATIVE(File_delete)(filename, info);
    return error_raise(NULL, filename, store_delete(filename, path, &settings, &err), &err);
}

static int resize(struct mpi_file *file, int64_t size,
                  int (*change)(struct store *, int64_t, struct weir_error *),
                  struct weir_error *err)
{
    MEETING(file->team->comm);
    int rc = MPI_SUCCESS;

    background_wait(&file->background);
    if (size < 0)
        rc = weir_fail(err, MPI_ERR_ARG, "the size %" PRId64 " is negative", size);
    else if (!mpi_file_writable(file))
        rc = weir_fail(err, MPI_ERR_READ_ONLY, "a new size, but the mode is MPI_MODE_RDONLY");
    else
        rc = mpi_file_flush(file, err);
    if ((rc = team_agree_on(file->team, rc, size, "the size", err)) != MPI_SUCCESS)
        return rc;
    if (file->team->rank == 0) {
        rc = error_class(change(file->store, size, err));
        file->unsynced = true;
    }
    rc = team_agree(file->team, rc, NULL, 0, err);
    store_invalidate(file->store);
    return rc;
}

int PMPI_File_set_size(MPI_File fh, MPI_Offset size)
{
    FILE_OR_NATIVE(fh, File_set_size, fh, size);
    return entry_result(file, resize(file, size, file->store->ops->set_size, &err), &err);
}

int PMPI_File_preallocate(MPI_File fh, MPI_Offset size)
{
    FILE_OR_NATIVE(fh, File_preallocate, fh, size);
    return entry_result(file, resize(file, size, file->store->ops->preallocate, &err), &err);
}

int PMPI_File_get_size(MPI_File fh, MPI_Offset *size)
{
    FILE_OR_NATIVE(fh, File_get_size, fh, size);
    NEED(size);
    int64_t found;
    int rc = mpi_file_get_size(file, &found, &err);

    *size = found;
    return entry_result(file, rc, &err);
}

int PMPI_File_get_group(MPI_File fh, MPI_Group *group)
{
    FILE_OR_NATIVE(fh, File_get_group, fh, group);
    NEED(group);
    return MPI_Group_union(file->group, MPI_GROUP_EMPTY, group);
}

int PMPI_File_get_amode(MPI_File fh, int *amode)
{
    FILE_OR_NATIVE(fh, File_get_amode, fh, amode);
    NEED(amode);
    *amode = file->amode;
    return MPI_SUCCESS;
}

int PMPI_File_set_info(MPI_File fh, MPI_Info info)
{
    FILE_OR_NATIVE(fh, File_set_info, fh, info);
    background_wait(&file->background);
    hints_update(file, info);
    hints_share(file);
    return MPI_SUCCESS;
}

int PMPI_File_get_info(MPI_File fh, MPI_Info *info_used)
{
    FILE_OR_NATIVE(fh, File_get_info, fh, info_used);
    NEED(info_used);
    *info_used = hints_in_use(file);
    return MPI_SUCCESS;
}

int PMPI_File_set_atomicity(MPI_File fh, int flag)
{
    FILE_OR_NATIVE(fh, File_set_atomicity, fh, flag);
    background_wait(&file->background);
    int rc = team_agree_on(file->team, MPI_SUCCESS, flag != 0, "atomicity", &err);

    if (rc == MPI_SUCCESS)
        mpi_file_set_atomic(file, flag != 0);
    return entry_result(file, rc, &err);
}

int PMPI_File_get_atomicity(MPI_File fh, int *flag)
{
    FILE_OR_NATIVE(fh, File_get_atomicity, fh, flag);
    NEED(flag);
    *flag = file->atomic;
    return MPI_SUCCESS;
}

int PMPI_File_sync(MPI_File fh)
{
    FILE_OR_NATIVE(fh, File_sync, fh);
    meeting_of_all(file);
    MEETING(file->team->comm);
    int rc = background_finish(&file->background, &err);

    return entry_result(file, store_sync_together(file, rc, &err), &err);
}
