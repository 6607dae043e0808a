/* Requests large enough to be seeded into holes, mapped in bulk and streamed past the cache. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/harness.h"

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

static void gaps_outside_all_views_are_left_to_posix_writers(const struct test *test)
{
    struct strided blocks = blocks_in_turn(test, 1000, RANK_BYTES / 1000);
    int64_t size_bytes = (int64_t)test->ranks * strided_size(blocks);
    uint8_t *image = bytes_pattern(size_bytes, 1), *mine = strided_gather(blocks, image);
    MPI_File file = file_open(test, CREATE_RDWR, "");
    int fd = open(test->path, O_WRONLY);

    file_view_strided(file, test->rank == 0 ? blocks : (struct strided){ 0, 1, 1, 0 });
    if (test->rank == 0)
        CHECK_OK(MPI_File_write(file, mine, strided_size(blocks), MPI_BYTE, MPI_STATUS_IGNORE));
    /* Against the other's direction, so that the two surely meet. */
    for (int64_t at = size_bytes - 1000; test->rank == 1 && at > 0; at -= 2000)
        CHECK_EQUAL(pwrite(fd, image + at, 1000, at), 1000);
    close(fd);
    file_close(&file);
    CHECK_DISK(test, image, size_bytes);
    free(mine);
    free(image);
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
    CASE(seeding_spares_another_open, .ranks = 2),
    CASE(gaps_outside_all_views_are_left_to_posix_writers, .ranks = 2),
    CASE(buffers_of_any_alignment_serve, .ranks = 1, .repeat = EACH_SITE),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
