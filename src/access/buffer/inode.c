#include "access/buffer/inode.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "common/clock.h"
#include "common/descriptor.h"

enum {
    BUCKETS = 4096,
    SEARCHES_PER_WORTH = 16
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct inode *buckets[BUCKETS];
static _Atomic int64_t search_ns = MILLISECOND_NS / SEARCHES_PER_WORTH; /* of the last one */

bool file_id_of(int folder, const char *name, struct file_id *id)
{
    struct statx status;

    if (statx(folder, name, AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) < 0)
        return false;
    *id = (struct file_id){ makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino };
    return true;
}

static struct inode **link_to(struct file_id id)
{
    struct inode **link = &buckets[id.inode % BUCKETS];

    while (*link && !file_ids_match((*link)->id, id))
        link = &(*link)->next_in_bucket;
    return link;
}

struct inode *inode_acquire(struct file_id id)
{
    UNINTERRUPTED;

    pthread_mutex_lock(&mutex);
    struct inode **link = link_to(id);

    if (!*link && (*link = malloc(sizeof(**link))))
        **link = (struct inode){ .id = id, .mutex = PTHREAD_MUTEX_INITIALIZER };
    struct inode *inode = *link;

    if (inode)
        inode->references++;
    pthread_mutex_unlock(&mutex);
    return inode;
}

void inode_release(struct inode *inode)
{
    pthread_mutex_lock(&mutex);
    if (--inode->references == 0) {
        *link_to(inode->id) = inode->next_in_bucket;
        write_log_clear(&inode->log);
        free(inode);
    }
    pthread_mutex_unlock(&mutex);
}

static bool program_has_open(struct file_id id)
{
    DIR *descriptors = opendir("/proc/self/fd");
    bool found = !descriptors;
    struct file_id other;

    for (struct dirent *entry; !found && (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);

        found = entry->d_name[0] != '.' && !descriptor_is_marked(fd) &&
                file_id_of(fd, "", &other) && file_ids_match(other, id);
    }
    if (descriptors)
        closedir(descriptors);
    return found;
}

bool inode_is_private(struct inode *inode, double *worth_ns)
{
    uint64_t ticket = inode->private_since;

    if (ticket && ticket == buffers_watch->posix_calls)
        return true;
    if (*worth_ns < (double)(search_ns * SEARCHES_PER_WORTH) || !buffers_watch->see_posix())
        return false;
    UNINTERRUPTED;
    int64_t start_ns = weir_clock_thread_cpu_ns();

    ticket = epoch_ticket(&buffers_watch->posix_calls);
    bool private = !program_has_open(inode->id);

    *worth_ns = 0;
    inode->private_since = private ? ticket : 0;
    search_ns = weir_clock_thread_cpu_ns() - start_ns;
    return private;
}
