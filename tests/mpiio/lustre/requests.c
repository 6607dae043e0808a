/* What Weir asks of the servers of a mock Lustre: extent locks, and the metadata server's work. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/report.h"
#include "lustre/mock.h"

enum {
    STRIPE_BYTES = 256 * KIB
};

static MPI_File open_striped(const struct test *test, int stripe_count, const char *hints)
{
    mock_lustre_mount(test->path, "rw,flock");
    if (test->rank == 0)
        mock_lustre_set_layout(&(struct mock_component){ -1, STRIPE_BYTES, stripe_count }, 1);
    MPI_Barrier(test->comm);
    return file_open(test, CREATE_RDWR, hints);
}

static void close_and_unmount(const struct test *test, MPI_File *file)
{
    file_close(file);
    MPI_Barrier(test->comm);
    unlink(test->path);
    mock_lustre_unmount();
    MPI_Barrier(test->comm);
}

static int64_t of_all(const struct test *test, int64_t count)
{
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, test->comm);
    return count;
}

static int64_t most_writers_of_an_object(const struct test *test, int stripe_count)
{
    const struct mock_writes *writes = mock_lustre_writes();
    int64_t most = 0;

    for (int object = 0; object < stripe_count; object++) {
        bool wrote = false;

        for (const struct mock_write *w = writes->ranges; w < writes->ranges + writes->count; w++)
            for (int64_t stripe = w->start / STRIPE_BYTES; stripe * STRIPE_BYTES < w->end; stripe++)
                wrote |= stripe % stripe_count == object;
        int64_t writers = of_all(test, wrote);

        most = writers > most ? writers : most;
    }
    return most;
}

static void nodes_share_an_object_only_with_lockahead(const struct test *test)
{
    static const struct {
        const char *hints;
        int stripe_count, writers;
        bool is_old, locks_ahead;
    } rows[] = {
        { "", 4, .writers = 1 },
        { "", 8, .writers = 1 },
        { "romio_lustre_co_ratio=1", 1, .writers = 1 },
        { "romio_lustre_co_ratio=1", 3, .writers = 1 },
        { "cray_cb_write_lock_mode=0", 1, .writers = 1 },
        { "cb_nodes=3", 4, .writers = 1 },
        { "romio_lustre_co_ratio=2", 2, 2, .locks_ahead = true },
        { "cray_cb_write_lock_mode=2 cray_cb_nodes_multiplier=4", 1, 4, .locks_ahead = true },
        { "cray_cb_write_lock_mode=0 cray_cb_nodes_multiplier=2", 2, .writers = 2 },
        { "cray_cb_write_lock_mode=2 cray_cb_nodes_multiplier=2", 2, 2, .is_old = true },
    };
    struct strided blocks = blocks_in_turn(test, KIB, 4096);
    uint8_t *image = bytes_pattern(blocks.count * blocks.stride_bytes, 1);
    const struct mock_requests *requests = mock_lustre_requests();
    struct test aggregated = *test;
    char hints[200];

    aggregated.method = &methods[METHOD_AGGREGATE];
    for (int i = 0; i < LENGTH(rows); i++) {
        check_step("%d stripes, %s", rows[i].stripe_count, rows[i].hints);
        snprintf(hints, sizeof(hints), "weir_ranks_per_node=1 %s", rows[i].hints);
        MPI_File file = open_striped(&aggregated, rows[i].stripe_count, hints);

        mock_lustre_traits()->is_old = rows[i].is_old;
        CHECK_OK(file_write_blocks(&aggregated, file, blocks, image));
        CHECK_EQUAL(most_writers_of_an_object(test, rows[i].stripe_count), rows[i].writers);
        /* One for each chunk, and each chunk is one call. */
        CHECK_EQUAL(requests->lockaheads, rows[i].locks_ahead ? mock_lustre_writes()->count : 0);
        CHECK_EQUAL(of_all(test, requests->expanding_writes) == 0, rows[i].locks_ahead);
        CHECK_DISK(test, image, blocks.count * blocks.stride_bytes);

        int64_t before = requests->expanding_writes;

        CHECK_OK(MPI_File_write_at(file, test->rank, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_EQUAL(requests->expanding_writes, before + 1);
        close_and_unmount(test, &file);
    }
    free(image);
}

