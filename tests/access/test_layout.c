#include "unit.h"

#include <errno.h>
#include <string.h>

#include "access/layout/cluster.h"
#include "access/layout/lanes.h"
#include "access/layout/packed_extents.h"
#include "access/model.h"
#include "common/units.h"

enum {
    TRIALS = 1500,
    MOST_BYTES = 6000
};

static int compare_run(void *context, const struct run *run)
{
    const int64_t **expected = context;

    assert_true(run->size > 0 && run->count > 0);
    for (int64_t i = 0; i < run->count; i++)
        for (int64_t byte = 0; byte < run->size; byte++)
            assert_int_equal(run->offset + i * run->stride + byte, *(*expected)++);
    return 0;
}

static void check_finding(const struct selection *slice, const int64_t *offsets)
{
    struct pattern pattern = selection_pattern(slice);
    int64_t position = dice(0, slice->size - 1), limit = offsets[position] + dice(-3, 3), first = 0;
    const int64_t *next = offsets;

    selection_walk(slice, compare_run, &next);
    assert_ptr_equal(next, offsets + slice->size);
    assert_int_equal(selection_offset(slice, position), offsets[position]);
    while (first < slice->size && offsets[first] < limit)
        first++;
    assert_int_equal(selection_position(slice, limit), first);
    for (int64_t i = 0; i < slice->size; i++) {
        assert_true(offsets[i] >= pattern.low && offsets[i] < pattern.high);
        assert_true(!pattern.ordered || i == 0 || offsets[i] > offsets[i - 1]);
    }
}

static void check_packing(struct selection slice, const int64_t *offsets, int64_t high)
{
    char *memory = random_bytes(high), *expected = random_bytes(high);
    char *packed = random_bytes(slice.size);

    slice.origin += (intptr_t)memory;
    memcpy(expected, memory, high);
    for (int64_t i = 0; i < slice.size; i++)
        expected[offsets[i]] = packed[i];
    selection_pack(&slice, packed, UNPACK);
    assert_int_equal(memcmp(memory, expected, high), 0);
    memset(packed, 0, slice.size);
    selection_pack(&slice, packed, PACK);
    for (int64_t i = 0; i < slice.size; i++)
        assert_int_equal(packed[i], expected[offsets[i]]);
    free(memory);
    free(expected);
    free(packed);
}

static void random_slices_match_their_model(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        bool ordered = dice(0, 1);
        struct model model = model_random(MOST_BYTES, ordered);
        struct selection whole = selection_whole(model.layout, 0);
        int64_t first = dice(0, 1) ? 0 : dice(0, model.size - 1);
        struct selection slice = selection_slice(&whole, first, dice(1, model.size - first));

        assert_int_equal(model.layout->size, model.size);
        assert_int_equal(model.layout->low, model.low);
        assert_int_equal(model.layout->high, model.high);
        assert_true(model.layout->ordered || !ordered);
        check_finding(&slice, model.offsets + first);
        check_packing(slice, model.offsets + first, model.high);
        model_release(&model);
    }
}

/* One past the last position of the cluster that holds `position`. */
static int64_t cluster_end(const int64_t *offsets, int64_t size, int64_t position,
                           int64_t gap_bytes)
{
    while (++position < size && offsets[position] - offsets[position - 1] - 1 <= gap_bytes)
        ;
    return position;
}

static void check_clusters(const struct selection *slice, const int64_t *offsets, int64_t gap_bytes)
{
    struct clusters found = selection_clusters(slice, gap_bytes), expected = { 0 };

    for (int64_t start = 0, end; start < slice->size; start = end) {
        end = cluster_end(offsets, slice->size, start, gap_bytes);
        int64_t span = offsets[end - 1] + 1 - offsets[start], position = dice(start, end - 1);
        struct selection rest = selection_cluster(slice, position, gap_bytes);

        assert_int_equal(rest.size, end - position);
        assert_int_equal(selection_offset(&rest, 0), offsets[position]);
        expected.count++;
        expected.span_bytes += span;
        if (span == end - start) {
            expected.lone_count++;
            expected.lone_bytes += span;
        }
    }
    assert_int_equal(found.count, expected.count);
    assert_int_equal(found.span_bytes, expected.span_bytes);
    assert_int_equal(found.lone_count, expected.lone_count);
    assert_int_equal(found.lone_bytes, expected.lone_bytes);
}

static void clusters_match_their_model(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct model model = model_random(MOST_BYTES, true);
        struct selection whole = selection_whole(model.layout, 0);
        int64_t first = dice(0, 1) ? 0 : dice(0, model.size - 1);
        struct selection slice = selection_slice(&whole, first, dice(1, model.size - first));

        check_clusters(&slice, model.offsets + first, dice(0, dice(0, 1) ? 17 : 1000));
        model_release(&model);
    }
}

