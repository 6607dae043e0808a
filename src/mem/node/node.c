#include "mem/node/node.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"
#include "mem/node/folder.h"

enum {
    BYTE_GATE, /* held while attaching or detaching */
    BYTE_ATTACHED,
    BYTE_NETWORKED,
    BYTE_FIRST_JOB
};

static int lock_byte(const struct node *node, int64_t byte, short type, int command)
{
    struct flock lock = { .l_type = type, .l_start = byte, .l_len = 1 };

    while (fcntl(node->table_fd, command, &lock) < 0)
        if (errno != EINTR)
            return -errno;
    return 0;
}

static bool others_hold(const struct node *node, int64_t byte)
{
    struct flock probe = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

    return fcntl(node->table_fd, F_OFD_GETLK, &probe) < 0 || probe.l_type != F_UNLCK;
}

static int64_t byte_of(uint64_t job)
{
    return BYTE_FIRST_JOB + (int64_t)(job >> 2);
}

bool node_job_is_alive(const struct node *node, uint64_t job)
{
    return job == node->options.job || others_hold(node, byte_of(job));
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
         (rc = lock_byte(node, BYTE_NETWORKED, F_RDLCK, F_OFD_SETLK)) < 0))
        return weir_fail_errno(err, rc, node->options.folder, "lock the node's store");
    bool first = !others_hold(node, BYTE_ATTACHED);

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
    *node = (struct node){
        .options = *options, .table_fd = -1, .home_mutex = PTHREAD_MUTEX_INITIALIZER, .home_fd = -1
    };
    if ((rc = open_files(node, err)) < 0 || (rc = enter(node, err)) < 0) {
        node_detach(node);
        return rc;
    }
    if (options->budget_bytes == 0)
        node->options.budget_bytes = arena_default_budget(node->arena);
    *out = node;
    return 0;
}

/* A card that has registered a page would go on using it after the file had let it go. */
static void release_pages(struct node *node)
{
    if (others_hold(node, BYTE_NETWORKED))
        return;
    table_lock(&node->table);
    table_cool_slots(&node->table, arena_release, node->arena);
    table_unlock(&node->table);
}

void node_detach(struct node *node)
{
    if (!node)
        return;
    if (node->table.header && lock_byte(node, BYTE_GATE, F_WRLCK, F_OFD_SETLKW) == 0)
        release_pages(node);
    table_unmap(&node->table);
    arena_close(node->arena);
    if (node->table_fd >= 0) {
        /* A forked child may keep the file open. */
        fcntl(node->table_fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
        close(node->table_fd);
    }
    if (node->home_fd >= 0)
        close(node->home_fd);
    free(node);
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
