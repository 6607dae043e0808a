/* File names: which files are ours, and their paths. */
#ifndef WEIR_MPIIO_NAME_H
#define WEIR_MPIIO_NAME_H

#include <stdbool.h>

#include "settings/settings.h"

/* The path within `name`, or NULL if the file is left to the native MPI-IO: it has a prefix that we
 * do not serve, or matches `disabled`, a shell pattern. */
const char *name_served_path(const char *name, const char *disabled);

/* Whether it lies in DAOS, for which the native MPI-IO has a driver. This asks the file system. */
bool name_is_for_daos(const char *name);

/* What a pattern may match: the name, its last part, and its absolute path. */
struct spellings {
    const char *list[5]; /* ends with NULL; empty if we do not serve the name's prefix */
    char *absolute, *tidied;
};

struct spellings name_spell(const char *name);
void spellings_release(struct spellings *spellings);

/* By its prefix, a hint or a pattern. */
bool name_is_in_memory(const char *name, const struct settings *settings);

/* One that still holds after a change of directory. The caller frees it. */
char *name_absolute(const char *path);

#endif