/* The chunk starts at offset 0 of the model. Returns how many bytes were described. */
static int64_t check_description(const struct selection *rest, const int64_t *offsets,
                                 int64_t chunk_low, char *image, int64_t room)
{
    struct packed_extents *packed = (struct packed_extents *)random_bytes(room);
    int64_t size = packed_extents_describe(packed, rest, chunk_low, room);
    const int64_t *next = offsets;

    assert_in_range(size, 0, rest->size);
    if (size > 0) {
        assert_int_equal(packed->data_bytes, size);
        assert_in_range(packed_extents_bytes(packed), size, room);
        for (uint32_t i = 0; i < packed->run_count; i++) {
            struct packed_run run = packed->runs[i];

            compare_run(&next, &(struct run){ run.offset, run.size, run.count, run.stride });
        }
        assert_ptr_equal(next, offsets + size);
        packed_extents_pack(packed, image, packed_extents_data(packed), PACK);
        for (int64_t i = 0; i < size; i++)
            assert_int_equal(packed_extents_data(packed)[i], image[offsets[i]]);
    }
    free(packed);
    return size;
}

static void extents_are_packed_into_small_rooms(void **state)
{
    /* The head, one run, the padding and a page. */
    const int64_t enough = sizeof(struct packed_extents) + sizeof(struct packed_run) + 8 + 4 * KIB;

    (void)state;
    for (int trial = 0; trial < TRIALS / 3; trial++) {
        struct model model = model_random(MOST_BYTES, true);
        int64_t chunk_low = dice(0, 1) * (INT64_C(1) << 61) + dice(0, MIB);
        struct selection whole = selection_whole(model.layout, chunk_low);
        char *image = random_bytes(model.high);

        for (int64_t position = 0; position < model.size;) {
            struct selection rest = selection_slice(&whole, position, model.size - position);
            int64_t room = dice(0, dice(0, 3) ? 100 : 6000);
            int64_t size =
                check_description(&rest, model.offsets + position, chunk_low, image, room);

            assert_true(size > 0 || room < enough);
            position += size;
        }
        free(image);
        model_release(&model);
    }
}

static void a_spelt_out_array_becomes_loops(void **state)
{
    struct layout_list list = { 0 };

    (void)state;
    for (int64_t plane = 0; plane < 30; plane++)
        for (int64_t row = 0; row < 20; row++)
            layout_list_add_extent(&list, 7 + plane * 5000 + row * 100, 24);
    struct weir_layout *layout = layout_list_finish(&list);

    assert_int_equal(layout->kind, LAYOUT_LOOP);
    assert_int_equal(layout->count, 30);
    assert_int_equal(layout->body->kind, LAYOUT_LOOP);
    assert_int_equal(layout->body->count, 20);
    assert_int_equal(layout->body->body->kind, LAYOUT_BLOCK);
    assert_int_equal(layout->low, 7);
    weir_layout_destroy(layout);
}

static void a_list_grown_by_wrapping_stays_shallow(void **state)
{
    struct weir_layout *layout = layout_block(0, 1);

    (void)state;
    for (int64_t i = 1; i < 1000; i++) {
        struct layout_list list = { 0 };

        layout_list_add(&list, 0, layout);
        layout_list_add_extent(&list, 10 * i, 1 + i % 3);
        assert_non_null(layout = layout_list_finish(&list));
    }
    assert_int_equal(layout->extents, 1000);
    assert_in_range(layout->depth, 1, 40);
    weir_layout_destroy(layout);
}

static void sizes_past_the_limit_are_refused(void **state)
{
    const struct weir_loop loops[] = { { INT64_C(1) << 40, 16 }, { INT64_C(1) << 40, 16 } };
    struct weir_layout *layout;

    (void)state;
    assert_int_equal(weir_layout_strided((struct weir_piece){ 0, 8 }, loops, 2, &layout, NULL),
                     -EOVERFLOW);
    assert_int_equal(weir_layout_listed(&(struct weir_piece){ INT64_MAX, 8 }, 1, &layout, NULL),
                     -EOVERFLOW);
    assert_int_equal(weir_layout_listed(&(struct weir_piece){ 0, -8 }, 1, &layout, NULL), -EINVAL);
}

static void lanes_are_packed_like_any_layout(void **state)
{
    enum {
        CELLS = 37,
        VARIABLES = 5,
        CELL_BYTES = 48,
        BYTES = CELLS * VARIABLES * 8
    };
    struct weir_layout *layout =
        layout_loop(VARIABLES, 8, layout_loop(CELLS, CELL_BYTES, layout_block(8, 8)));
    char *memory = random_bytes(layout->high), expected[BYTES], packed[BYTES];
    struct selection whole = selection_whole(layout, (intptr_t)memory);
    struct lanes lanes;

    (void)state;
    assert_true(lanes_find(&whole, &lanes));
    selection_pack(&whole, expected, PACK);
    lanes_pack(&lanes, packed, CELLS * 8, PACK);
    assert_memory_equal(packed, expected, BYTES);
    whole.size--;
    assert_false(lanes_find(&whole, &lanes));
    free(memory);
    weir_layout_destroy(layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_slices_match_their_model),
        cmocka_unit_test(clusters_match_their_model),
        cmocka_unit_test(extents_are_packed_into_small_rooms),
        cmocka_unit_test(a_spelt_out_array_becomes_loops),
        cmocka_unit_test(a_list_grown_by_wrapping_stays_shallow),
        cmocka_unit_test(sizes_past_the_limit_are_refused),
        cmocka_unit_test(lanes_are_packed_like_any_layout),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
