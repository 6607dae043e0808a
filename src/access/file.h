/* The file store: a file in a file system, reached by the methods of <weir/access.h>. */
#ifndef WEIR_ACCESS_FILE_H
#define WEIR_ACCESS_FILE_H

#include "access/store.h"

/* `wish` may be NULL. It counts only if the file is new and on Lustre. `lasting_path` names the
 * file after a change of directory too, for its removal; NULL if it is never removed.
 *
 * With O_PATH among the flags, the servers of a shared file system hear of the open only when the
 * store is first used. */
int file_store_open(const char *path, const char *lasting_path, int flags, unsigned mode,
                    const struct stripe_wish *wish, struct store **out, struct weir_error *err);

/* The same for the file that `fd` leads to, which may be an O_PATH one. `name` is for messages. */
int file_store_reopen(int fd, const char *name, int flags, struct store **out,
                      struct weir_error *err);

#endif
