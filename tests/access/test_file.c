/* Every method, through the public interface, against a model of the file. */
#include "access/scratch_file.h"

#include <errno.h>

#include "access/model.h"
#include "common/units.h"

enum {
    TRIALS = 60
};

/* Packed, or spread out in threes. */
static struct weir_layout *random_buffer_layout(int64_t size, int64_t *step)
{
    *step = dice(0, 1) ? 1 : 3;
    return *step == 1 ? NULL : strided(0, 1, size, *step);
}

static void try_write(const struct scratch_file *scratch, struct weir_file *file,
                      const struct model *model, int64_t old_size)
{
    int64_t size = max64(old_size, model->high), step;
    struct weir_layout *in_buffer = random_buffer_layout(model->size, &step);
    char *expected = random_bytes(size), *data = random_bytes(model->size * step);
    struct weir_outcome outcome;

    fill_file(scratch, expected, old_size);
    memset(expected + old_size, 0, size - old_size);
    for (int64_t i = 0; i < model->size; i++)
        expected[model->offsets[i]] = data[i * step];
    assert_int_equal(weir_file_write(file, model->layout, data, in_buffer, &outcome, NULL), 0);
    assert_int_equal(outcome.done_bytes, model->size);
    assert_file_holds(scratch, expected, size);
    weir_layout_destroy(in_buffer);
    free(expected);
    free(data);
}

static void try_read(const struct scratch_file *scratch, struct weir_file *file,
                     const struct model *model, int64_t size)
{
    int64_t step, present = 0;
    struct weir_layout *in_buffer = random_buffer_layout(model->size, &step);
    char *content = random_bytes(size), *data = random_bytes(model->size * step);
    char *expected = random_bytes(model->size * step);
    struct weir_outcome outcome;

    fill_file(scratch, content, size);
    memcpy(expected, data, model->size * step);
    for (; present < model->size && model->offsets[present] < size; present++)
        expected[present * step] = content[model->offsets[present]];
    assert_int_equal(weir_file_read(file, model->layout, data, in_buffer, &outcome, NULL), 0);
    assert_int_equal(outcome.done_bytes, present);
    assert_int_equal(memcmp(data, expected, model->size * step), 0);
    weir_layout_destroy(in_buffer);
    free(content);
    free(data);
    free(expected);
}

/* Some layouts cost a system call for each piece. */
static struct model affordable_model(int64_t most_bytes, enum weir_method method)
{
    for (bool ordered = dice(0, 3) > 0;;) {
        struct model model = model_random(most_bytes, ordered);

        if (model.layout->extents < 1000 || (ordered && method != WEIR_METHOD_PLAIN))
            return model;
        model_release(&model);
    }
}

static void random_layouts_reach_the_right_bytes(void **state)
{
    for (enum weir_method method = 0; method <= WEIR_METHOD_DIRECT; method++) {
        struct weir_file *file = open_with(*state, method);

        for (int trial = 0; trial < TRIALS; trial++) {
            struct model model = affordable_model(trial % 4 ? 20 * KIB : MIB, method);

            try_write(*state, file, &model, dice(0, 1) ? dice(0, 2 * model.high) : 0);
            try_read(*state, file, &model, dice(0, 2 * model.high));
            model_release(&model);
        }
        assert_int_equal(weir_file_close(file, NULL), 0);
    }
}

/* More cells than one panel holds, so that the variables go out in stretches. */
static void interleaved_variables_are_transposed(void **state)
{
    enum {
        VARIABLES = 35,
        CELLS = 40000,
        BYTES = VARIABLES * CELLS * 8
    };
    const struct weir_loop loops[] = { { VARIABLES, 8 }, { CELLS, VARIABLES * 8 } };
    struct weir_layout *in_file = strided(0, BYTES, 1, 0), *in_buffer = NULL;
    struct weir_file *file = open_with(*state, WEIR_METHOD_AUTO);
    char *data = random_bytes(BYTES), *expected = random_bytes(BYTES), *back = random_bytes(BYTES);

    assert_int_equal(weir_layout_strided((struct weir_piece){ 0, 8 }, loops, 2, &in_buffer, NULL),
                     0);
    for (int64_t i = 0; i < VARIABLES * CELLS; i++)
        memcpy(expected + i * 8, data + (i % CELLS * VARIABLES + i / CELLS) * 8, 8);
    assert_int_equal(weir_file_write(file, in_file, data, in_buffer, NULL, NULL), 0);
    assert_file_holds(*state, expected, BYTES);
    assert_int_equal(weir_file_read(file, in_file, back, in_buffer, NULL, NULL), 0);
    assert_int_equal(memcmp(back, data, BYTES), 0);
    weir_file_close(file, NULL);
    weir_layout_destroy(in_file);
    weir_layout_destroy(in_buffer);
    free(data);
    free(expected);
    free(back);
}

