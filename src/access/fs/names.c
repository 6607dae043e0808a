#include "access/fs/names.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void names_refresh(const char *path)
{
    char *copy = strdup(path);
    struct statx status;

    if (*path != '/')
        statx(AT_FDCWD, ".", AT_STATX_FORCE_SYNC, STATX_MTIME, &status);
    for (char *slash = copy; slash && (slash = strchr(slash, '/')); slash++) {
        char after = slash[1];

        slash[1] = '\0';
        statx(AT_FDCWD, copy, AT_STATX_FORCE_SYNC, STATX_MTIME, &status);
        slash[1] = after;
    }
    free(copy);
}

bool names_lead_to(const char *path, uint64_t inode)
{
    struct statx status;

    names_refresh(path);
    return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, &status) == 0 &&
           status.stx_ino == inode;
}
