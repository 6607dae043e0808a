/* Views (MPI 4.0, 14.3) and file pointers (14.4.3 and 14.4.4). */
#include <inttypes.h>
#include <string.h>

#include "mpiio/collective/meeting.h"
#include "mpiio/entry/entry.h"

int PMPI_File_set_view(MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                       const char *datarep, MPI_Info info)
{
    FILE_OR_NATIVE(fh, File_set_view, fh, disp, etype, filetype, datarep, info);
    MEETING(file->team->comm);

    return entry_result(file, mpi_file_set_view(file, disp, etype, filetype, datarep, info, &err),
                        &err);
}

int PMPI_File_get_view(MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype,
                       char *datarep)
{
    FILE_OR_NATIVE(fh, File_get_view, fh, disp, etype, filetype, datarep);
    NEED(disp);
    NEED(etype);
    NEED(filetype);
    NEED(datarep);
    *disp = file->view.displacement;
    strcpy(datarep, file->view.datarep_name);
    return entry_result(file, view_get_types(&file->view, etype, filetype, &err), &err);
}

static int refuse_sequential(const struct mpi_file *file, struct weir_error *err)
{
    if (file->amode & MPI_MODE_SEQUENTIAL)
        return weir_fail(err, MPI_ERR_UNSUPPORTED_OPERATION,
                         "a file in MPI_MODE_SEQUENTIAL has no positions to seek or tell");
    return MPI_SUCCESS;
}

/* `position` is the current one to begin with. */
static int seek(struct mpi_file *file, int64_t offset, int whence, int64_t *position,
                struct weir_error *err)
{
    int64_t size;
    int rc = refuse_sequential(file, err);

    if (rc != MPI_SUCCESS)
        return rc;
    if (whence == MPI_SEEK_END) {
        background_wait(&file->background);
        if ((rc = mpi_file_get_size(file, &size, err)) != MPI_SUCCESS)
            return rc;
        *position = view_end(&file->view, size);
    } else if (whence == MPI_SEEK_SET) {
        *position = 0;
    } else if (whence != MPI_SEEK_CUR) {
        return weir_fail(err, MPI_ERR_ARG, "%d is none of MPI_SEEK_SET, _CUR and _END", whence);
    }
    if (__builtin_add_overflow(*position, offset, position) || *position < 0 ||
        *position >= LAYOUT_LIMIT)
        return weir_fail(err, MPI_ERR_ARG, "a seek by %" PRId64 " leads below 0 or past 2^62",
                         offset);
    return MPI_SUCCESS;
}

int PMPI_File_seek(MPI_File fh, MPI_Offset offset, int whence)
{
    FILE_OR_NATIVE(fh, File_seek, fh, offset, whence);
    int64_t position = file->pointer;
    int rc = seek(file, offset, whence, &position, &err);

    if (rc == MPI_SUCCESS)
        file->pointer = position;
    return entry_result(file, rc, &err);
}

int PMPI_File_get_position(MPI_File fh, MPI_Offset *offset)
{
    FILE_OR_NATIVE(fh, File_get_position, fh, offset);
    NEED(offset);
    *offset = file->pointer;
    return entry_result(file, refuse_sequential(file, &err), &err);
}

int PMPI_File_get_byte_offset(MPI_File fh, MPI_Offset offset, MPI_Offset *disp)
{
    FILE_OR_NATIVE(fh, File_get_byte_offset, fh, offset, disp);
    NEED(disp);
    int64_t byte_offset;
    int rc = view_byte_offset(&file->view, offset, &byte_offset, &err);

    *disp = byte_offset;
    return entry_result(file, rc, &err);
}

int PMPI_File_seek_shared(MPI_File fh, MPI_Offset offset, int whence)
{
    FILE_OR_NATIVE(fh, File_seek_shared, fh, offset, whence);
    int64_t position;
    int rc = team_agree_on(file->team, MPI_SUCCESS, offset, "the offset", &err);

    if (rc == MPI_SUCCESS &&
        (rc = team_agree_on(file->team, rc, whence, "whence", &err)) == MPI_SUCCESS)
        rc = shared_pointer_settle(&file->shared, file->team, rc, &position, &err);
    /* The ranks give the same arguments, but their views may end in different places. */
    if (rc == MPI_SUCCESS) {
        rc = seek(file, offset, whence, &position, &err);
        rc = team_agree(file->team, rc, &position, 1, &err);
    }
    if (rc == MPI_SUCCESS)
        shared_pointer_reset(&file->shared, position);
    return entry_result(file, rc, &err);
}

int PMPI_File_get_position_shared(MPI_File fh, MPI_Offset *offset)
{
    FILE_OR_NATIVE(fh, File_get_position_shared, fh, offset);
    NEED(offset);
    int64_t position = 0;
    int rc = order_acquire(shared_pointer_advance(&file->shared, 0, &position, &err));

    *offset = position;
    return entry_result(file, rc, &err);
}
