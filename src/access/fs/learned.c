#include "access/fs/learned.h"

#include <pthread.h>
#include <string.h>

enum {
    DEVICES = 13
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
/* A device displaces another with the same hash, which then starts from its row again. */
static struct entry {
    bool known;
    dev_t device;
    struct costs costs;
} entries[DEVICES];

void learned_save(dev_t device, const struct costs *costs)
{
    pthread_mutex_lock(&mutex);
    entries[device % DEVICES] = (struct entry){ true, device, *costs };
    pthread_mutex_unlock(&mutex);
}

void learned_recall(dev_t device, struct costs *costs)
{
    const struct entry *entry = &entries[device % DEVICES];

    pthread_mutex_lock(&mutex);
    if (entry->known && entry->device == device) {
        memcpy(costs->call_ns, entry->costs.call_ns, sizeof(costs->call_ns));
        memcpy(costs->byte_ns, entry->costs.byte_ns, sizeof(costs->byte_ns));
        costs->lock_ns = entry->costs.lock_ns;
    }
    pthread_mutex_unlock(&mutex);
}
