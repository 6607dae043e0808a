/* What breaks when each node caches the file for itself. A stale page lives only until its node
 * hears of the write, so every case is a race, and is run for many rounds. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/harness.h"

enum {
    ROUNDS = 24,
    SPAN_BYTES = 192 * KIB,
};

/* Every page holds blocks of all ranks. */
static struct strided fine_blocks(const struct test *test)
{
    return test->method->call_per_piece ? blocks_in_turn(test, 700, 12)
                                        : blocks_in_turn(test, 100, 96);
}

static void interleaved_independent_writes_all_survive(const struct test *test)
{
    enum {
        CALLS = 4
    };
    struct strided blocks = fine_blocks(test);
    int call_bytes = strided_size(blocks) / CALLS;
    int64_t size_bytes = (int64_t)test->ranks * strided_size(blocks);

    for (int round = 0; round < ROUNDS; round++) {
        uint8_t *image = bytes_pattern(size_bytes, round);
        uint8_t *mine = strided_gather(blocks, image);
        bool is_new = round % 2 == 0;

        check_step("round %d, %s file", round, is_new ? "a new" : "an existing");
        if (is_new && test->rank == 0)
            disk_remove(test);
        MPI_Barrier(test->comm);
        MPI_File file = file_open(test, CREATE_RDWR, "");
        file_view_strided(file, blocks);
        for (int at = 0; at < strided_size(blocks); at += call_bytes)
            CHECK_OK(MPI_File_write(file, mine + at, call_bytes, MPI_BYTE, MPI_STATUS_IGNORE));
        file_close(&file);
        CHECK_DISK(test, image, size_bytes);
        free(mine);
        free(image);
    }
}

/* A read-modify-write caches gaps that other nodes then fill. */
static void writes_leave_no_stale_pages_for_posix_readers(const struct test *test)
{
    struct strided blocks = blocks_in_turn(test, 100, 40);
    int64_t size_bytes = (int64_t)test->ranks * strided_size(blocks);

    for (int round = 0; round < ROUNDS; round++) {
        uint8_t *image = bytes_pattern(size_bytes, round), *got = bytes_repeated(size_bytes, 0);

        check_step("round %d", round);
        disk_put(test, "", 0);
        int fd = open(test->path, O_RDWR);
        MPI_File file = file_open(test, MPI_MODE_RDWR, "");

        CHECK_OK(file_write_blocks(test, file, blocks, image));
        file_close(&file);
        CHECK_EQUAL(pread(fd, got, size_bytes, 0), size_bytes);
        CHECK_BYTES(got, image, size_bytes);
        close(fd);
        MPI_Barrier(test->comm);
        free(got);
        free(image);
    }
}

/* Collective. Leaves the file in every node's page cache, whichever way Weir reads. */
static void cache_everywhere(const struct test *test)
{
    uint8_t *bytes = bytes_repeated(SPAN_BYTES, 0);
    int fd = open(test->path, O_RDONLY);

    REQUIRE(fd >= 0 && read(fd, bytes, SPAN_BYTES) == SPAN_BYTES && close(fd) == 0);
    free(bytes);
    MPI_Barrier(test->comm);
}

/* The three ways in which the standard orders a write before another rank's access. */
enum ordering {
    SYNC_BARRIER_SYNC,
    REOPEN,
    ATOMIC_MODE,
};

static void order_ranks(const struct test *test, enum ordering ordering, MPI_File *file)
{
    if (ordering == SYNC_BARRIER_SYNC)
        CHECK_OK(MPI_File_sync(*file));
    if (ordering == REOPEN)
        file_close(file);
    MPI_Barrier(test->comm);
    if (ordering == SYNC_BARRIER_SYNC)
        CHECK_OK(MPI_File_sync(*file));
    if (ordering == REOPEN)
        *file = file_open(test, MPI_MODE_RDWR, "");
}

typedef void access_step(const struct test *test, MPI_File file, uint8_t *image, int round);

