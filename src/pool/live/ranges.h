/* A lock on ranges of blocks, granted in the order of asking. */
#ifndef WEIR_POOL_RANGES_H
#define WEIR_POOL_RANGES_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct range {
    int64_t block, blocks;
    bool exclusive; /* else it may overlap others that are not */
    struct range *earlier, *later;
};

struct ranges {
    pthread_mutex_t mutex;
    pthread_cond_t released;
    struct range *latest;
};

#define RANGES_INITIALIZER                                                                         \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL                                  \
    }

/* A thread holds one range at a time. */
void ranges_lock(struct ranges *ranges, struct range *range);
void ranges_unlock(struct ranges *ranges, struct range *range);

#endif
