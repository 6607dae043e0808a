/* The file store: a file in a file system, reached by the methods of <weir/access.h>. */
#ifndef WEIR_ACCESS_FILE_H
#define WEIR_ACCESS_FILE_H

#include "access/fs/lustre_create.h"
#include "access/store.h"

/* All zero asks for nothing. */
struct file_extras {
    const char *lasting_path;       /* names it after a change of directory too, for its removal */
    const struct stripe_wish *wish; /* counts only if the file is new and on Lustre */
    struct mount_note mount;        /* from another process of this node */
};

/* With O_PATH among the flags, the servers of a shared file system hear of the open only when the
 * store is first used. */
int file_store_open(const char *path, int flags, unsigned mode, struct file_extras extras,
                    struct store **out, struct weir_error *err);

/* The same for the file that `fd` leads to, which may be an O_PATH one. `name` is for messages. */
int file_store_reopen(int fd, const char *name, int flags, struct store **out,
                      struct weir_error *err);

#endif
