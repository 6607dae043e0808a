/* A program that holds locks on its own file. Those of an open file have no pid, as on a server,
 * and one on the whole file is what flock takes on Lustre and NFS. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/harness.h"

enum {
    BLOCK_BYTES = 8,
    BLOCKS = 200
};

static int lock_file(const struct test *test, short type, int64_t start, int64_t length)
{
    int fd = open(test->path, O_RDWR);

    REQUIRE(fcntl(fd, F_OFD_SETLKW,
                  &(struct flock){ .l_type = type, .l_start = start, .l_len = length }) == 0);
    return fd;
}

static void write_under(const struct test *test, bool holds, short type, int64_t start,
                        int64_t length)
{
    struct strided blocks = blocks_in_turn(test, BLOCK_BYTES, BLOCKS);
    int64_t size = (int64_t)test->ranks * BLOCK_BYTES * BLOCKS;
    uint8_t *image = bytes_pattern(size, 1);

    disk_put(test, "", 0);
    int fd = holds ? lock_file(test, type, start, length) : -1;
    MPI_File file = file_open(test, MPI_MODE_RDWR, "");

    CHECK_OK(file_write_blocks(test, file, blocks, image));
    file_check_blocks(test, file, blocks, image);
    file_close(&file);
    CHECK_DISK(test, image, size);
    if (holds)
        close(fd);
    free(image);
}

static void one_rank_locks_the_whole_file(const struct test *test)
{
    write_under(test, test->rank == 0, F_WRLCK, 0, 0);
    write_under(test, test->rank == 0, F_RDLCK, 0, 0);
}

static void each_rank_locks_a_range(const struct test *test)
{
    write_under(test, true, F_WRLCK, 100L * test->rank, 100);
}

static void race_atomically(const struct test *test, MPI_File file)
{
    char mine[BLOCK_BYTES * BLOCKS], got[sizeof(mine)];

    memset(mine, 'a' + test->rank, sizeof(mine));
    file_view_strided(file, (struct strided){ 0, BLOCK_BYTES, 2 * BLOCK_BYTES, BLOCKS });
    for (int round = 0; round < 30; round++) {
        CHECK_OK(MPI_File_write_at(file, 0, mine, sizeof(mine), MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_read_at(file, 0, got, sizeof(got), MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK(memcmp(got, got + 1, sizeof(got) - 1) == 0);
    }
}

static void atomic_mode_holds_under_a_lock(const struct test *test)
{
    static const int64_t lengths[] = { 0, 100000 };

    for (int i = 0; i < LENGTH(lengths); i++) {
        disk_put(test, "", 0);
        int fd = test->rank == 0 ? lock_file(test, F_WRLCK, 0, lengths[i]) : -1;
        MPI_File file = file_open(test, MPI_MODE_RDWR, "weir_method=plain");

        CHECK_OK(MPI_File_set_atomicity(file, true));
        race_atomically(test, file);
        file_close(&file);
        if (fd >= 0)
            close(fd);
    }
}

static void atomic_mode_fails_under_a_later_lock(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK_OK(MPI_File_set_atomicity(file, true));
    int fd = test->rank == 0 ? lock_file(test, F_WRLCK, 0, 0) : -1;

    MPI_Barrier(test->comm);
    CHECK_CLASS(MPI_File_write_at(file, 0, "a", 1, MPI_CHAR, MPI_STATUS_IGNORE),
                MPI_ERR_FILE_IN_USE);
    file_close(&file);
    if (fd >= 0)
        close(fd);
}

static void atomic_mode_bears_a_lock_that_ranks_take_in_turn(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    int fd = open(test->path, O_RDWR), total = 10 * test->ranks;

    CHECK_OK(MPI_File_set_atomicity(file, true));
    for (int i = 0, count = 0; i < 10; i++) {
        REQUIRE(lockf(fd, F_LOCK, 0) == 0);
        CHECK_OK(MPI_File_read_at(file, 0, &count, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_write_at(file, 0, &(int){ count + 1 }, 1, MPI_INT, MPI_STATUS_IGNORE));
        REQUIRE(lockf(fd, F_ULOCK, 0) == 0);
    }
    file_close(&file);
    close(fd);
    CHECK_DISK(test, &total, sizeof(total));
}

static void a_busy_writer_lets_the_program_lock_the_file(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    double deadline = MPI_Wtime() + 20;
    int done = false;
    MPI_Request locked;

    for (int i = 0; i < 3 && test->rank == 1; i++)
        CHECK_OK(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    MPI_Barrier(test->comm);
    if (test->rank == 0)
        close(lock_file(test, F_WRLCK, 0, 0));
    MPI_Ibarrier(test->comm, &locked);
    for (; test->rank == 1 && !done && CHECK(MPI_Wtime() < deadline); usleep(200)) {
        CHECK_OK(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
        MPI_Test(&locked, &done, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&locked, MPI_STATUS_IGNORE);
    for (int i = 0; i < 3; i++)
        CHECK_OK(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_sync(file));
    int fd = open(test->path, O_RDWR);

    CHECK(test->rank != 0 || lockf(fd, F_TLOCK, 0) == 0);
    close(fd);
    file_close(&file);
}

static void atomic_reads_of_a_locked_file_succeed(const struct test *test)
{
    char text[2] = "";

    disk_put(test, "a", 1);
    int fd = test->rank == 0 ? lock_file(test, F_WRLCK, 0, 0) : -1;
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "");

    CHECK_OK(MPI_File_set_atomicity(file, true));
    CHECK_OK(MPI_File_read_at(file, 0, text, 1, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_TEXT(text, "a");
    file_close(&file);
    if (fd >= 0)
        close(fd);
}

static const struct test_case cases[] = {
    CASE(one_rank_locks_the_whole_file, .repeat = EACH_METHOD | EACH_SITE),
    CASE(each_rank_locks_a_range, .repeat = EACH_METHOD),
    CASE(atomic_mode_holds_under_a_lock, .repeat = EACH_SITE),
    CASE(atomic_mode_fails_under_a_later_lock),
    CASE(atomic_mode_bears_a_lock_that_ranks_take_in_turn),
    CASE(a_busy_writer_lets_the_program_lock_the_file, .ranks = 2),
    CASE(atomic_reads_of_a_locked_file_succeed),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
