#include "pool/live/ranges.h"

static bool must_wait(const struct range *range)
{
    for (const struct range *other = range->earlier; other; other = other->earlier)
        if ((range->exclusive || other->exclusive) && other->block < range->block + range->blocks &&
            range->block < other->block + other->blocks)
            return true;
    return false;
}

void ranges_lock(struct ranges *ranges, struct range *range)
{
    pthread_mutex_lock(&ranges->mutex);
    range->earlier = ranges->latest;
    range->later = NULL;
    if (range->earlier)
        range->earlier->later = range;
    ranges->latest = range;
    while (must_wait(range))
        pthread_cond_wait(&ranges->released, &ranges->mutex);
    pthread_mutex_unlock(&ranges->mutex);
}

void ranges_unlock(struct ranges *ranges, struct range *range)
{
    pthread_mutex_lock(&ranges->mutex);
    if (range->earlier)
        range->earlier->later = range->later;
    *(range->later ? &range->later->earlier : &ranges->latest) = range->earlier;
    pthread_mutex_unlock(&ranges->mutex);
    pthread_cond_broadcast(&ranges->released);
}
