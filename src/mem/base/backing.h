/* A memory file's home: PATH, and the staging files beside it. */
#ifndef WEIR_MEM_BASE_BACKING_H
#define WEIR_MEM_BASE_BACKING_H

#include <limits.h>
#include <sys/stat.h>

#include <weir/error.h>

#include "mem/base/facts.h"

/* The one name of a file that need not exist yet: absolute, and through no link. */
int backing_resolve(const char *name, char path[PATH_MAX], struct weir_error *err);

/* How nodes find a resolved path. */
uint64_t backing_key(const char *path);

struct backing_mark backing_mark_of(const struct stat *status);

/* PATH as it is now. `mode` may be NULL. Anything but a regular file, or none, is an error. */
int backing_inspect(const char *path, struct backing_mark *mark, unsigned *mode,
                    struct weir_error *err);

/* Whether the bytes are the same, as far as a change of owner or permissions leaves one to tell. */
bool backing_unchanged(const struct backing_mark *before, const struct backing_mark *now);

/* Whether PATH is no longer the file that `head` was made from, or written to. */
bool backing_outdates(const struct backing_mark *now, const struct head *head);

struct staging_name {
    char path[PATH_MAX + 40];
};

struct staging_name home_staging(const char *path, const struct head *head, uint32_t round);

/* For reading and writing; makes the file if need be, and refuses another user's. Returns a
 * descriptor. */
int home_open_staging(const char *path, const struct head *head, uint32_t round,
                      struct weir_error *err);

/* Syncs the filled staging file `fd`, renames it to PATH, and notes that in the head's `home`.
 * -ESTALE if another program has changed PATH: it came later than we did, so its file stays. */
int home_replace(const char *path, int fd, const char *staging, struct head *head,
                 struct weir_error *err);

/* Those of the rounds after `flushed_round`, up to the head's own. */
void home_remove_stagings(const char *path, const struct head *head, uint32_t flushed_round);

#endif