static void metadata_requests_grow_with_the_nodes_alone(const struct test *test)
{
    enum {
        NODES = 2,
        STEPS = 5
    };
    struct strided with_holes = { test->rank * 100L, 100, test->ranks * 100L + 50, 2000 };
    uint8_t *image = bytes_pattern(with_holes.count * with_holes.stride_bytes, 1);
    const struct mock_requests *requests = mock_lustre_requests();
    struct test aggregated = *test;

    aggregated.method = &methods[METHOD_AGGREGATE];
    MPI_File file = open_striped(&aggregated, 2, "weir_ranks_per_node=2");

    CHECK_EQUAL(of_all(test, requests->mount_tables), NODES);
    for (int step = 0; step < STEPS; step++) {
        CHECK_OK(file_write_blocks(&aggregated, file, with_holes, image));
        CHECK_OK(
            MPI_File_write_at(file, 0, image + with_holes.start, 1, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_sync(file));
    }
    CHECK_EQUAL(of_all(test, requests->locks), 0);
    CHECK_EQUAL(of_all(test, requests->syncs), NODES * STEPS);
    file_check_blocks(&aggregated, file, with_holes, image);
    close_and_unmount(test, &file);
    free(image);
}

static void each_client_that_wrote_syncs(const struct test *test)
{
    struct strided blocks = blocks_in_turn(test, 100, 2000);
    uint8_t *image = bytes_pattern(blocks.count * blocks.stride_bytes, 1);

    check_step("two mounts on one node");
    mock_lustre_mount(test->path, "rw,flock");
    mock_lustre_traits()->client = test->rank / 2;
    MPI_File file = file_open(test, CREATE_RDWR, "");

    CHECK_OK(MPI_File_write_at(file, test->rank, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_sync(file));
    CHECK(of_all(test, test->rank < 2 ? mock_lustre_requests()->syncs : 0) > 0);
    CHECK(of_all(test, test->rank < 2 ? 0 : mock_lustre_requests()->syncs) > 0);
    close_and_unmount(test, &file);

    check_step("an aggregator writes what ranks hold that never open the file");
    file = open_striped(test, 1,
                        "weir_defer_open=true weir_buffer=on romio_cb_write=enable cb_nodes=1");
    file_view_strided(file, blocks);
    CHECK_OK(MPI_File_write(file, image, strided_size(blocks), MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_sync(file));
    CHECK_EQUAL(of_all(test, mock_lustre_requests()->syncs), 1);
    close_and_unmount(test, &file);
    free(image);
}

/* Later ranks start in the middle, and come to the header last. */
static void a_start_on_the_metadata_server_is_written_too(const struct test *test)
{
    enum {
        PIECES = 40000
    };
    static MPI_Aint offsets[PIECES];
    uint8_t *bytes = bytes_repeated(PIECES * 10L, 1);
    MPI_File file = open_striped(test, 2, "weir_ranks_per_node=1 weir_buffer=off");
    MPI_Datatype pieces;

    mock_lustre_traits()->on_mdt_bytes = MIB;
    for (int i = 1; i < PIECES; i++)
        offsets[i] = 8L * MIB + i * 200L;
    MPI_Type_create_hindexed_block(PIECES, 10, offsets, MPI_BYTE, &pieces);
    CHECK_OK(file_take_view(file, test->rank * 10L, MPI_BYTE, pieces, "native"));
    CHECK_OK(MPI_File_write(file, bytes, PIECES * 10, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(mock_lustre_requests()->lockaheads > 0);
    close_and_unmount(test, &file);
    free(bytes);
}

static void atomic_readers_hold_one_lock_at_a_time(const struct test *test)
{
    uint8_t *bytes = bytes_repeated(MIB, 1);
    MPI_File file = open_striped(test, 2, "weir_ranks_per_node=2");

    CHECK_OK(MPI_File_set_atomicity(file, true));
    for (int i = 0; i < 200; i++) {
        int count = 0;
        MPI_Status status;

        if (test->rank == 0) {
            memset(bytes, i, MIB);
            CHECK_OK(MPI_File_write_at(file, 0, bytes, MIB, MPI_BYTE, MPI_STATUS_IGNORE));
            continue;
        }
        CHECK_OK(MPI_File_read_at(file, 0, bytes, MIB, MPI_BYTE, &status));
        MPI_Get_count(&status, MPI_BYTE, &count);
        CHECK(count == 0 || (count == MIB && memcmp(bytes, bytes + 1, MIB - 1) == 0));
    }
    CHECK_EQUAL(mock_lustre_requests()->most_read_locks, test->rank > 0);
    close_and_unmount(test, &file);
    free(bytes);
}

static const struct test_case cases[] = {
    CASE(nodes_share_an_object_only_with_lockahead),
    CASE(metadata_requests_grow_with_the_nodes_alone),
    CASE(each_client_that_wrote_syncs),
    CASE(a_start_on_the_metadata_server_is_written_too),
    CASE(atomic_readers_hold_one_lock_at_a_time),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
