#include "mpiio/name.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/fs/filesystem.h"
#include "mem/base/own_calls.h"
#include "mpiio/quirks.h"

/* Ours, and ROMIO's names for file systems that are reached through the kernel. */
static const char *const SERVED[] = { MEMORY_PREFIX, "ufs:",  "nfs:",   "xfs:",
                                      "lustre:",     "gpfs:", "panfs:", NULL };
/* Those of its other drivers, past and present. Any other colon is part of a name. */
static const char *const FOREIGN[] = { "daos:",   "ime:",    "pvfs2:", "pvfs:",   "quobyte:",
                                       "testfs:", "gsiftp:", "ftp:",   "zoidfs:", "bglockless:",
                                       "logfs:",  "unify:",  NULL };

/* 0 if it has none of them. */
static size_t prefix_length(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncasecmp(name, *prefixes, strlen(*prefixes)) == 0)
            return strlen(*prefixes);
    return 0;
}

/* ROMIO's variable, and Intel MPI's, stand for a prefix that a name lacks. */
static bool is_forced_to_foreign(void)
{
    const char *romio = getenv("ROMIO_FSTYPE_FORCE");
    const char *intel = getenv("I_MPI_EXTRA_FILESYSTEM_FORCE");

    return (romio && prefix_length(romio, FOREIGN)) || (intel && strcasecmp(intel, "daos") == 0);
}

static const char *strip_prefix(const char *name)
{
    size_t length = prefix_length(name, SERVED);

    return length == 0 && (prefix_length(name, FOREIGN) || is_forced_to_foreign()) ? NULL
                                                                                   : name + length;
}

bool name_is_for_daos(const char *name)
{
    char *folder = quirks_has_daos() && !prefix_length(name, SERVED) ? strdup(name) : NULL;

    if (!folder)
        return false;
    char *slash = strrchr(folder, '/');

    if (slash)
        slash[1] = '\0';
    bool found = filesystem_of_folder(slash ? folder : ".").daos;

    free(folder);
    return found;
}

/* As Darshan spells it, and so a profile: without "//" or "/./". */
static void tidy(char *path)
{
    char *kept = path;

    for (const char *at = path; *at; at++) {
        if (strncmp(at, "/./", 3) == 0)
            at++;
        else if (strncmp(at, "//", 2) != 0)
            *kept++ = *at;
    }
    *kept = '\0';
}

struct spellings name_spell(const char *name)
{
    const char *path = strip_prefix(name);

    if (!path)
        return (struct spellings){ 0 };
    char *absolute = name_absolute(path), *tidied = absolute ? strdup(absolute) : NULL;

    if (tidied)
        tidy(tidied);
    return (struct spellings){ { name, basename(path), absolute, tidied }, absolute, tidied };
}

void spellings_release(struct spellings *spellings)
{
    free(spellings->absolute);
    free(spellings->tidied);
}

static bool name_matches(const char *pattern, const char *name)
{
    struct spellings spellings = name_spell(name);
    bool found = false;

    for (const char *const *text = spellings.list; *text && !found; text++)
        found = fnmatch(pattern, *text, FNM_EXTMATCH) == 0;
    spellings_release(&spellings);
    return found;
}

static bool has_memory_prefix(const char *name)
{
    return strncasecmp(name, MEMORY_PREFIX, strlen(MEMORY_PREFIX)) == 0;
}

/* A pattern or a hint leaves a device, such as /dev/null, as it is; and Darshan's log, which is
 * renamed straight after its close. */
bool name_is_in_memory(const char *name, const struct settings *settings)
{
    OWN_CALLS;
    const char *path = strip_prefix(name), *pattern = settings->mem_pattern;
    const char *bare = strncmp(pattern, "./", 2) == 0 ? pattern + 2 : NULL;
    struct stat status;

    if (has_memory_prefix(name))
        return true;
    return path && fnmatch("*.darshan_partial", path, 0) != 0 &&
           (settings->mem || (*pattern && name_matches(pattern, name)) ||
            (bare && fnmatch(bare, path, FNM_EXTMATCH) == 0)) &&
           (stat(path, &status) < 0 || S_ISREG(status.st_mode));
}

const char *name_served_path(const char *name, const char *disabled)
{
    const char *path = strip_prefix(name);

    /* The native MPI-IO would not know what to make of the prefix. */
    return path && *disabled && !has_memory_prefix(name) && name_matches(disabled, name) ? NULL
                                                                                         : path;
}

char *name_absolute(const char *path)
{
    char *folder = path[0] == '/' ? NULL : getcwd(NULL, 0), *absolute;

    if (!folder)
        return strdup(path);
    if (asprintf(&absolute, "%s/%s", folder, path) < 0)
        absolute = NULL;
    free(folder);
    return absolute;
}
