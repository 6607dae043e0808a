#include "common/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/same.h"

/* As /dev/stdout is, even where that leads to a regular file. */
static bool is_link_to_a_standard_stream(const char *path, const struct stat *target)
{
    struct stat own;

    if (lstat(path, &own) < 0 || !S_ISLNK(own.st_mode))
        return false;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &own) == 0 && weir_same_inode(&own, target))
            return true;
    return false;
}

/* Root's rename would put a file in the place of /dev/null. */
static bool is_replaceable(const char *path)
{
    struct stat target;

    return stat(path, &target) < 0 ||
           (S_ISREG(target.st_mode) && !is_link_to_a_standard_stream(path, &target));
}

int weir_replace_begin(struct weir_replacement *replacement, const char *path,
                       struct weir_error *err)
{
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;

    if (!is_replaceable(path))
        return weir_fail(err, -EINVAL,
                         "%.240s: cannot write a folder, device or pipe; name a regular file",
                         path);
    if (snprintf(replacement->path, PATH_MAX, "%s", path) >= PATH_MAX ||
        snprintf(replacement->draft, PATH_MAX, "%.*s" WEIR_DRAFT_PREFIX "XXXXXX", folder_length,
                 path) >= PATH_MAX)
        return weir_fail_errno(err, -ENAMETOOLONG, path, "write");
    int fd = mkostemp(replacement->draft, O_CLOEXEC);

    if (fd >= 0 && (replacement->stream = fdopen(fd, "w")))
        return 0;
    int rc = -errno;

    if (fd >= 0) {
        close(fd);
        unlink(replacement->draft);
    }
    weir_fail_errno(err, rc, path, "write");
    return rc < 0 ? rc : -EIO;
}

int weir_replace_begin_public(struct weir_replacement *replacement, const char *path,
                              struct weir_error *err)
{
    int rc = weir_replace_begin(replacement, path, err);

    if (rc == 0)
        fchmod(fileno(replacement->stream), 0644);
    return rc;
}

void weir_sync_folder_of(const char *path)
{
    char copy[PATH_MAX];

    snprintf(copy, sizeof(copy), "%s", path);
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

int weir_replace_commit(struct weir_replacement *replacement, bool durable, struct weir_error *err)
{
    FILE *stream = replacement->stream;
    int rc = 0;

    if (fflush(stream) != 0 || ferror(stream) || (durable && fsync(fileno(stream)) < 0))
        rc = errno ? -errno : -EIO;
    if (fclose(stream) != 0 && rc == 0)
        rc = -errno;
    if (rc == 0 && rename(replacement->draft, replacement->path) < 0)
        rc = -errno;
    if (rc < 0) {
        unlink(replacement->draft);
        return weir_fail_errno(err, rc, replacement->path, "write");
    }
    if (durable)
        weir_sync_folder_of(replacement->path);
    return 0;
}

void weir_replace_abandon(struct weir_replacement *replacement)
{
    fclose(replacement->stream);
    unlink(replacement->draft);
}

int weir_replace_try(const char *path, struct weir_error *err)
{
    struct weir_replacement trial;
    int rc = weir_replace_begin(&trial, path, err);

    if (rc == 0)
        weir_replace_abandon(&trial);
    return rc;
}
