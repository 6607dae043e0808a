/* Memory beyond the caller's buffers stays bounded, whatever the size of the view or request. */
#include <linux/magic.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "harness/harness.h"

enum {
    LIMIT_KIB = 64 * KIB,
    REQUEST_BYTES = 256 * MIB,
};

/* The kernel's high-water mark counts mapped files too, so a thread takes samples. */
struct gauge {
    pthread_t thread;
    atomic_bool stop;
    bool counts_shared; /* not if the file itself is shared memory */
    long start_kib;
    long peak_kib;
};

static long resident_kib(const struct gauge *gauge)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long total = 0;

    REQUIRE(status);
    while (fgets(line, sizeof(line), status))
        if (strncmp(line, "RssAnon:", 8) == 0 ||
            (gauge->counts_shared && strncmp(line, "RssShmem:", 9) == 0))
            total += strtol(strchr(line, ':') + 1, NULL, 10);
    fclose(status);
    return total;
}

static void *watch(void *argument)
{
    struct gauge *gauge = argument;

    for (bool last = false; !last; usleep(2000)) {
        last = gauge->stop;
        long now_kib = resident_kib(gauge);
        gauge->peak_kib = now_kib > gauge->peak_kib ? now_kib : gauge->peak_kib;
    }
    return NULL;
}

static void gauge_start(struct gauge *gauge, const struct test *test)
{
    struct statfs file_system;

    disk_put(test, "", 0);
    REQUIRE(statfs(test->path, &file_system) == 0);
    *gauge =
        (struct gauge){ .counts_shared = !test->in_memory && file_system.f_type != TMPFS_MAGIC };
    gauge->start_kib = resident_kib(gauge);
    REQUIRE(gauge->start_kib > 0 && pthread_create(&gauge->thread, NULL, watch, gauge) == 0);
}

static void gauge_check(struct gauge *gauge)
{
    gauge->stop = true;
    pthread_join(gauge->thread, NULL);
    check_step("grew by %ld KiB", gauge->peak_kib - gauge->start_kib);
    CHECK(gauge->peak_kib - gauge->start_kib < LIMIT_KIB);
}

static void a_view_of_a_billion_blocks_is_small(const struct test *test)
{
    enum {
        SIDE = 1000
    };
    const MPI_Offset last = (MPI_Offset)SIDE * SIDE * SIDE - 1;
    MPI_Datatype types[2];
    struct gauge gauge;

    MPI_Type_vector(SIDE * SIDE * SIDE, 1, 2, MPI_INT, &types[0]);
    MPI_Type_create_subarray(4, (int[]){ SIDE, SIDE, SIDE, 2 }, (int[]){ SIDE, SIDE, SIDE, 1 },
                             (int[]){ 0, 0, 0, 0 }, MPI_ORDER_C, MPI_INT, &types[1]);
    gauge_start(&gauge, test);
    MPI_File file = file_open(test, MPI_MODE_RDWR, "");
    for (int i = 0; i < LENGTH(types); i++) {
        const int values[] = { i, test->rank, 7 };
        int again[3] = { 0 };

        CHECK_OK(file_take_view(file, test->rank * 4L, MPI_INT, types[i], "native"));
        CHECK_EQUAL(file_byte_offset(file, last), last * 8 + test->rank * 4L);
        CHECK_OK(MPI_File_write_at_all(file, last - 2, values, 3, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_read_at_all(file, last - 2, again, 3, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_BYTES(again, values, sizeof(values));
    }
    file_close(&file);
    gauge_check(&gauge);
}

/* Rank 1 moves it all, so that rank 0, the aggregator, has to receive it. */
static void move_large_request(const struct test *test, const char *hints, const char *datarep)
{
    int block_ints = test->method->call_per_piece ? 4 * KIB : 16;
    int count = test->rank == 1 ? REQUEST_BYTES / 4 / block_ints : 1;
    int64_t buffer_bytes = count * (block_ints + 1L) * 4;
    MPI_Datatype block = type_committed(type_spaced(block_ints, MPI_INT, (block_ints + 1L) * 4));
    uint8_t *buffer = bytes_repeated(buffer_bytes, 1);
    struct gauge gauge;
    MPI_Status status;

    gauge_start(&gauge, test);
    MPI_File file = file_open(test, MPI_MODE_RDWR, hints);
    CHECK_OK(MPI_File_set_view(file, 0, MPI_INT, block, datarep, MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_all(file, buffer, count, block, &status));
    memset(buffer + buffer_bytes - 8, 0, 4);
    CHECK_OK(MPI_File_read_at_all(file, 0, buffer, count, block, &status));
    CHECK_EQUAL(status_count(&status, block), count);
    CHECK(bytes_all_equal(buffer, buffer_bytes, 1));
    file_close(&file);
    gauge_check(&gauge);
    MPI_Type_free(&block);
    free(buffer);
}

static void a_large_request_is_moved_in_parts(const struct test *test)
{
    if (!test->method->small_buffers)
        move_large_request(test, "", "native");
}

static void a_large_request_crosses_nodes_in_parts(const struct test *test)
{
    move_large_request(test, "weir_ranks_per_node=1 romio_no_indep_rw=true", "native");
}

static void a_large_request_is_converted_in_parts(const struct test *test)
{
    move_large_request(test, "", "external32");
}

static void a_large_request_is_staged_in_parts(const struct test *test)
{
    move_large_request(test, "weir_gpu=enable", "native");
}

static const struct test_case cases[] = {
    CASE(a_view_of_a_billion_blocks_is_small, .repeat = EACH_METHOD),
    CASE(a_large_request_is_moved_in_parts, .repeat = EACH_METHOD),
    CASE(a_large_request_crosses_nodes_in_parts),
    CASE(a_large_request_is_converted_in_parts),
    CASE(a_large_request_is_staged_in_parts),
};

int main(int argc, char **argv)
{
    if (getenv("TEST_SANITIZED")) {
        puts("skipped: a sanitizer holds on to freed memory");
        return EXIT_SKIPPED;
    }
    test_allow_threads();
    return test_main(argc, argv, cases, LENGTH(cases));
}
