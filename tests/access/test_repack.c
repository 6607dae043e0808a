#include "unit.h"

#include <string.h>

#include "access/layout/repack.h"

enum {
    TRIALS = 2000,
    BYTES = 40000
};

struct side {
    int64_t piece, stride, start;
    char *memory;
    struct weir_layout *layout;
};

static struct side random_side(void)
{
    static const int64_t pieces[] = { 1, 24, 511, 512, 640, 640, 1280, 5000, 2 * BYTES };
    struct side side = { .piece = pieces[dice(0, 8)], .start = dice(0, 1) * dice(0, 700) };
    int64_t count = (side.start + BYTES) / side.piece + 1;

    side.stride = side.piece + dice(1, 100);
    side.layout = layout_loop(count, side.stride, layout_block(0, side.piece));
    side.memory = random_bytes(side.layout->high);
    return side;
}

static int64_t offset_of(const struct side *side, int64_t position)
{
    position += side->start;
    return position / side->piece * side->stride + position % side->piece;
}

static struct selection selection_of(const struct side *side, int64_t size)
{
    return (struct selection){ side->layout, (intptr_t)side->memory, side->start, size };
}

static void any_two_strides_are_copied_exactly(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct side to = random_side(), from = random_side();
        int64_t size = dice(0, BYTES);
        struct selection target = selection_of(&to, size), source = selection_of(&from, size);
        char *expected = random_bytes(to.layout->high);

        memcpy(expected, to.memory, to.layout->high);
        for (int64_t i = 0; i < size; i++)
            expected[offset_of(&to, i)] = from.memory[offset_of(&from, i)];
        selection_repack(&target, &source, trial % 2 ? PAST_CACHE : INTO_CACHE);
        assert_int_equal(memcmp(to.memory, expected, to.layout->high), 0);
        free(expected);
        free(to.memory);
        free(from.memory);
        weir_layout_destroy(to.layout);
        weir_layout_destroy(from.layout);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(any_two_strides_are_copied_exactly) };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
