/* Requests large enough to be seeded into holes, mapped in bulk and streamed past the cache. */
#include <stdlib.h>
#include <string.h>

#include "harness/harness.h"
#include "harness/report.h"

enum {
    RANK_BYTES = 5 * MIB,
    HEADER_BYTES = 100
};

/* The file starts with a header, and has an island of old data in what is otherwise a hole. */
static void tiling_views_fill_a_new_file(const struct test *test)
{
    static const int sizes[] = { 8, 520, 8 * KIB, 70001, 300000 };

    for (int i = 0; i < LENGTH(sizes); i++) {
        struct strided blocks = blocks_in_turn(test, sizes[i], RANK_BYTES / sizes[i]);
        int64_t size_bytes = HEADER_BYTES + (int64_t)test->ranks * strided_size(blocks);
        uint8_t *image = bytes_pattern(size_bytes, i);

        check_step("blocks of %d", sizes[i]);
        blocks.start += HEADER_BYTES;
        disk_put(test, image, HEADER_BYTES);
        MPI_File file = file_open(test, MPI_MODE_RDWR, "");
        if (test->rank == 0)
            CHECK_OK(MPI_File_write_at(file, 3 * MIB, "old", 3, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_OK(file_write_blocks(test, file, blocks, image));
        CHECK_DISK(test, image, size_bytes);
        file_check_blocks(test, file, blocks, image);
        file_close(&file);
        free(image);
    }
}

/* Rank 1 has written single blocks: at the start of a window, in its middle, and at its end. */
static void seeding_keeps_islands_of_old_data(const struct test *test)
{
    static const int64_t islands[] = { MIB + KIB, 2 * MIB + 501 * KIB, 4 * MIB - KIB };
    struct strided blocks = blocks_in_turn(test, KIB, RANK_BYTES / KIB);
    uint8_t *mine = bytes_pattern(RANK_BYTES, 1), *image = bytes_repeated(2 * RANK_BYTES, 0);
    MPI_File file = file_open(test, CREATE_RDWR, "");

    strided_scatter((struct strided){ 0, KIB, 2 * KIB, blocks.count }, mine, image);
    file_view_strided(file, blocks);
    for (int i = 0; i < LENGTH(islands); i++) {
        memcpy(image + islands[i], mine, KIB);
        if (test->rank == 1)
            CHECK_OK(MPI_File_write_at(file, (islands[i] - KIB) / 2, mine, KIB, MPI_BYTE,
                                       MPI_STATUS_IGNORE));
    }
    file_view_strided(file, blocks);
    if (test->rank == 0)
        CHECK_OK(MPI_File_write(file, mine, RANK_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    file_close(&file);
    CHECK_DISK(test, image, 2 * RANK_BYTES - KIB);
    free(mine);
    free(image);
}

/* Each call starts in the page where the last one ended. */
static void tiling_views_append_step_by_step(const struct test *test)
{
    enum {
        STEPS = 12,
        STEP_BYTES = 500 * 200
    };
    struct strided blocks = blocks_in_turn(test, 200, 500 * STEPS);
    int64_t size_bytes = (int64_t)test->ranks * strided_size(blocks);
    uint8_t *image = bytes_pattern(size_bytes, 1), *mine = strided_gather(blocks, image);
    MPI_File file = file_open(test, CREATE_RDWR, "");

    file_view_strided(file, blocks);
    for (int at = 0; at < STEPS * STEP_BYTES; at += STEP_BYTES)
        CHECK_OK(MPI_File_write(file, mine + at, STEP_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    file_close(&file);
    CHECK_DISK(test, image, size_bytes);
    free(mine);
    free(image);
}

/* The views of ranks 0 and 1 tile the file, but rank 1's blocks come from an open of its own. */
static void seeding_spares_another_open(const struct test *test)
{
    struct strided blocks = blocks_in_turn(test, 1000, RANK_BYTES / 1000);
    int64_t size_bytes = (int64_t)test->ranks * strided_size(blocks);
    struct test alone = test_alone(test);

    for (int method = 0; method < METHOD_AGGREGATE; method++) {
        uint8_t *image = bytes_pattern(size_bytes, method), *mine = strided_gather(blocks, image);

        check_step("%s", methods[method].name);
        disk_put(test, "", 0);
        alone.method = &methods[method];
        MPI_File shared = file_open(test, MPI_MODE_RDWR, "");
        MPI_File own = file_open(&alone, MPI_MODE_RDWR, "");
        file_view_strided(own, blocks);
        /* With this write the other open may take a lease, and go on without locks. */
        if (test->rank == 1)
            CHECK_OK(MPI_File_write_at(own, 0, mine, 1, MPI_BYTE, MPI_STATUS_IGNORE));
        file_view_strided(shared, blocks);
        CHECK_OK(MPI_File_write(test->rank == 0 ? shared : own, mine, strided_size(blocks),
                                MPI_BYTE, MPI_STATUS_IGNORE));
        file_close(&own);
        file_close(&shared);
        CHECK_DISK(test, image, size_bytes);
        free(mine);
        free(image);
    }
}

/* Writers outside the program may own gaps that belong to no view. */
static void only_views_that_fill_each_others_gaps_are_seeded(const struct test *test)
{
    static const int64_t second_starts[] = { 1000, 0, 2 * RANK_BYTES };
    uint8_t *data = bytes_pattern(RANK_BYTES, 1);

    for (int i = 0; i < LENGTH(second_starts); i++) {
        MPI_File file = file_open(test, CREATE_RDWR, WITH_REPORT);
        struct report report;

        check_step("the second view starts at %ld", (long)second_starts[i]);
        file_view_strided(file, (struct strided){ test->rank * second_starts[i], 1000, 2000, 0 });
        CHECK_OK(MPI_File_write(file, data, RANK_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
        report_close(test, &file, &report);
        bool can_seed = strstr(report.json, "\"ext4\"") || strstr(report.json, "\"xfs\"");
        CHECK_EQUAL(strstr(report.json, "views interleave") != NULL, i == 0 && can_seed);
    }
    free(data);
}

/* On some processors, a buffer that is a few bytes out of step with the file takes a detour. */
static void buffers_of_any_alignment_serve(const struct test *test)
{
    static const int skews[] = { 0, 1, 16, 31, 32, 4096 - 16 };
    uint8_t *image = bytes_pattern(RANK_BYTES, 1), *space = aligned_alloc(4096, RANK_BYTES + MIB);
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Status status;

    for (int i = 0; i < LENGTH(skews); i++) {
        uint8_t *buffer = space + skews[i];

        check_step("skew %d", skews[i]);
        memcpy(buffer, image, RANK_BYTES);
        CHECK_OK(MPI_File_set_size(file, 0));
        CHECK_OK(MPI_File_write_at(file, 0, buffer, RANK_BYTES - 5, MPI_BYTE, &status));
        CHECK_DISK(test, image, RANK_BYTES - 5);
        memset(buffer, UNTOUCHED, RANK_BYTES + KIB);
        CHECK_OK(MPI_File_read_at(file, 0, buffer, RANK_BYTES + KIB, MPI_BYTE, &status));
        CHECK_EQUAL(status_bytes(&status), RANK_BYTES - 5);
        CHECK_BYTES(buffer, image, RANK_BYTES - 5);
        CHECK(bytes_all_equal(buffer + RANK_BYTES - 5, KIB + 5, UNTOUCHED));
    }
    file_close(&file);
    free(space);
    free(image);
}

static const struct test_case cases[] = {
    CASE(tiling_views_fill_a_new_file, .repeat = EACH_SITE),
    CASE(tiling_views_append_step_by_step),
    CASE(seeding_keeps_islands_of_old_data, .ranks = 2),
    CASE(seeding_spares_another_open, .ranks = 2),
    CASE(only_views_that_fill_each_others_gaps_are_seeded, .ranks = 2),
    CASE(buffers_of_any_alignment_serve, .ranks = 1, .repeat = EACH_SITE),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
