#include "pool/live/bounce.h"

#include <sys/mman.h>

#include "common/memory.h"
#include "common/units.h"
#include "pool/medium/medium.h"

#define MOST_IDLE_BYTES (64 * MIB)
#define HUGE_BYTES (2 * MIB)

struct idle_buffer {
    struct idle_buffer *next;
};

static int size_for(int64_t blocks)
{
    /* A huge page reaches a drive as one piece. 256 small ones are slow to pin, and many drives
     * take two commands for them. */
    if (blocks * BLOCK_BYTES > HUGE_BYTES / 4)
        blocks = max64(blocks, HUGE_BYTES / BLOCK_BYTES);
    return blocks <= 1 ? 0 : 64 - __builtin_clzll(blocks - 1);
}

static char *allocate(int64_t size_bytes)
{
    char *bytes =
        weir_need(aligned_alloc(size_bytes < HUGE_BYTES ? BLOCK_BYTES : HUGE_BYTES, size_bytes));

    if (size_bytes >= HUGE_BYTES)
        madvise(bytes, size_bytes, MADV_HUGEPAGE);
    return bytes;
}

char *bounce_take(struct bounce *bounce, int64_t blocks)
{
    int size = size_for(blocks);

    pthread_mutex_lock(&bounce->mutex);
    struct idle_buffer *buffer = bounce->idle[size];

    if (buffer) {
        bounce->idle[size] = buffer->next;
        bounce->idle_bytes -= BLOCK_BYTES << size;
    }
    pthread_mutex_unlock(&bounce->mutex);
    return buffer ? (char *)buffer : allocate(BLOCK_BYTES << size);
}

void bounce_return(struct bounce *bounce, char *bytes, int64_t blocks)
{
    struct idle_buffer *buffer = (struct idle_buffer *)bytes;
    int size = size_for(blocks);

    pthread_mutex_lock(&bounce->mutex);
    if (bounce->idle_bytes < MOST_IDLE_BYTES) {
        buffer->next = bounce->idle[size];
        bounce->idle[size] = buffer;
        bounce->idle_bytes += BLOCK_BYTES << size;
        buffer = NULL;
    }
    pthread_mutex_unlock(&bounce->mutex);
    free(buffer);
}

void bounce_release(struct bounce *bounce)
{
    for (int size = 0; size < BOUNCE_SIZES; size++)
        for (struct idle_buffer *buffer; (buffer = bounce->idle[size]); free(buffer))
            bounce->idle[size] = buffer->next;
}
