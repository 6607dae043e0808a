/* File names: which files are ours, and their paths. */
#ifndef WEIR_MPIIO_NAME_H
#define WEIR_MPIIO_NAME_H

/* The path within `name`, or NULL if the file is left to the host: it has a prefix that we do not
 * serve, or matches `disabled`, a shell pattern. */
const char *name_served_path(const char *name, const char *disabled);

/* One that still holds after a change of directory. The caller frees it. */
char *name_absolute(const char *path);

#endif
