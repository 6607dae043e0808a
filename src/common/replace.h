/* Replacing a file atomically: after a crash it is the old one or the new one, whole. */
#ifndef WEIR_COMMON_REPLACE_H
#define WEIR_COMMON_REPLACE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include <weir/error.h>

#define WEIR_DRAFT_PREFIX ".draft-"

struct weir_replacement {
    FILE *stream;
    char path[PATH_MAX], draft[PATH_MAX];
};

/* The new file is private to its owner. A link is replaced and not followed, so that no one can
 * steer a daemon's writes with one. A folder, device or pipe is refused. */
int weir_replace_begin(struct weir_replacement *replacement, const char *path,
                       struct weir_error *err);

/* The same for a file that everyone may read. */
int weir_replace_begin_public(struct weir_replacement *replacement, const char *path,
                              struct weir_error *err);

/* Each ends the replacement. Without `durable` the file survives a kill, but not a power cut. */
int weir_replace_commit(struct weir_replacement *replacement, bool durable, struct weir_error *err);
void weir_replace_abandon(struct weir_replacement *replacement);

/* Fails as weir_replace_begin would, and leaves nothing behind. For use before long work. */
int weir_replace_try(const char *path, struct weir_error *err);

/* Makes a rename durable. Some file systems cannot sync a folder, and need not. */
void weir_sync_folder_of(const char *path);

#endif
