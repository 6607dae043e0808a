/* For builds without liburing. */
#include "access/method/ring.h"

#include <errno.h>

struct ring *ring_create(void)
{
    return NULL;
}

void ring_destroy(struct ring *ring)
{
    (void)ring;
}

int ring_run(struct ring *ring, int fd, enum direction direction, struct ring_request *requests,
             int count)
{
    (void)ring, (void)fd, (void)direction, (void)requests, (void)count;
    return -ENOSYS;
}
