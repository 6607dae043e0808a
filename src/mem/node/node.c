#include "mem/node/node.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/descriptor.h"
#include "common/fail.h"
#include "mem/base/own_calls.h"
#include "mem/node/folder.h"

enum {
    BYTE_GATE, /* held while attaching or detaching */
    BYTE_ATTACHED,
    BYTE_FIRST_JOB
};

#define JOB_BYTES (INT64_C(1) << 60)
#define BYTE_FIRST_NETWORKED (BYTE_FIRST_JOB + JOB_BYTES)

static int lock_byte(const struct node *node, int64_t byte, short type, int command)
{
    struct flock lock = { .l_type = type, .l_start = byte, .l_len = 1 };

    while (fcntl(node->lock_fd, command, &lock) < 0)
        if (errno != EINTR)
            return -errno;
    return 0;
}

static bool others_hold(const struct node *node, int64_t low, int64_t high)
{
    struct flock probe = { .l_type = F_WRLCK, .l_start = low, .l_len = high - low };

    return low < high && (fcntl(node->lock_fd, F_OFD_GETLK, &probe) < 0 || probe.l_type != F_UNLCK);
}

static int64_t byte_of(uint64_t job)
{
    return BYTE_FIRST_JOB + (int64_t)(job >> 2) % JOB_BYTES;
}

bool node_is_alone(const struct node *node)
{
    return !others_hold(node, BYTE_ATTACHED, BYTE_ATTACHED + 1);
}

bool node_job_is_alive(const struct node *node, uint64_t job)
{
    return job == node->options.job || others_hold(node, byte_of(job), byte_of(job) + 1);
}

bool node_has_forked_child(const struct node *node)
{
    int64_t byte = byte_of(node->options.job) + 2 * JOB_BYTES;

    return others_hold(node, byte, byte + 1);
}

static pthread_mutex_t attached_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct node *attached;

static void before_fork(void)
{
    OWN_CALLS;

    pthread_mutex_lock(&attached_mutex);
    for (struct node *node = attached; node; node = node->next) {
        struct flock lock = { .l_type = F_RDLCK,
                              .l_start = byte_of(node->options.job) + 2 * JOB_BYTES,
                              .l_len = 1 };

        node->child_fd = open(descriptor_link(node->table_fd).path, O_RDONLY | O_CLOEXEC);
        fcntl(node->child_fd, F_OFD_SETLK, &lock);
    }
}

static void after_fork(void)
{
    for (struct node *node = attached; node; node = node->next)
        close(node->child_fd);
    pthread_mutex_unlock(&attached_mutex);
}

/* The child would otherwise keep the job alive, and its files in use. */
static void let_go_in_child(void)
{
    for (struct node *node = attached; node; node = node->next) {
        close(node->lock_fd);
        node->lock_fd = -1;
    }
    attached = NULL;
    pthread_mutex_unlock(&attached_mutex);
}

static void mind_forks(void)
{
    pthread_atfork(before_fork, after_fork, let_go_in_child);
}

static void set_attached(struct node *node, bool is_attached)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct node **link = &attached;

    pthread_once(&once, mind_forks);
    pthread_mutex_lock(&attached_mutex);
    while (*link && *link != node)
        link = &(*link)->next;
    *link = is_attached ? node : node->next;
    pthread_mutex_unlock(&attached_mutex);
}

bool node_is_wiped(const struct node *node)
{
    struct stat status;

    return fstat(node->table_fd, &status) == 0 && status.st_nlink == 0;
}

static int open_files(struct node *node, struct weir_error *err)
{
    const int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
    int folder = folder_open(node->options.folder, err), arena = -1, rc = 0;

    if (folder < 0)
        return folder;
    if ((node->table_fd = openat(folder, "table", flags, 0600)) < 0 ||
        (node->lock_fd = open(descriptor_link(node->table_fd).path, O_RDWR | O_CLOEXEC)) < 0 ||
        (arena = openat(folder, "fragments", flags, 0600)) < 0 ||
        !(node->arena = arena_open(arena)))
        rc = weir_fail_errno(err, -errno, node->options.folder, "open the node's store");
    close(folder);
    return rc;
}

