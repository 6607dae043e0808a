#include "access/fs/writers.h"

#include <stdatomic.h>

enum {
    COUNTS = 1021
};

static struct writer_count {
    atomic_llong opened, closed;
} counts[COUNTS];

struct writers_watch writers_watch(uint64_t inode)
{
    struct writer_count *count = &counts[inode % COUNTS];

    return (struct writers_watch){ count, count->closed, false };
}

void writers_set_joined(struct writers_watch *watch, bool joined)
{
    if (joined && !watch->joined)
        watch->count->opened++;
    else if (!joined && watch->joined)
        watch->count->closed++;
    watch->joined = joined;
}

bool writers_seen(const struct writers_watch *watch)
{
    return watch->count->opened > watch->closed_before;
}
