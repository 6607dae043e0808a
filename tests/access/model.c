#include "access/model.h"

#include "unit.h"

#include "common/units.h"

static void append(struct model *model, int64_t offset)
{
    if ((model->size & (model->size - 1)) == 0 &&
        !(model->offsets = reallocarray(model->offsets, 2 * model->size + 1, sizeof(int64_t))))
        abort();
    model->low = model->size ? min64(model->low, offset) : offset;
    model->high = max64(model->high, offset + 1);
    model->offsets[model->size++] = offset;
}

static void append_all(struct model *model, const struct model *part, int64_t shift)
{
    for (int64_t i = 0; i < part->size; i++)
        append(model, part->offsets[i] + shift);
}

static int64_t random_gap(int64_t scale)
{
    return dice(0, 2) == 0 ? 0 : dice(1, dice(0, 3) ? 16 : max64(scale / 8, 16));
}

static struct model random_block(int64_t most_bytes)
{
    static const int64_t sizes[] = { 3, 8, 24, 130, 5000, 200000 };
    int64_t size = min64(dice(1, sizes[dice(0, COUNT_OF(sizes) - 1)]), most_bytes);
    int64_t offset = dice(0, 9);
    struct model model = { .layout = layout_block(offset, size) };

    for (int64_t i = 0; i < size; i++)
        append(&model, offset + i);
    return model;
}

static struct model generate(int64_t most_bytes, bool ordered, int depth);

static struct model random_loop(int64_t most_bytes, bool ordered, int depth)
{
    struct model body = generate(max64(most_bytes / dice(2, 200), 1), ordered, depth - 1);
    int64_t count = dice(1, max64(most_bytes / max64(body.size, 1), 1));
    int64_t stride = body.high - body.low + random_gap(64 * most_bytes / count), shift = 0;
    struct model model = { 0 };

    if (!ordered && dice(0, 1)) {
        shift = (count - 1) * stride;
        stride = -stride;
    }
    for (int64_t i = 0; i < count; i++)
        append_all(&model, &body, shift + i * stride);
    model.layout = layout_shift(shift, layout_loop(count, stride, layout_retain(body.layout)));
    model_release(&body);
    return model;
}

static struct model random_list(int64_t most_bytes, bool ordered, int depth)
{
    int64_t count = min64(dice(2, dice(0, 1) ? 5 : 300), most_bytes), end = 0;
    bool nested = dice(0, 1), swaps = !ordered && dice(0, 1);
    struct layout_list list = { 0 };
    struct model model = { 0 };

    for (int64_t i = 0; i < count; i += 2) {
        struct model pair[2];
        int64_t at[2];

        for (int j = 0; j < 2; j++) {
            pair[j] = generate(max64(most_bytes / count, 1), ordered, nested ? depth - 1 : 0);
            at[j] = end + random_gap(most_bytes / count) - pair[j].low;
            end = at[j] + pair[j].high;
        }
        for (int j = 0; j < 2; j++) {
            append_all(&model, &pair[j ^ swaps], at[j ^ swaps]);
            layout_list_add(&list, at[j ^ swaps], layout_retain(pair[j ^ swaps].layout));
            model_release(&pair[j ^ swaps]);
        }
    }
    model.layout = layout_list_finish(&list);
    return model;
}

static struct model generate(int64_t most_bytes, bool ordered, int depth)
{
    if (depth == 0 || dice(0, 7) == 0)
        return random_block(most_bytes);
    return (dice(0, 2) ? random_loop : random_list)(most_bytes, ordered, depth);
}

struct model model_random(int64_t most_bytes, bool ordered)
{
    struct model model = generate(most_bytes, ordered, (int)dice(1, 4));

    assert_non_null(model.layout);
    return model;
}

void model_release(struct model *model)
{
    weir_layout_destroy(model->layout);
    free(model->offsets);
}
