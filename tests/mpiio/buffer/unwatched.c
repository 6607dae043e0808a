#include "buffer/unwatched.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

atomic_llong pwrites, preads, pread_bytes;
atomic_bool writes_stall;

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    while (writes_stall)
        usleep(200);
    pwrites++;
    return syscall(SYS_pwrite64, fd, bytes, size, offset);
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    preads++;
    pread_bytes += (long long)size;
    return syscall(SYS_pread64, fd, bytes, size, offset);
}

int64_t unwatched_size(const struct test *test)
{
    struct statx status;

    REQUIRE(syscall(SYS_statx, AT_FDCWD, test->path, 0, STATX_SIZE, &status) == 0);
    return (int64_t)status.stx_size;
}

bool unwatched_await_size(const struct test *test, int64_t size_bytes)
{
    for (int naps = 0; naps < 10000 && unwatched_size(test) < size_bytes; naps++)
        usleep(1000);
    return unwatched_size(test) == size_bytes;
}

const uint8_t *records_image(void)
{
    static uint8_t image[4 * RECORDS * RECORD_BYTES];

    if (!image[0])
        bytes_fill_pattern(image, sizeof(image), 1);
    return image;
}

int write_records(MPI_File file, int first, int step, int end)
{
    int rc = MPI_SUCCESS;

    for (MPI_Offset at = first; at < end && rc == MPI_SUCCESS; at += step)
        rc = MPI_File_write_at(file, at * RECORD_BYTES, records_image() + at * RECORD_BYTES,
                               RECORD_BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    return rc;
}

int read_records(MPI_File file, int first, int step, int end)
{
    int rc = MPI_SUCCESS;

    for (MPI_Offset at = first; at < end && rc == MPI_SUCCESS; at += step) {
        uint8_t record[RECORD_BYTES] = { 0 };

        rc = MPI_File_read_at(file, at * RECORD_BYTES, record, RECORD_BYTES, MPI_BYTE,
                              MPI_STATUS_IGNORE);
        if (!CHECK_BYTES(record, records_image() + at * RECORD_BYTES, RECORD_BYTES))
            break;
    }
    return rc;
}

void limit_file_size(int64_t size_bytes)
{
    struct rlimit limit;

    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = size_bytes < 0 ? limit.rlim_max : (rlim_t)size_bytes;
    REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}
