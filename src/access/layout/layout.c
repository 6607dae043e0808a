/* Blocks and loops, simplified as they are built. */
#include "access/layout/layout.h"

#include <errno.h>
#include <stdlib.h>

#include "common/units.h"

#define BLOCK(offset, bytes)                                                                       \
    {                                                                                              \
        .kind = LAYOUT_BLOCK, .size = (bytes), .low = (offset), .high = (offset) + (bytes),        \
        .extents = (bytes) > 0, .last_extent = (offset), .grain = (offset) | (bytes), .runs = 1,   \
        .narrowest_gap = LAYOUT_LIMIT, .ordered = true, .rising = true,                            \
    }

const struct weir_layout layout_stream = BLOCK(0, LAYOUT_LIMIT);

static struct weir_layout *refuse(int error, struct weir_layout *consumed)
{
    weir_layout_destroy(consumed);
    errno = error;
    return NULL;
}

struct weir_layout *layout_publish(const struct weir_layout *draft)
{
    if (draft->depth > LAYOUT_MAX_DEPTH)
        return refuse(ELOOP, NULL);
    struct weir_layout *layout = malloc(sizeof(*layout));

    if (layout) {
        *layout = *draft;
        atomic_init(&layout->references, 1);
    }
    return layout;
}

struct weir_layout *layout_retain(struct weir_layout *layout)
{
    if (layout)
        atomic_fetch_add(&layout->references, 1);
    return layout;
}

void weir_layout_destroy(struct weir_layout *layout)
{
    if (!layout || atomic_fetch_sub(&layout->references, 1) > 1)
        return;
    for (int64_t i = 0; layout->branches && i < layout->count; i++)
        weir_layout_destroy(layout->branches[i].body);
    weir_layout_destroy(layout->body);
    free(layout->branches);
    free(layout->entries);
    free(layout);
}

int64_t weir_layout_size_bytes(const struct weir_layout *layout)
{
    return layout->size;
}

struct weir_layout *layout_block(int64_t offset, int64_t size)
{
    if (size < 0 || !layout_in_range(offset) || !layout_in_range(size) ||
        !layout_in_range(offset + size))
        return refuse(EOVERFLOW, NULL);
    return layout_publish(&(struct weir_layout)BLOCK(size ? offset : 0, size));
}

bool layout_loop_init(struct weir_layout *loop, int64_t count, int64_t stride, int64_t shift,
                      struct weir_layout *body)
{
    int64_t size, reach;

    if (__builtin_mul_overflow(count, body->size, &size) || !layout_in_range(size) ||
        __builtin_mul_overflow(count - 1, stride, &reach) || !layout_in_range(reach) ||
        !layout_in_range(shift) || !layout_in_range(shift + reach))
        return false;
    int64_t low = shift + min64(reach, 0) + body->low;
    int64_t high = shift + max64(reach, 0) + body->high;

    if (!layout_in_range(low) || !layout_in_range(high))
        return false;
    if (body->kind == LAYOUT_BLOCK && (count == 1 || stride == body->size)) {
        *loop = (struct weir_layout)BLOCK(low, size);
        return true;
    }
    /* Negative where the loop is not ordered. */
    int64_t gap = max64(stride, 0) - (body->high - body->low);

    *loop = (struct weir_layout){
        .kind = LAYOUT_LOOP,
        .depth = body->depth + 1,
        .size = size,
        .low = low,
        .high = high,
        .extents = count * body->extents,
        .last_extent = shift + reach + body->last_extent,
        .runs = body->kind == LAYOUT_BLOCK ? 1 : count * body->runs,
        .widest_gap = count > 1 ? max64(body->widest_gap, gap) : body->widest_gap,
        .narrowest_gap = count > 1 ? min64(body->narrowest_gap, gap) : body->narrowest_gap,
        .grain = body->grain | shift | (count > 1 ? stride : 0),
        .ordered = body->ordered && (count == 1 || stride >= body->high - body->low),
        .rising = body->rising && (count == 1 || stride >= body->last_extent - body->low),
        .count = count,
        .shift = shift,
        .stride = count > 1 ? stride : 0,
        .body = body,
    };
    return true;
}

/* Whether a loop of this stride merely goes on where `body`, a loop too, leaves off. */
static bool continues(int64_t count, int64_t stride, const struct weir_layout *body)
{
    int64_t period;

    return count == 1 ||
           (!__builtin_mul_overflow(body->count, body->stride, &period) && period == stride);
}

static struct weir_layout *repeat(int64_t count, int64_t stride, int64_t shift,
                                  struct weir_layout *body)
{
    struct weir_layout draft;

    if (!body)
        return NULL;
    if (count == 0 || body->size == 0) {
        weir_layout_destroy(body);
        return layout_block(0, 0);
    }
    if (count == 1 && shift == 0)
        return body;
    if (count < 0 || !layout_loop_init(&draft, count, stride, shift, body))
        return refuse(EOVERFLOW, body);
    if (body->kind == LAYOUT_LOOP && (body->count == 1 || continues(count, stride, body)) &&
        !layout_loop_init(&draft, count * body->count, body->count == 1 ? stride : body->stride,
                          shift + body->shift, body->body))
        return refuse(EOVERFLOW, body);

    struct weir_layout *loop = layout_publish(&draft);
    if (!loop)
        return refuse(errno, body);
    layout_retain(loop->body);
    weir_layout_destroy(body);
    return loop;
}

struct weir_layout *layout_loop(int64_t count, int64_t stride, struct weir_layout *body)
{
    return repeat(count, stride, 0, body);
}

struct weir_layout *layout_shift(int64_t distance, struct weir_layout *body)
{
    return repeat(1, 0, distance, body);
}