static int enter(struct node *node, struct weir_error *err)
{
    int rc = lock_byte(node, BYTE_GATE, F_WRLCK, F_OFD_SETLKW);

    if (rc < 0 || (rc = lock_byte(node, BYTE_ATTACHED, F_RDLCK, F_OFD_SETLK)) < 0 ||
        (rc = lock_byte(node, byte_of(node->options.job), F_RDLCK, F_OFD_SETLK)) < 0 ||
        (node->options.networked &&
         (rc = lock_byte(node, byte_of(node->options.job) + JOB_BYTES, F_RDLCK, F_OFD_SETLK)) < 0))
        return weir_fail_errno(err, rc, node->options.folder, "lock the node's store");
    bool first = node_is_alone(node);

    rc = table_map(&node->table, node->table_fd, first, arena_slot_count(node->arena),
                   node->options.folder, err);
    if (rc < 0)
        return rc;
    if (first) {
        table_cool_slots(&node->table, arena_release, node->arena);
        arena_cut(node->arena, node->table.header->slot_count);
    }
    return lock_byte(node, BYTE_GATE, F_UNLCK, F_OFD_SETLK);
}

int node_attach(const struct node_options *options, struct node **out, struct weir_error *err)
{
    struct node *node = malloc(sizeof(*node));
    int rc;

    if (!node)
        return weir_fail_errno(err, -ENOMEM, options->folder, "open the node's store");
    *node = (struct node){ .options = *options,
                           .table_fd = -1,
                           .lock_fd = -1,
                           .handles_mutex = PTHREAD_MUTEX_INITIALIZER };
    set_attached(node, true);
    if ((rc = open_files(node, err)) < 0 || (rc = enter(node, err)) < 0) {
        node_detach(node);
        return rc;
    }
    if (options->budget_bytes == 0)
        node->options.budget_bytes = arena_default_budget(node->arena);
    *out = node;
    return 0;
}

/* Another job's card that has registered a page would go on using it after the file let it go. */
void node_release_pages(struct node *node)
{
    int64_t own = byte_of(node->options.job) + JOB_BYTES;

    if (others_hold(node, BYTE_FIRST_NETWORKED, own) ||
        others_hold(node, own + 1, BYTE_FIRST_NETWORKED + JOB_BYTES))
        return;
    table_lock(&node->table);
    table_cool_slots(&node->table, arena_release, node->arena);
    table_unlock(&node->table);
}

static bool is_empty(const struct node *node)
{
    TABLE_EACH (record, &node->table)
        if (record->kind == RECORD_FILE)
            return false;
    return true;
}

void node_detach(struct node *node)
{
    if (!node)
        return;
    if (node->table.header && lock_byte(node, BYTE_GATE, F_WRLCK, F_OFD_SETLKW) == 0) {
        node_release_pages(node);
        if (node_is_alone(node) && is_empty(node) && ftruncate(node->table_fd, 0) == 0)
            arena_cut(node->arena, 0);
    }
    set_attached(node, false);
    table_unmap(&node->table);
    arena_close(node->arena);
    if (node->lock_fd >= 0)
        close(node->lock_fd);
    if (node->table_fd >= 0)
        close(node->table_fd);
    free(node);
}

struct head node_head(const struct node *node, const struct record *file)
{
    table_lock(&node->table);
    struct head head = file->file.head;
    table_unlock(&node->table);
    return head;
}

int node_manifest(const struct node *node, const struct record *file, struct manifest **out,
                  struct weir_error *err)
{
    /* A seal changes the manifest and the version under this lock. */
    table_lock(&node->table);
    int rc = manifest_load(&node->table, file, out);
    table_unlock(&node->table);
    if (rc < 0)
        rc = node_fail_manifest(node, rc, err);
    return rc;
}

int node_slot_bytes(struct node *node, const struct record *record, char **bytes,
                    struct weir_error *err)
{
    if ((*bytes = arena_bytes(node->arena, record->slot, table_backed_bytes(&node->table, record))))
        return 0;
    weir_fail_errno(err, -ENOMEM, node->options.folder, "map the fragments");
    return -ENOMEM;
}

int node_fail_table(const struct node *node, struct weir_error *err)
{
    return weir_fail_errno(err, -ENOSPC, node->options.folder, "enlarge the table of fragments");
}

int node_fail_manifest(const struct node *node, int rc, struct weir_error *err)
{
    if (rc != -ENOENT)
        return weir_fail_errno(err, rc, node->options.folder, "read a file's manifest");
    return weir_fail(err, -EIDRM, "%.240s: its table was damaged while the job used it",
                     node->options.folder);
}
