/* No write may lose another writer's bytes, nor leave the file a different size. */
#include <stdlib.h>

#include "harness/harness.h"

enum {
    INDEPENDENT_METHODS = METHOD_AGGREGATE,
};

/* Rank 0 writes 64 bytes of every 128 through a view, over and over, while rank 1 fills the gaps
 * once, call by call. A gap that is rewritten with stale bytes stays wrong. */
static void contiguous_writes_survive_a_strided_writer(const struct test *test)
{
    struct strided blocks = blocks_in_turn(test, 64, affordable(500, 100));
    uint8_t *image = bytes_pattern(128 * blocks.count, 1);
    uint8_t *mine = strided_gather(blocks, image);
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Request finished;

    file_view_strided(file, test->rank == 0 ? blocks : (struct strided){ 0, 1, 1, 0 });
    for (int64_t i = 0; test->rank == 1 && i < blocks.count; i++)
        CHECK_OK(
            MPI_File_write_at(file, 64 + i * 128, mine + i * 64, 64, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_Ibarrier(test->comm, &finished);
    for (int done = 0; !done; MPI_Test(&finished, &done, MPI_STATUS_IGNORE))
        if (test->rank == 0)
            CHECK_OK(MPI_File_write_at(file, 0, mine, strided_size(blocks), MPI_BYTE,
                                       MPI_STATUS_IGNORE));
    file_close(&file);
    CHECK_DISK(test, image, 128 * blocks.count);
    free(mine);
    free(image);
}

/* The ranks take turns in the file and start each round together. The first round grows it. */
static void race(const struct test *test, MPI_File file, int block_bytes, int count)
{
    enum {
        CALLS = 8
    };
    struct strided blocks = blocks_in_turn(test, block_bytes, count * CALLS);
    int call_bytes = block_bytes * count;
    int64_t size_bytes = (int64_t)test->ranks * strided_size(blocks);

    disk_put(test, "", 0);
    file_view_strided(file, blocks);
    for (int round = 0; round < affordable(4, 2); round++) {
        uint8_t *image = bytes_pattern(size_bytes, round);
        uint8_t *mine = strided_gather(blocks, image);

        MPI_Barrier(test->comm);
        for (int at = 0; at < CALLS * call_bytes; at += call_bytes)
            CHECK_OK(
                MPI_File_write_at(file, at, mine + at, call_bytes, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_DISK(test, image, size_bytes);
        free(mine);
        free(image);
    }
}

static void writers_of_one_open_all_survive(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");

    race(test, file, 1, affordable(100, 10));
    race(test, file, 5001, 2);
    file_close(&file);
}

static void writers_of_every_two_methods_both_survive(const struct test *test)
{
    struct test alone = test_alone(test);

    for (int first = 0; first < INDEPENDENT_METHODS; first++)
        for (int second = first; second < INDEPENDENT_METHODS; second++) {
            check_step("%s and %s", methods[first].name, methods[second].name);
            alone.method = &methods[test->rank ? second : first];
            MPI_File file = file_open(&alone, CREATE_RDWR, "");
            race(test, file, 7, affordable(200, 10));
            file_close(&file);
        }
}

/* Ranks 0 and 1 aggregate, and their holes belong to rank 2, which has an open of its own. */
static void an_aggregator_spares_an_outsider(const struct test *test)
{
    struct strided blocks = blocks_in_turn(test, 24, affordable(2000, 200));
    int64_t size_bytes = (int64_t)test->ranks * strided_size(blocks);
    struct test side = *test;

    MPI_Comm_split(test->comm, test->rank / 2, 0, &side.comm);
    for (int outsider = 0; outsider < INDEPENDENT_METHODS; outsider++) {
        uint8_t *image = bytes_pattern(size_bytes, outsider);

        check_step("%s", methods[outsider].name);
        side.method = &methods[test->rank < 2 ? METHOD_AGGREGATE_SMALL : outsider];
        MPI_File file = file_open(&side, CREATE_RDWR, "");
        MPI_Barrier(test->comm);
        CHECK_OK(file_write_blocks(&side, file, blocks, image));
        file_close(&file);
        CHECK_DISK(test, image, size_bytes);
        free(image);
    }
    MPI_Comm_free(&side.comm);
}

/* Two ranks write the same half of each period, so their bytes add up to the whole span: an
 * aggregator that only counts bytes would miss the holes. */
static void overlapping_collective_writes_keep_the_holes(const struct test *test)
{
    struct strided blocks = { 0, 50, 100, affordable(600, 100) };
    uint8_t *expected = bytes_pattern(100 * blocks.count, 1);
    uint8_t *written = bytes_pattern(50 * blocks.count, 2);

    disk_put(test, expected, 100 * blocks.count);
    MPI_File file = file_open(test, MPI_MODE_RDWR, "");
    file_view_strided(file, blocks);
    CHECK_OK(MPI_File_write_all(file, written, strided_size(blocks), MPI_BYTE, MPI_STATUS_IGNORE));
    file_close(&file);
    strided_scatter(blocks, written, expected);
    CHECK_DISK(test, expected, 100 * blocks.count);
    free(written);
    free(expected);
}

static void the_size_is_one_past_the_highest_byte(const struct test *test)
{
    static const struct strided rows[] = {
        { 0, 1, 1, 1 },      { 4090, 6, 6, 1 },        { 4095, 2, 2, 1 },
        { 1, 3, 10, 900 },   { 0, 4096, 8192, 3 },     { 511, 9000, 20000, 3 },
        { 7, 1, 300000, 4 }, { 3, 300001, 300001, 1 },
    };
    MPI_File file = file_open(test, CREATE_RDWR, "");

    for (int i = 0; i < LENGTH(rows); i++) {
        struct strided blocks = rows[i];
        int64_t size_bytes = strided_end(blocks);
        uint8_t *written = bytes_pattern(strided_size(blocks), i);
        uint8_t *expected = bytes_repeated(size_bytes, 0);

        check_step("row %d", i);
        strided_scatter(blocks, written, expected);
        if (test->rank != i % test->ranks)
            blocks.count = 0;
        CHECK_OK(MPI_File_set_size(file, 0));
        CHECK_OK(file_write_blocks(test, file, blocks, expected));
        CHECK_DISK(test, expected, size_bytes);
        free(expected);
        free(written);
    }
    file_close(&file);
}

/* Whole pages, more than an outbox holds, in the domain of another rank. */
static void an_extent_that_is_cut_between_rounds_arrives_whole(const struct test *test)
{
    enum {
        BYTES = 5 * MIB
    };
    uint8_t *image = bytes_pattern(test->ranks * (int64_t)BYTES, 1);
    int64_t offset = (test->ranks - 1L - test->rank) * BYTES;
    MPI_File file =
        file_open(test, CREATE_RDWR, "romio_cb_write=enable cb_nodes=2 striping_unit=8M");

    CHECK_OK(
        MPI_File_write_at_all(file, offset, image + offset, BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    file_close(&file);
    CHECK_DISK(test, image, test->ranks * (int64_t)BYTES);
    free(image);
}

static const struct test_case cases[] = {
    CASE(an_extent_that_is_cut_between_rounds_arrives_whole, .repeat = EACH_SITE),
    CASE(contiguous_writes_survive_a_strided_writer, .ranks = 2, .repeat = EACH_METHOD | EACH_SITE),
    CASE(writers_of_one_open_all_survive, .repeat = EACH_METHOD | EACH_SITE),
    CASE(writers_of_every_two_methods_both_survive, .ranks = 2, .repeat = EACH_SITE),
    CASE(an_aggregator_spares_an_outsider, .ranks = 3, .repeat = EACH_SITE),
    CASE(overlapping_collective_writes_keep_the_holes, .ranks = 2,
         .repeat = EACH_METHOD | EACH_SITE),
    CASE(the_size_is_one_past_the_highest_byte, .ranks = 2, .repeat = EACH_METHOD | EACH_SITE),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
