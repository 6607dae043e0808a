/* More files at once than MPICH has communicators for two each, with few descriptors to spare. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "harness/harness.h"

enum {
    FILES = 1200,
    SPARE_DESCRIPTORS = 200,
    BLOCKS = 3
};

static MPI_File files[FILES];

static void open_all(const struct test *test, const char *hints)
{
    struct rlimit limit;
    char name[PATH_MAX];
    struct test each = *test;

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = FILES + SPARE_DESCRIPTORS;
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    each.name = name;
    for (int i = 0; i < FILES; i++) {
        check_step("file %d", i);
        snprintf(name, sizeof(name), "%s.%d", test->name, i);
        files[i] = file_open(&each, CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints);
        file_view_strided(files[i], blocks_in_turn(test, sizeof(int), BLOCKS));
    }
}

static void check_and_close_all(const struct test *test)
{
    for (int i = 0; i < FILES; i++) {
        int got[BLOCKS] = { 0 };

        check_step("file %d", i);
        CHECK_OK(MPI_File_read_at_all(files[i], 0, got, BLOCKS, MPI_INT, MPI_STATUS_IGNORE));
        CHECK(got[0] == i && got[1] == test->rank && got[2] == -i);
        file_close(&files[i]);
    }
}

static void write_each(const struct test *test, const char *hints)
{
    open_all(test, hints);
    for (int i = 0; i < FILES; i++)
        CHECK_OK(MPI_File_write_all(files[i], (int[]){ i, test->rank, -i }, BLOCKS, MPI_INT,
                                    MPI_STATUS_IGNORE));
    check_and_close_all(test);
}

static void aggregated_on_two_nodes(const struct test *test)
{
    write_each(test, "weir_ranks_per_node=2 romio_cb_write=enable");
}

static void with_direct_io(const struct test *test)
{
    write_each(test, "weir_method=direct romio_cb_read=disable");
}

static void direct_io_keeps_the_programs_lock(const struct test *test)
{
    struct flock lock = { .l_type = F_WRLCK, .l_start = MIB, .l_len = 1 };
    char name[PATH_MAX];

    open_all(test, "weir_method=direct");
    snprintf(name, sizeof(name), "%s.%d", test->path, FILES - 1);
    int fd = open(name, O_RDWR);

    REQUIRE(fcntl(fd, F_SETLK, &lock) == 0);
    for (int i = 0; i < FILES; i++)
        CHECK_OK(MPI_File_write(files[i], (int[]){ i, 0, -i }, BLOCKS, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_WRLCK);
    close(fd);
    check_and_close_all(test);
}

/* The standard orders collective calls only within a file. */
static void nonblocking_calls_in_different_orders(const struct test *test)
{
    static MPI_Request requests[FILES];
    static int data[FILES][BLOCKS];

    open_all(test, "weir_ranks_per_node=2");
    for (int turn = 0; turn < FILES; turn++) {
        int i = test->rank % 2 ? FILES - 1 - turn : turn;

        data[i][0] = i;
        data[i][1] = test->rank;
        data[i][2] = -i;
        CHECK_OK(MPI_File_iwrite_all(files[i], data[i], BLOCKS, MPI_INT, &requests[i]));
    }
    for (int i = 0; i < FILES; i++)
        CHECK_OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
    check_and_close_all(test);
}

static const struct test_case cases[] = {
    CASE(aggregated_on_two_nodes),
    CASE(with_direct_io, .ranks = 2),
    CASE(direct_io_keeps_the_programs_lock, .ranks = 1),
    CASE(nonblocking_calls_in_different_orders, .ranks = 2),
};

int main(int argc, char **argv)
{
    if (getenv("TEST_THREADS"))
        test_allow_threads();
    return test_main(argc, argv, cases, LENGTH(cases));
}
