/* One set of copy kernels. The including file defines KERNELS (the table's name), KERNELS_NAME and
 * VECTOR_BYTES, and is compiled for the instruction set that has such vectors.
 *
 * A size that is no power of two is copied as two moves that overlap, so no kernel has a byte loop.
 * Large blocks do not go to memcpy, whose string moves can be very slow; see skew.h.
 */
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "access/layout/copy.h"

#define INLINE static inline __attribute__((always_inline))

/* A processor's own prefetcher stops at every page, and at every gap. */
enum {
    LINE_BYTES = 64,
    AHEAD_BYTES = 2048
};

typedef char vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

/* `width` is a constant power of two. */
INLINE void move(char *to, const char *from, int64_t width)
{
    if (width < VECTOR_BYTES) {
        memcpy(to, from, width);
        return;
    }
#pragma GCC unroll 8
    for (int64_t at = 0; at < width; at += VECTOR_BYTES)
        *(vector *)(to + at) = *(const vector *)(from + at);
}

/* width <= size <= 2 * width */
INLINE void move_ends(char *to, const char *from, int64_t size, int64_t width)
{
    move(to, from, width);
    move(to + size - width, from + size - width, width);
}

/* size >= 64 */
INLINE void move_lines(char *to, const char *from, int64_t size)
{
    for (int64_t at = 0; at < size - 64; at += 64) {
        move(to + at, from + at, 64);
        __asm__("" : "+r"(at)); /* keeps the compiler from turning the loop into a call */
    }
    move(to + size - 64, from + size - 64, 64);
}

INLINE void move_any(char *to, const char *from, int64_t size)
{
    if (size > 64)
        move_lines(to, from, size);
    else if (size >= 32)
        move_ends(to, from, size, 32);
    else if (size >= 16)
        move_ends(to, from, size, 16);
    else if (size >= 8)
        move_ends(to, from, size, 8);
    else if (size >= 4)
        move_ends(to, from, size, 4);
    else if (size >= 2)
        move_ends(to, from, size, 2);
    else if (size == 1)
        *to = *from;
}

/* What lies `distance` further on may be beyond the copy, hence no pointer arithmetic. */
INLINE void fetch(const char *start, int64_t distance)
{
    __builtin_prefetch((const char *)((uintptr_t)start + distance));
}

/* From a byte to the one that will be copied some AHEAD_BYTES later, or else within its block. */
INLINE int64_t distance_ahead(int64_t stride, int64_t size)
{
    return size > 4 * AHEAD_BYTES ? AHEAD_BYTES
                                  : (int64_t)((uint64_t)stride * (AHEAD_BYTES / size + 1));
}

INLINE void stream_line(char *to, const char *from)
{
#if defined(__AVX__)
    _mm256_stream_si256((__m256i *)to, _mm256_loadu_si256((const __m256i *)from));
    _mm256_stream_si256((__m256i *)to + 1, _mm256_loadu_si256((const __m256i *)from + 1));
#elif defined(__x86_64__)
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
#else
    move(to, from, LINE_BYTES);
#endif
}

/* Only whole lines go past the cache: a part of one would cost a trip to memory. size >= 64 */
INLINE void stream_lines(char *to, const char *from, int64_t size, int64_t ahead)
{
    int64_t at = -(intptr_t)to & (LINE_BYTES - 1);

    move_any(to, from, at);
    fetch(from, ahead);
    for (; at + LINE_BYTES <= size; at += LINE_BYTES) {
        fetch(from + at, ahead + LINE_BYTES - 1);
        stream_line(to + at, from + at);
    }
    move_any(to + at, from + at, size - at);
}

#define EACH_BLOCK(statement)                                                                      \
    for (; outer > 0; outer--, to.start += to.outer_stride, from.start += from.outer_stride) {     \
        char *t = to.start;                                                                        \
        const char *f = from.start;                                                                \
        _Pragma("GCC unroll 4") for (int64_t n = inner; n > 0; n--)                                \
        {                                                                                          \
            statement;                                                                             \
            t += to.inner_stride;                                                                  \
            f += from.inner_stride;                                                                \
        }                                                                                          \
    }                                                                                              \
    return

#define SIZE_CLASS(width)                                                                          \
    if (size == (width)) {                                                                         \
        EACH_BLOCK(move(t, f, width));                                                             \
    }                                                                                              \
    if (size < 2 * (width)) {                                                                      \
        EACH_BLOCK(move_ends(t, f, size, width));                                                  \
    }

static void grid(struct copy_grid to, struct copy_grid from, int64_t size, int64_t outer,
                 int64_t inner)
{
    SIZE_CLASS(1)
    SIZE_CLASS(2)
    SIZE_CLASS(4)
    SIZE_CLASS(8)
    SIZE_CLASS(16)
    SIZE_CLASS(32)
    SIZE_CLASS(64)
    EACH_BLOCK(move_lines(t, f, size));
}

static void stream(struct copy_grid to, struct copy_grid from, int64_t size, int64_t outer,
                   int64_t inner)
{
    if (size < COPY_STREAMED_BYTES) {
        grid(to, from, size, outer, inner);
        return;
    }
    int64_t from_ahead = distance_ahead(from.inner_stride, size);

    EACH_BLOCK(stream_lines(t, f, size, from_ahead));
}

static void block(char *to, const char *from, int64_t size)
{
    move_any(to, from, size);
}

static void gather(char *packed, intptr_t base, const struct layout_entry *entries, int64_t count)
{
    for (; count > 0; count--, entries++) {
        int64_t size = layout_entry_size(entries);

        move_any(packed, (const char *)(base + entries->offset), size);
        packed += size;
    }
}

static void scatter(intptr_t base, const char *packed, const struct layout_entry *entries,
                    int64_t count)
{
    for (; count > 0; count--, entries++) {
        int64_t size = layout_entry_size(entries);

        move_any((char *)(base + entries->offset), packed, size);
        packed += size;
    }
}

const struct copy_kernels KERNELS = { KERNELS_NAME, block, grid, stream, gather, scatter };
