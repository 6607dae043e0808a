/* On shared storage every call is a round trip, so these count the calls that Weir makes. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/report.h"

#define NEXT(function, suffix) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function suffix))
#define NETWORK "weir_fs=network weir_ranks_per_node=2"

static atomic_llong locks, syncs, writes, reads, segments;

int fcntl(int fd, int command, ...)
{
    va_list arguments;

    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    locks += command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW;
    return NEXT(fcntl, "64")(fd, command, argument);
}

int fsync(int fd)
{
    syncs++;
    return NEXT(fsync, "")(fd);
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    writes++;
    return NEXT(pwrite, "64")(fd, bytes, size, offset);
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    reads++;
    return NEXT(pread, "64")(fd, bytes, size, offset);
}

int shm_open(const char *name, int flags, mode_t mode)
{
    segments++;
    return NEXT(shm_open, "")(name, flags, mode);
}

/* Of all ranks, since the last time. */
static int64_t take(const struct test *test, atomic_llong *counter)
{
    int64_t count = atomic_exchange(counter, 0);

    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, test->comm);
    return count;
}

/* A mark expires after 20 ms without a write, as it may on a busy machine. */
static void a_new_view_keeps_the_mark(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, NETWORK);
    int marks = 1;

    locks = 0;
    for (int i = 0; i < 80; i++) {
        double start = MPI_Wtime();

        CHECK_OK(MPI_File_set_view(file, i * test->ranks + test->rank, MPI_BYTE, MPI_BYTE, "native",
                                   MPI_INFO_NULL));
        CHECK_OK(MPI_File_write(file, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        marks += MPI_Wtime() - start > 0.005;
    }
    file_close(&file);
    CHECK(locks > 0 && locks <= 5 * marks);
}

static void only_ranks_that_wrote_sync(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, NETWORK);

    take(test, &syncs);
    CHECK_OK(MPI_File_sync(file));
    CHECK_EQUAL(take(test, &syncs), 1);
    if (test->rank == 2)
        CHECK_OK(MPI_File_write(file, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_sync(file));
    CHECK_EQUAL(syncs, test->rank == 2);
    CHECK_OK(MPI_File_sync(file));
    CHECK_EQUAL(take(test, &syncs), 1);
    file_close(&file);
}

static void a_small_collective_write_is_one_call_on_any_file(const struct test *test)
{
    enum {
        FILES = 5
    };
    struct strided blocks = blocks_in_turn(test, 64, 16);
    uint8_t *image = bytes_pattern(test->ranks * KIB, 1);
    struct test aggregated = *test;
    MPI_File files[FILES];

    aggregated.method = &methods[METHOD_AGGREGATE];
    for (int i = 0; i < FILES; i++)
        files[i] = file_open(&aggregated, CREATE_RDWR, "");
    for (int i = 0; i < 2 * FILES; i++) {
        take(test, &writes);
        take(test, &segments);
        CHECK_OK(file_write_blocks(&aggregated, files[i % FILES], blocks, image));
        CHECK_EQUAL(take(test, &writes), 1);
        CHECK(take(test, &segments) == 0 || i == 0);
    }
    for (int i = 0; i < FILES; i++)
        file_close(&files[i]);
    CHECK_DISK(test, image, test->ranks * KIB);
    free(image);
}

/* By its mean stride, this would take a call for each of its 8192 extents. */
static void dense_records_far_apart_are_sieved(const struct test *test)
{
    enum {
        RECORDS = 8,
        BLOCKS = 1024,
        BYTES = RECORDS * BLOCKS * 64
    };
    uint8_t *data = bytes_pattern(BYTES, test->rank), *back = bytes_repeated(BYTES, UNTOUCHED);
    MPI_File file = file_open(test, CREATE_RDWR, NETWORK);
    MPI_Datatype record, records;

    MPI_Type_vector(BLOCKS, 64, 64 * test->ranks, MPI_BYTE, &record);
    MPI_Type_create_hvector(RECORDS, 1, 256 * MIB, record, &records);
    MPI_Type_free(&record);
    CHECK_OK(file_take_view(file, test->rank * 64L, MPI_BYTE, records, "native"));
    writes = reads = 0;
    CHECK_OK(MPI_File_write_at(file, 0, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at(file, 0, back, BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(writes > 0 && writes + reads <= 8 * RECORDS);
    CHECK_BYTES(back, data, BYTES);
    file_close(&file);
    free(data);
    free(back);
}

static void holes_in_a_new_file_are_not_read(const struct test *test)
{
    struct strided blocks = { test->rank * 100L, 100, test->ranks * 100L + 50, 20000 };
    int64_t size_bytes = blocks.count * blocks.stride_bytes - 50;
    uint8_t *image = bytes_pattern(size_bytes + 50, 1);
    struct test aggregated = *test;
    struct report report;

    aggregated.method = &methods[METHOD_AGGREGATE];
    for (int64_t at = 0; at < size_bytes; at++)
        image[at] = at % blocks.stride_bytes < test->ranks * 100L ? image[at] : 0;
    MPI_File file = file_open(&aggregated, CREATE_RDWR, NETWORK WITH_REPORT);

    take(test, &reads);
    CHECK_OK(file_write_blocks(&aggregated, file, blocks, image));
    CHECK_EQUAL(take(test, &reads), 0);
    report_close(test, &file, &report);
    CHECK(report_number(&report, "predicted_seconds") >= 0);
    CHECK_DISK(test, image, size_bytes);
    free(image);
}

static const struct test_case cases[] = {
    CASE(a_new_view_keeps_the_mark),
    CASE(only_ranks_that_wrote_sync),
    CASE(a_small_collective_write_is_one_call_on_any_file),
    CASE(dense_records_far_apart_are_sieved),
    CASE(holes_in_a_new_file_are_not_read),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
