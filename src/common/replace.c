#include "common/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"

int weir_replace_begin(struct weir_replacement *replacement, const char *path,
                       struct weir_error *err)
{
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;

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

const char *weir_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : "/tmp";
}