/* In each round one rank replaces the bytes that all have cached, and then all take `step`. */
static void after_each_rewrite(const struct test *test, enum ordering ordering, access_step *step)
{
    uint8_t *image = bytes_repeated(SPAN_BYTES, UNTOUCHED);

    disk_put(test, image, SPAN_BYTES);
    MPI_File file = file_open(test, MPI_MODE_RDWR, "");
    CHECK_OK(MPI_File_set_atomicity(file, ordering == ATOMIC_MODE));
    for (int round = 0; round < affordable(ROUNDS, 8); round++) {
        check_step("round %d", round);
        bytes_fill_pattern(image, SPAN_BYTES, round);
        file_view_strided(file, (struct strided){ 0, 1, 1, 0 });
        cache_everywhere(test);
        if (test->rank == round % test->ranks)
            CHECK_OK(MPI_File_write(file, image, SPAN_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
        order_ranks(test, ordering, &file);
        step(test, file, image, round);
        order_ranks(test, ordering, &file);
    }
    file_close(&file);
    free(image);
}

/* A shape comes twice in a row, so that a cache of Weir's own would be hit too. */
static void read_back(const struct test *test, MPI_File file, uint8_t *image, int round)
{
    struct strided whole = { 0, SPAN_BYTES, SPAN_BYTES, 1 };

    file_check_blocks(test, file, round % 4 < 2 ? whole : fine_blocks(test), image);
}

static void a_reader_sees_new_bytes_after_sync_barrier_sync(const struct test *test)
{
    after_each_rewrite(test, SYNC_BARRIER_SYNC, read_back);
}

static void a_reader_sees_new_bytes_after_reopening(const struct test *test)
{
    after_each_rewrite(test, REOPEN, read_back);
}

static void a_reader_sees_new_bytes_in_atomic_mode(const struct test *test)
{
    after_each_rewrite(test, ATOMIC_MODE, read_back);
}

/* The ranks take turns, and leave a hole after each turn. */
static void write_around_holes(const struct test *test, MPI_File file, uint8_t *image, int round)
{
    struct strided blocks = { 0, 500, 500L * (test->ranks + 1), 16 };
    uint8_t *packed = bytes_pattern(strided_size(blocks), ROUNDS + round);

    blocks.start = 500L * test->rank;
    file_view_strided(file, blocks);
    CHECK_OK(MPI_File_write_all(file, packed, strided_size(blocks), MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_sync(file));
    for (blocks.start = 0; blocks.start < 500L * test->ranks; blocks.start += 500)
        strided_scatter(blocks, packed, image);
    CHECK_DISK(test, image, SPAN_BYTES);
    free(packed);
}

static void a_collective_write_keeps_the_bytes_in_its_holes(const struct test *test)
{
    after_each_rewrite(test, SYNC_BARRIER_SYNC, write_around_holes);
}

static void a_deferred_open_follows_its_file(const struct test *test)
{
    struct strided blocks = fine_blocks(test);
    uint8_t *image = bytes_pattern((int64_t)test->ranks * strided_size(blocks), 1);
    MPI_File file = file_open(test, CREATE_RDWR, "weir_defer_open=true");

    if (test->rank == 0)
        disk_remove(test);
    MPI_Barrier(test->comm);
    CHECK_OK(file_write_blocks(test, file, blocks, image));
    order_ranks(test, SYNC_BARRIER_SYNC, &file);
    file_check_blocks(test, file, blocks, image);
    file_close(&file);
    free(image);
}

static void a_file_may_become_read_only_while_it_is_open(const struct test *test)
{
    struct strided blocks = fine_blocks(test);
    uint8_t *image = bytes_pattern((int64_t)test->ranks * strided_size(blocks), 1);
    MPI_File file = file_open(test, CREATE_RDWR, "");
    bool is_root = geteuid() == 0;

    REQUIRE(chmod(test->path, 0444) == 0);
    /* Root may open any file, but not with another user's file-system id. */
    if (is_root)
        setfsuid(65534);
    CHECK_OK(file_write_blocks(test, file, blocks, image));
    order_ranks(test, SYNC_BARRIER_SYNC, &file);
    file_check_blocks(test, file, blocks, image);
    if (is_root)
        setfsuid(0);
    file_close(&file);
    free(image);
}

/* Writes a rising count at both offsets, without locks, until `finished` and once more. Each must
 * still be there when its turn comes again. */
static void keep_stamping(const struct test *test, const int64_t offsets[2], MPI_Request *finished)
{
    int fd = disk_open(test, O_RDWR);

    for (int64_t stamp = 1, last = INT64_MAX; stamp <= last; stamp++) {
        int done;

        MPI_Test(finished, &done, MPI_STATUS_IGNORE);
        if (done && last == INT64_MAX)
            last = stamp + 1;
        for (int i = 0; i < 2; i++) {
            int64_t found = 0;

            if (stamp > 1 && CHECK(pread(fd, &found, sizeof(found), offsets[i]) == sizeof(found)))
                CHECK_EQUAL(found, stamp - 1);
            REQUIRE(pwrite(fd, &stamp, sizeof(stamp), offsets[i]) == sizeof(stamp));
        }
    }
    REQUIRE(close(fd) == 0);
}

/* Rank 0 is no part of the open. Its header and trailer touch the others' first and last byte. */
static void race_a_posix_writer(const struct test *test, const struct test *team,
                                struct strided blocks, bool is_new)
{
    enum {
        START = 1000
    };
    int64_t end = START + (int64_t)(test->ranks - 1) * strided_size(blocks);
    uint8_t *image = bytes_repeated(end + KIB, UNTOUCHED);
    MPI_File file = MPI_FILE_NULL;
    MPI_Request finished;

    disk_put(test, image, is_new ? 0 : end + KIB);
    bytes_fill_pattern(image, end, 1);
    blocks.start += START;
    if (test->rank > 0)
        file = file_open(team, MPI_MODE_RDWR, "");
    MPI_Barrier(test->comm);
    for (int call = 0; test->rank > 0 && call < 4; call++)
        CHECK_OK(file_write_blocks(team, file, blocks, image));
    if (test->rank > 0)
        file_close(&file);
    MPI_Ibarrier(test->comm, &finished);
    if (test->rank == 0) {
        keep_stamping(test, (int64_t[]){ START - sizeof(int64_t), end }, &finished);
        int64_t size_bytes;
        uint8_t *found = disk_get(test, &size_bytes);

        if (CHECK_EQUAL(size_bytes, end + (is_new ? sizeof(int64_t) : KIB)))
            CHECK_BYTES(found + START, image + START, end - START);
        free(found);
    }
    MPI_Wait(&finished, MPI_STATUS_IGNORE);
    free(image);
}

static void a_posix_writer_next_to_the_request_loses_nothing(const struct test *test)
{
    struct test team = *test;

    MPI_Comm_split(test->comm, test->rank > 0, 0, &team.comm);
    team.rank = test->rank - 1;
    team.ranks = test->ranks - 1;
    for (int round = 0; round < affordable(12, 4); round++) {
        check_step("round %d", round);
        race_a_posix_writer(test, &team,
                            round % 4 < 2 ? fine_blocks(&team) : blocks_in_turn(&team, 9000, 1),
                            round % 2);
    }
    MPI_Comm_free(&team.comm);
}

static const struct test_case cases[] = {
    CASE(interleaved_independent_writes_all_survive, .repeat = EACH_METHOD),
    CASE(writes_leave_no_stale_pages_for_posix_readers),
    CASE(a_reader_sees_new_bytes_after_sync_barrier_sync, .repeat = EACH_METHOD),
    CASE(a_reader_sees_new_bytes_after_reopening, .repeat = EACH_METHOD),
    CASE(a_reader_sees_new_bytes_in_atomic_mode, .repeat = EACH_METHOD),
    CASE(a_collective_write_keeps_the_bytes_in_its_holes, .repeat = EACH_METHOD),
    CASE(a_deferred_open_follows_its_file, .repeat = EACH_METHOD),
    CASE(a_file_may_become_read_only_while_it_is_open),
    CASE(a_posix_writer_next_to_the_request_loses_nothing, .repeat = EACH_METHOD | EACH_SITE),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
