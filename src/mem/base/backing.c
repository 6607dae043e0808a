#include "mem/base/backing.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "access/fs/lustre.h"
#include "common/fail.h"
#include "common/hash.h"
#include "common/replace.h"
#include "common/staging.h"

#define ACCESS_LIST "system.posix_acl_access"

enum {
    MOST_STEPS = 32
};

/* A name that leads to nothing has its folder resolved, and a link that dangles followed. */
static int resolve(const char *name, char path[PATH_MAX], int steps)
{
    char target[PATH_MAX] = "", next[2 * PATH_MAX];
    const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;

    if (strlen(name) >= PATH_MAX)
        return -ENAMETOOLONG;
    if (realpath(name, path))
        return 0;
    int rc = errno == ENOENT && *last && steps < MOST_STEPS
                 ? resolve(dirname(strcpy(next, name)), path, steps + 1)
                 : -errno;

    if (rc < 0)
        return rc;
    size_t length = strcmp(path, "/") == 0 ? 0 : strlen(path);

    if (length + 1 + strlen(last) >= PATH_MAX)
        return -ENAMETOOLONG;
    sprintf(path + length, "/%s", last);
    if (readlink(path, target, sizeof(target) - 1) < 0)
        return 0;
    snprintf(next, sizeof(next), "%s/%s", target[0] == '/' ? "" : dirname(path), target);
    return resolve(next, path, steps + 1);
}

int backing_resolve(const char *name, char path[PATH_MAX], struct weir_error *err)
{
    int rc = resolve(name, path, 0);

    return rc < 0 ? weir_fail_errno(err, rc, name, "open") : 0;
}

uint64_t backing_key(const char *path)
{
    return weir_hash_text(0, path);
}

struct backing_mark backing_mark_of(const struct stat *status)
{
    return (struct backing_mark){ status->st_ino, status->st_size,
                                  status->st_mtim.tv_sec * SECOND_NS + status->st_mtim.tv_nsec,
                                  status->st_ctim.tv_sec * SECOND_NS + status->st_ctim.tv_nsec };
}

int backing_inspect(const char *path, struct backing_mark *mark, unsigned *mode,
                    struct weir_error *err)
{
    struct stat status;

    *mark = (struct backing_mark){ .size = -1 };
    if (stat(path, &status) < 0)
        return errno == ENOENT ? 0 : weir_fail_errno(err, -errno, path, "open");
    if (S_ISDIR(status.st_mode))
        return weir_fail_errno(err, -EISDIR, path, "open");
    if (!S_ISREG(status.st_mode))
        return weir_fail(err, -EINVAL, "%.240s: cannot keep it in memory: not a regular file",
                         path);
    /* Only an open makes NFS ask its server. */
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd >= 0) {
        fstat(fd, &status);
        close(fd);
    }
    *mark = backing_mark_of(&status);
    if (mode)
        *mode = status.st_mode & ACCESSPERMS;
    return 0;
}

bool backing_unchanged(const struct backing_mark *before, const struct backing_mark *now)
{
    return before->inode == now->inode && before->size == now->size &&
           before->modified_ns == now->modified_ns;
}

/* A clean copy costs nothing to doubt. Unflushed bytes must outlive a chmod. */
bool backing_outdates(const struct backing_mark *now, const struct head *head)
{
    return !backing_unchanged(&head->backing, now) ||
           (!head->unflushed && head->backing.changed_ns != now->changed_ns);
}

struct staging_name home_staging(const char *path, const struct head *head, uint32_t round)
{
    struct staging_name name;

    snprintf(name.path, sizeof(name.path), "%.*s/" WEIR_STAGING_FORMAT,
             (int)(strrchr(path, '/') - path), path, head->lineage, round);
    return name;
}

/* Some file systems give new files another owner than their maker, as NFS does for root. */
static bool is_our_own(int fd, const char *path)
{
    struct stat status, sample;
    struct weir_replacement probe;

    if (fstat(fd, &status) < 0)
        return false;
    if (status.st_uid == geteuid())
        return true;
    if (weir_replace_begin(&probe, path, NULL) < 0)
        return false;
    bool same = fstat(fileno(probe.stream), &sample) == 0 && sample.st_uid == status.st_uid;

    weir_replace_abandon(&probe);
    return same;
}

int home_open_staging(const char *path, const struct head *head, uint32_t round,
                      struct weir_error *err)
{
    struct staging_name name = home_staging(path, head, round);
    struct stripe_wish wish = { head->stripe_bytes, head->stripe_count, head->first_ost };
    int fd = lustre_open(name.path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600, &wish);

    if (fd < 0)
        return weir_fail_errno(err, fd, path, "make a staging file in its folder");
    if (is_our_own(fd, name.path))
        return fd;
    close(fd);
    return weir_fail(err, -EACCES, "%.240s: cannot use it as a staging file: it is another user's",
                     name.path);
}

/* Also takes away the list that the folder has handed down, if PATH has none. */
static bool copy_access_list(const char *path, int fd)
{
    char *list = malloc(XATTR_SIZE_MAX);
    ssize_t size = list ? getxattr(path, ACCESS_LIST, list, XATTR_SIZE_MAX) : -1;
    bool copied = size >= 0 ? fsetxattr(fd, ACCESS_LIST, list, size, 0) == 0
                            : errno == EOPNOTSUPP ||
                                  (errno == ENODATA &&
                                   (fremovexattr(fd, ACCESS_LIST) == 0 || errno == ENODATA));

    free(list);
    return copied;
}

/* Only root can keep another's file theirs. If the group or the access list cannot be kept either,
 * the group's bits would speak of other people, who get no more than everyone does. */
static void hand_down_access(const char *path, int fd, unsigned mode)
{
    struct stat old;

    if (stat(path, &old) == 0 &&
        ((fchown(fd, old.st_uid, old.st_gid) < 0 && fchown(fd, (uid_t)-1, old.st_gid) < 0) ||
         !copy_access_list(path, fd)))
        mode &= ~(unsigned)S_IRWXG | (mode & S_IRWXO) << 3;
    fchmod(fd, mode);
}

int home_replace(const char *path, int fd, const char *staging, struct head *head,
                 struct weir_error *err)
{
    struct backing_mark now;
    struct stat status;
    unsigned mode = head->mode;
    int rc = backing_inspect(path, &now, &mode, err);

    if (rc < 0)
        return rc;
    if (now.size >= 0 && !backing_unchanged(&head->backing, &now))
        return weir_fail(err, -ESTALE, "%.240s: cannot write back: another program has changed it",
                         path);
    hand_down_access(path, fd, mode);
    if (ftruncate(fd, head->size) < 0 || fsync(fd) < 0 || rename(staging, path) < 0 ||
        fstat(fd, &status) < 0)
        return weir_fail_errno(err, -errno, path, "write back");
    weir_sync_folder_of(path);
    head->backing = backing_mark_of(&status);
    return 0;
}

void home_remove_stagings(const char *path, const struct head *head, uint32_t flushed_round)
{
    for (uint32_t round = flushed_round + 1; round <= head->round; round++) {
        struct staging_name name = home_staging(path, head, round);

        unlink(name.path);
    }
}
