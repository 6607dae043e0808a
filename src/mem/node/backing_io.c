#include "mem/node/backing_io.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/whole.h"
#include "mem/base/backing.h"
#include "mem/base/codec.h"

struct head backing_head(const struct node *node, const struct record *file)
{
    table_lock(&node->table);
    struct head head = file->file.head;
    table_unlock(&node->table);
    return head;
}

int backing_manifest(const struct node *node, const struct record *file, struct manifest **out,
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

static bool is_home(int fd, const struct head *head)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return false;
    struct backing_mark mark = backing_mark_of(&status);

    return backing_unchanged(&head->backing, &mark) || mark.inode == head->next_inode;
}

/* The check comes after the read, so that it covers a change during it. */
static int read_checked(int fd, const struct head *head, char *bytes, int64_t size, int64_t offset)
{
    int64_t done = weir_read_whole(fd, bytes, size, offset);

    return done < 0 ? (int)done : done == size && is_home(fd, head) ? 0 : -ESTALE;
}

static void keep_home(struct node *node, uint64_t key, int fd)
{
    pthread_mutex_lock(&node->home_mutex);
    if (node->home_fd >= 0)
        close(node->home_fd);
    node->home_fd = fd;
    node->backing_key = key;
    pthread_mutex_unlock(&node->home_mutex);
}

void backing_forget_home(struct node *node)
{
    keep_home(node, 0, -1);
}

static int read_kept_home(struct node *node, uint64_t key, const struct head *head, char *bytes,
                          int64_t size, int64_t offset)
{
    pthread_mutex_lock(&node->home_mutex);
    int fd = node->home_fd >= 0 && node->backing_key == key
                 ? fcntl(node->home_fd, F_DUPFD_CLOEXEC, 0)
                 : -1;
    pthread_mutex_unlock(&node->home_mutex);
    if (fd < 0)
        return -EBADF;
    int rc = read_checked(fd, head, bytes, size, offset);

    close(fd);
    return rc;
}

int backing_read_home(struct node *node, const struct record *file, char *bytes, int64_t size,
                      int64_t offset, struct weir_error *err)
{
    struct head head = backing_head(node, file);
    struct manifest *manifest;
    int rc;

    if (read_kept_home(node, file->scope, &head, bytes, size, offset) == 0)
        return 0;
    if ((rc = backing_manifest(node, file, &manifest, err)) < 0)
        return rc;
    const char *path = manifest_path(manifest);
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    rc = fd < 0 ? -errno : 0;
    if (rc == 0) {
        head = backing_head(node, file);
        rc = read_checked(fd, &head, bytes, size, offset);
    }
    keep_home(node, file->scope, fd);
    if (rc == -ESTALE || rc == -ENOENT)
        rc = weir_fail(err, -ESTALE,
                       "%.240s: cannot load what is not in memory: another program has changed or "
                       "removed the file",
                       path);
    else if (rc < 0)
        weir_fail_errno(err, rc, path, "read");
    free(manifest);
    return rc;
}

int backing_spill(const struct node *node, const struct record *file, struct record *fragment,
                  const char *bytes, struct weir_error *err)
{
    struct head head = backing_head(node, file);
    struct manifest *manifest;
    int rc = backing_manifest(node, file, &manifest, err);

    if (rc < 0)
        return rc;
    int fd = rc = home_open_staging(manifest_path(manifest), &head, head.round, err);

    if (fd >= 0) {
        rc = weir_write_whole(fd, bytes, fragment->fragment.length, fragment_start(fragment->name));
        rc = close(fd) < 0 && rc == 0 ? -errno : rc;
        if (rc < 0)
            weir_fail_errno(err, rc, manifest_path(manifest), "spill to its staging file");
        else
            fragment->fragment.spill_round = head.round;
    }
    free(manifest);
    return rc;
}

int backing_read_spilled(const struct node *node, const struct record *file,
                         const struct record *fragment, char *bytes, struct weir_error *err)
{
    const struct fragment_record *spilled = &fragment->fragment;
    struct head head = backing_head(node, file);
    struct manifest *manifest;
    int rc = backing_manifest(node, file, &manifest, err);

    if (rc < 0)
        return rc;
    const char *path = manifest_path(manifest);
    struct staging_name name = home_staging(path, &head, spilled->spill_round);
    int fd = open(name.path, O_RDONLY | O_CLOEXEC);

    /* The staging file may just have become PATH. */
    if (fd < 0 && errno == ENOENT)
        fd = open(path, O_RDONLY | O_CLOEXEC);
    int64_t done = fd >= 0
                       ? weir_read_whole(fd, bytes, spilled->length, fragment_start(fragment->name))
                   : errno == ENOENT ? 0
                                     : -errno;

    if (done < 0)
        rc = weir_fail_errno(err, (int)done, name.path, "read");
    else if (done < spilled->length || codec_sum(0, bytes, done) != spilled->sum)
        rc = weir_fail(err, -EBADMSG, "%.240s: cannot read: a spilled fragment is gone", name.path);
    if (fd >= 0)
        close(fd);
    free(manifest);
    return rc;
}
