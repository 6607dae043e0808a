#include "pool/serve/quota.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/resource.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/memory.h"
#include "common/units.h"
#include "pool/serve/access.h"

#define LOG_WINDOW_NS (10 * SECOND_NS)

enum {
    MOST_EACH = 64,
    MOST_IN_ALL = 4096,
    OWN_DESCRIPTORS = 160,
    DESCRIPTORS_EACH = 3, /* nbdkit adds a pipe */
    LINES_IN_A_WINDOW = 10
};

/* nbdkit tells of a connection's start, but of its end only if it got as far as a volume. */
static struct {
    pthread_mutex_t mutex;
    pthread_key_t key;
    int64_t most;
    WEIR_ARRAY(int64_t) peers; /* of each connection */
    int64_t window_ns, lines;
} quota = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static void release(void *who)
{
    pthread_mutex_lock(&quota.mutex);
    WEIR_EACH (peer, &quota.peers)
        if (*peer == *(int64_t *)who) {
            *peer = quota.peers.at[--quota.peers.count];
            break;
        }
    pthread_mutex_unlock(&quota.mutex);
    free(who);
}

void quota_begin(void)
{
    struct rlimit files = { 0 };

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    quota.most =
        max64(min64(((int64_t)(files.rlim_cur & INT32_MAX) - OWN_DESCRIPTORS) / DESCRIPTORS_EACH,
                    MOST_IN_ALL),
              8);
    if (pthread_key_create(&quota.key, release) != 0)
        weir_need(NULL);
}

bool quota_admit(int64_t who)
{
    bool is_administrator = who >= 0 && access_is_administrator(who);
    int64_t own = 0;

    pthread_mutex_lock(&quota.mutex);
    WEIR_EACH (peer, &quota.peers)
        own += *peer == who;
    /* Administrators may have more, as for the volumes of many guests, and the last quarter. */
    bool admits = is_administrator ? own < quota.most / 2 && quota.peers.count < quota.most
                                   : own < min64(MOST_EACH, quota.most / 4) &&
                                         quota.peers.count < quota.most * 3 / 4;

    if (admits) {
        int64_t *kept = weir_new(int64_t, 1);

        *kept = *weir_push(&quota.peers) = who;
        pthread_setspecific(quota.key, kept);
    }
    pthread_mutex_unlock(&quota.mutex);
    if (admits || !quota_may_log())
        return admits;
    if (who < 0)
        weir_warn("refused a TCP client: too many connections, %" PRId64 " of them its host's",
                  own);
    else
        weir_warn("refused uid %" PRId64 ": too many connections, %" PRId64 " of them its own", who,
                  own);
    return false;
}

bool quota_may_log(void)
{
    pthread_mutex_lock(&quota.mutex);
    if (weir_clock_ns() - quota.window_ns > LOG_WINDOW_NS) {
        quota.window_ns = weir_clock_ns();
        quota.lines = 0;
    }
    bool may = quota.lines++ < LINES_IN_A_WINDOW;

    pthread_mutex_unlock(&quota.mutex);
    return may;
}
