/* Aggregation from nodes of five and of three ranks, whose parcels need several messages. */
#include <stdlib.h>

#include "harness/harness.h"

static void uneven_nodes_aggregate(const struct test *test)
{
    static const int sizes[] = { 24, 4099, 700001 };

    for (int i = 0; i < LENGTH(sizes); i++) {
        struct strided blocks = blocks_in_turn(test, sizes[i], 2 * MIB / sizes[i]);
        struct strided all = { 0, test->ranks * strided_size(blocks),
                               test->ranks * strided_size(blocks), 1 };
        uint8_t *image = bytes_pattern(all.block_bytes, i);
        struct test together = *test;

        check_step("blocks of %d", sizes[i]);
        together.method = &methods[METHOD_AGGREGATE];
        disk_put(test, "", 0);
        MPI_File file =
            file_open(&together, MPI_MODE_RDWR, "weir_ranks_per_node=5 striping_unit=4194304");
        CHECK_OK(file_write_blocks(&together, file, blocks, image));
        CHECK_DISK(test, image, all.block_bytes);
        /* Every rank reads everything. */
        file_check_blocks(&together, file, all, image);
        file_close(&file);
        free(image);
    }
}

static const struct test_case cases[] = { CASE(uneven_nodes_aggregate) };

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
