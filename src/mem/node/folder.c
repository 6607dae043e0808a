#include "mem/node/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/fs/filesystem.h"
#include "common/fail.h"

int folder_name(const char *pattern, int node, int twin, char path[PATH_MAX],
                struct weir_error *err)
{
    const char *rest = pattern;
    int length = 0;

    if (pattern[0] != '/')
        return weir_fail(err, -EINVAL, "WEIR_MEM_DIR: '%.200s' is not an absolute path", pattern);
    /* The setting is far shorter than PATH_MAX. */
    for (const char *mark; (mark = strstr(rest, "%n")); rest = mark + 2)
        length += sprintf(path + length, "%.*s%d", (int)(mark - rest), rest, node);
    length += sprintf(path + length, "%s/weir-mem-%u", rest, (unsigned)geteuid());
    if (rest == pattern && twin > 0)
        sprintf(path + length, ".%d", twin);
    return 0;
}

static void make_parents(const char *path)
{
    char parent[PATH_MAX];

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
        mkdir(parent, 0777);
    }
}

/* Hosts that mapped one table would each see their own locks, and tear it apart. */
static int keep_if_local(int fd, const char *path, struct weir_error *err)
{
    struct filesystem traits = filesystem_of(fd);

    if (filesystem_may_be_local(&traits))
        return fd;
    close(fd);
    return weir_fail(err, -EINVAL,
                     "%.240s: cannot keep fragments on %s: set WEIR_MEM_DIR to a folder in the "
                     "node's own memory or drive",
                     path, traits.name);
}

int folder_open(const char *path, struct weir_error *err)
{
    struct stat status;

    if (mkdir(path, 0700) < 0 && errno == ENOENT)
        make_parents(path);
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return weir_fail_errno(err, -errno, path, "make the folder that WEIR_MEM_DIR names");
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 && errno != ENOTDIR && errno != ELOOP && errno != EACCES)
        return weir_fail_errno(err, -errno, path, "open");
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & 077))
        return keep_if_local(fd, path, err);
    if (fd >= 0)
        close(fd);
    return weir_fail(err, -EACCES,
                     "%.240s: cannot keep fragments there: it must be a folder of your own, with "
                     "mode 700 and no link; remove it, or set WEIR_MEM_DIR",
                     path);
}
