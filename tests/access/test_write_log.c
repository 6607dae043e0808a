/* The log of held writes, against an image of the file. */
#include "unit.h"

#include <stdlib.h>

#include "access/buffer/write_log.h"

enum {
    FILE_BYTES = 4096,
    MOST_WRITES = 60
};

static int below(unsigned *seed, int limit)
{
    return rand_r(seed) % limit;
}

static void add(struct write_log *log, char *image, struct weir_layout *in_file, unsigned *seed)
{
    char bytes[FILE_BYTES];
    struct transfer transfer = { DIRECTION_WRITE, selection_whole(in_file, 0),
                                 selection_contiguous((intptr_t)bytes, in_file->size) };
    struct pattern pattern = selection_pattern(&transfer.file);

    for (int64_t i = 0; i < in_file->size; i++)
        bytes[i] = (char)(1 + below(seed, 255));
    transfer_on_image(&transfer, image, 0, INTO_CACHE);
    assert_true(write_log_add(log, &transfer, &pattern));
    weir_layout_destroy(in_file);
}

static void the_last_write_of_each_byte_counts(void **state)
{
    static char data[MOST_WRITES * FILE_BYTES];

    (void)state;
    for (unsigned trial = 0, seed = 1; trial < 3000; trial++) {
        char expected[FILE_BYTES] = { 0 }, image[FILE_BYTES] = { 0 };
        struct write_log log = { .data = data };
        struct transfer all;
        int size = 1 + below(&seed, 20), gap = below(&seed, 3) * 5, at = 0;

        for (int i = below(&seed, MOST_WRITES); i >= 0; i--) {
            int count = below(&seed, 8) == 0 ? 1 + below(&seed, 12) : 1;

            if (trial % 2 && below(&seed, 3) == 0)
                at = below(&seed, trial % 4 == 1 ? 100 : 3000);
            if (below(&seed, 8) == 0)
                size = 1 + below(&seed, 20);
            if (at + count * (size + gap) > FILE_BYTES)
                break;
            add(&log, expected, layout_loop(count, size + gap, layout_block(at, size)), &seed);
            at += count * (size + gap);
            if (i % 16 == 0)
                assert_true(write_log_transfer(&log, &all));
        }
        assert_true(write_log_transfer(&log, &all));
        assert_true(selection_pattern(&all.file).ordered);
        transfer_on_image(&all, image, 0, INTO_CACHE);
        assert_memory_equal(image, expected, FILE_BYTES);
        write_log_clear(&log);
    }
}

static void a_stride_takes_one_run(void **state)
{
    static char data[FILE_BYTES];
    char image[FILE_BYTES];
    struct write_log log = { .data = data };
    struct transfer all;
    unsigned seed = 1;

    (void)state;
    for (int at = 0; at < FILE_BYTES; at += 8)
        add(&log, image, layout_block(at, 3), &seed);
    assert_int_equal(log.run_count, 1);
    assert_true(write_log_transfer(&log, &all));
    assert_int_equal(selection_runs(&all.file), 1);
    write_log_clear(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_write_of_each_byte_counts),
        cmocka_unit_test(a_stride_takes_one_run),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
