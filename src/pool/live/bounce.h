/* Aligned buffers for requests that come in others, kept between uses: faulting a fresh one in
 * costs more than filling it. Any thread may take and return them. */
#ifndef WEIR_POOL_BOUNCE_H
#define WEIR_POOL_BOUNCE_H

#include <pthread.h>
#include <stdint.h>

enum {
    BOUNCE_SIZES = 11, /* powers of two, from one block */
    BOUNCE_MOST_BLOCKS = 1 << (BOUNCE_SIZES - 1)
};

struct bounce {
    pthread_mutex_t mutex;
    int64_t idle_bytes;
    struct idle_buffer *idle[BOUNCE_SIZES];
};

#define BOUNCE_INITIALIZER                                                                         \
    {                                                                                              \
        .mutex = PTHREAD_MUTEX_INITIALIZER                                                         \
    }

/* It may hold any tenant's bytes. */
char *bounce_take(struct bounce *bounce, int64_t blocks);
/* With the blocks that it was taken for. */
void bounce_return(struct bounce *bounce, char *bytes, int64_t blocks);
void bounce_release(struct bounce *bounce);

#endif
