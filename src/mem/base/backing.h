/* A memory file's backing file, PATH, as far as its name tells. */
#ifndef WEIR_MEM_BASE_BACKING_H
#define WEIR_MEM_BASE_BACKING_H

#include <limits.h>

#include <weir/error.h>

#include "mem/base/facts.h"

/* The one name of a file that need not exist yet: absolute, and through no link. */
int backing_resolve(const char *name, char path[PATH_MAX], struct weir_error *err);

/* How nodes find a resolved path. */
uint64_t backing_key(const char *path);

/* PATH as it is now. `mode` may be NULL. Anything but a regular file, or none, is an error. */
int backing_inspect(const char *path, struct backing_mark *mark, unsigned *mode,
                    struct weir_error *err);

/* Whether the bytes are the same, as far as a change of owner or permissions leaves one to tell. */
bool backing_unchanged(const struct backing_mark *before, const struct backing_mark *now);

/* Whether PATH is no longer the file that `head` was made from, or written to. */
bool backing_outdates(const struct backing_mark *now, const struct head *head);

/* The partial flag tells jobs on any node that PATH lacks bytes. It is an extended attribute, or
 * without those a hidden file beside `path`. `link` leads to the file, also after a rename.
 * False if that could not be done. */
bool backing_set_partial(const char *path, const char *link, bool partial);
bool backing_is_partial(const char *path);

#define BACKING_PARTIAL_TEXT "it is half-written, as a job has not finished writing it back"

/* Whether a process of this user on this node has a descriptor of it. */
bool backing_is_held(const char *path);

#endif
