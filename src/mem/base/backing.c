#include "mem/base/backing.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/hash.h"

#define PARTIAL_ATTRIBUTE "user.weir.partial"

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

int backing_inspect(const char *path, struct backing_mark *mark, unsigned *mode,
                    struct weir_error *err)
{
    struct statx status;

    *mark = (struct backing_mark){ .size = -1 };
    if (statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status) < 0)
        return errno == ENOENT ? 0 : weir_fail_errno(err, -errno, path, "open");
    if (S_ISDIR(status.stx_mode))
        return weir_fail_errno(err, -EISDIR, path, "open");
    if (!S_ISREG(status.stx_mode))
        return weir_fail(err, -EINVAL, "%.240s: cannot keep it in memory: not a regular file",
                         path);
    *mark = (struct backing_mark){ status.stx_ino, (int64_t)status.stx_size,
                                   status.stx_mtime.tv_sec * SECOND_NS + status.stx_mtime.tv_nsec,
                                   status.stx_ctime.tv_sec * SECOND_NS + status.stx_ctime.tv_nsec };
    if (mode)
        *mode = status.stx_mode & ACCESSPERMS;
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

static const char *flag_file_of(const char *path, char name[2 * PATH_MAX])
{
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

    sprintf(name, "%.*s.%.200s.weir-partial", (int)(base - path), path, base);
    return name;
}

bool backing_set_partial(const char *path, const char *link, bool partial)
{
    char name[2 * PATH_MAX];
    int rc = partial ? setxattr(link, PARTIAL_ATTRIBUTE, "1", 1, 0)
                     : removexattr(link, PARTIAL_ATTRIBUTE);

    if (rc == 0 || (errno != EOPNOTSUPP && errno != ENOENT))
        return rc == 0;
    if (!partial)
        return unlink(flag_file_of(path, name)) == 0;
    rc = open(flag_file_of(path, name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return rc < 0 ? errno == EEXIST : close(rc) == 0;
}

bool backing_is_partial(const char *path)
{
    char name[2 * PATH_MAX];

    return getxattr(path, PARTIAL_ATTRIBUTE, NULL, 0) >= 0 ||
           (errno == EOPNOTSUPP && access(flag_file_of(path, name), F_OK) == 0);
}

/* By name, since a stat of each descriptor would hang on any server that is down. */
static bool process_holds(int processes, const char *pid, const char *path)
{
    char text[PATH_MAX];
    struct stat status;
    bool found = false;

    snprintf(text, sizeof(text), "/proc/%s/fd", pid);
    DIR *descriptors = isdigit((unsigned char)*pid) && fstatat(processes, pid, &status, 0) == 0 &&
                               status.st_uid == geteuid()
                           ? opendir(text)
                           : NULL;

    if (!descriptors)
        return false;
    for (struct dirent *entry; !found && (entry = readdir(descriptors));)
        found = readlinkat(dirfd(descriptors), entry->d_name, text, sizeof(text)) ==
                    (ssize_t)strlen(path) &&
                memcmp(text, path, strlen(path)) == 0;
    closedir(descriptors);
    return found;
}

bool backing_is_held(const char *path)
{
    DIR *processes = opendir("/proc");
    bool found = false;

    if (!processes)
        return true;
    for (struct dirent *entry; !found && (entry = readdir(processes));)
        found = process_holds(dirfd(processes), entry->d_name, path);
    closedir(processes);
    return found;
}
