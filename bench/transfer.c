#include "transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "program.h"

static void call(const struct transfer *transfer, MPI_File file, MPI_Offset offset, char *buffer,
                 struct shape_items items)
{
    MPI_Status status;
    int moved;

    if (transfer->writes)
        (transfer->collective ? MPI_File_write_at_all : MPI_File_write_at)(
            file, offset, buffer, items.count, items.type, &status);
    else
        (transfer->collective ? MPI_File_read_at_all : MPI_File_read_at)(
            file, offset, buffer, items.count, items.type, &status);
    MPI_Get_count(&status, items.type, &moved);
    if (moved != items.count)
        program_stop(PROGRAM_FAILED, "a call moved %d of %d items", moved, items.count);
}

static void call_for_each_block(const struct transfer *transfer, MPI_File file)
{
    const struct shape *shape = transfer->shape;
    struct shape_items block = { MPI_BYTE, (int)shape->call_bytes };
    MPI_Offset offset = shape->displacement;

    for (int64_t done = 0; done < shape->data_bytes; done += shape->call_bytes) {
        call(transfer, file, offset, transfer->buffer + done, block);
        offset += shape->call_stride_bytes;
        if (transfer->barriers)
            MPI_Barrier(MPI_COMM_WORLD);
    }
}

void transfer_with_mpi(const struct transfer *transfer)
{
    const struct shape *shape = transfer->shape;
    int mode = transfer->writes ? MPI_MODE_CREATE | MPI_MODE_RDWR : MPI_MODE_RDONLY;
    MPI_File file;

    MPI_File_open(MPI_COMM_WORLD, transfer->path, mode, transfer->hints, &file);
    if (shape->call_bytes > 0) {
        call_for_each_block(transfer, file);
    } else {
        MPI_File_set_view(file, shape->displacement, MPI_BYTE, shape->in_file.type, "native",
                          MPI_INFO_NULL);
        call(transfer, file, 0, transfer->buffer, shape->in_buffer);
    }
    if (transfer->writes && transfer->syncs)
        MPI_File_sync(file);
    MPI_File_close(&file);
}

void transfer_with_posix(const struct transfer *transfer)
{
    const struct shape *shape = transfer->shape;
    int fd = open(transfer->path, transfer->writes ? O_CREAT | O_RDWR : O_RDONLY, 0666);

    if (fd < 0)
        program_stop(PROGRAM_FAILED, "%s: cannot open: %s", transfer->path, strerror(errno));
    ssize_t moved = 1;

    /* Larger calls ask the kernel for huge pages, which can be slow. */
    for (int64_t at = 0; at < shape->data_bytes && moved > 0; at += moved) {
        int64_t size = min64(MIB, shape->data_bytes - at), offset = shape->displacement + at;

        moved = transfer->writes ? pwrite(fd, transfer->buffer + at, size, offset)
                                 : pread(fd, transfer->buffer + at, size, offset);
    }
    if (moved < 0 || (transfer->writes && transfer->syncs && fsync(fd) < 0) || close(fd) < 0)
        program_stop(PROGRAM_FAILED, "%s: %s", transfer->path, strerror(errno));
}