static void aligned_buffers_serve_direct_io_as_they_are(void **state)
{
    enum {
        BYTES = 3 << 20,
        SHORT_BY = 100
    };
    struct weir_layout *layout = strided(0, BYTES, 1, 0);
    struct weir_file *file = open_with(*state, WEIR_METHOD_DIRECT);
    char *content = random_bytes(BYTES), *aligned = aligned_alloc(1 << 16, BYTES);
    struct weir_outcome outcome;

    memcpy(aligned, content, BYTES);
    assert_int_equal(weir_file_write(file, layout, aligned, NULL, NULL, NULL), 0);
    assert_file_holds(*state, content, BYTES);
    fill_file(*state, content, BYTES - SHORT_BY);
    memset(aligned, 'x', BYTES);
    memset(content + BYTES - SHORT_BY, 'x', SHORT_BY);
    assert_int_equal(weir_file_read(file, layout, aligned, NULL, &outcome, NULL), 0);
    assert_int_equal(outcome.done_bytes, BYTES - SHORT_BY);
    assert_int_equal(memcmp(aligned, content, BYTES), 0);
    weir_file_close(file, NULL);
    weir_layout_destroy(layout);
    free(content);
    free(aligned);
}

static void small_calls_notice_a_truncation(void **state)
{
    enum {
        BYTES = 1 << 20,
        CALL = 64,
        CUT = 100 * CALL + 10
    };
    const struct scratch_file *scratch = *state;
    struct weir_file *file = open_with(scratch, WEIR_METHOD_MAP);
    char *content = random_bytes(BYTES), buffer[CALL];
    struct weir_outcome outcome;

    fill_file(scratch, content, BYTES);
    for (int64_t offset = 0; offset < CUT + 2 * CALL; offset += CALL) {
        struct weir_layout *piece = strided(offset, CALL, 1, 0);

        if (offset == round_down(CUT, CALL))
            assert_int_equal(ftruncate(scratch->fd, CUT), 0);
        assert_int_equal(weir_file_read(file, piece, buffer, NULL, &outcome, NULL), 0);
        assert_int_equal(outcome.done_bytes, max64(min64(CUT - offset, CALL), 0));
        assert_memory_equal(buffer, content + offset, outcome.done_bytes);
        weir_layout_destroy(piece);
    }
    weir_file_close(file, NULL);
    free(content);
}

static void misuse_is_explained(void **state)
{
    const struct scratch_file *scratch = *state;
    struct weir_layout *four = strided(0, 4, 1, 0), *two = strided(0, 2, 1, 0);
    struct weir_layout *negative = strided(4, 1, 4, -4);
    struct weir_file *file = NULL;
    struct weir_error err;
    char buffer[4] = "";

    assert_int_equal(weir_file_open("no/such", O_RDONLY, WEIR_METHOD_AUTO, &file, &err), -ENOENT);
    assert_string_equal(err.text, "no/such: cannot open: No such file or directory");
    assert_int_equal(weir_file_open(".", O_RDONLY, WEIR_METHOD_AUTO, &file, &err), -EISDIR);
    assert_int_equal(weir_file_open(scratch->path, O_APPEND, WEIR_METHOD_AUTO, &file, &err),
                     -EINVAL);
    assert_int_equal(weir_file_open(scratch->path, O_RDONLY, WEIR_METHOD_AUTO, &file, &err), 0);
    assert_int_equal(weir_file_write(file, four, buffer, NULL, NULL, &err), -EBADF);
    assert_int_equal(weir_file_read(file, negative, buffer, NULL, NULL, &err), -EINVAL);
    assert_int_equal(weir_file_read(file, four, buffer, two, NULL, &err), -EINVAL);
    assert_non_null(strstr(err.text, "4 bytes in the file, 2 in the buffer"));
    weir_file_close(file, NULL);
    weir_layout_destroy(four);
    weir_layout_destroy(two);
    weir_layout_destroy(negative);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        file_test(random_layouts_reach_the_right_bytes),
        file_test(interleaved_variables_are_transposed),
        file_test(aligned_buffers_serve_direct_io_as_they_are),
        file_test(small_calls_notice_a_truncation),
        file_test(misuse_is_explained),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
