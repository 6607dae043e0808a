/* Editing LD_PRELOAD in this process's environment, keeping it in the order that works. */
#ifndef WEIR_RUN_PRELOAD_H
#define WEIR_RUN_PRELOAD_H

#include <weir/error.h>

#define PRELOAD_SEPARATORS " :"

/* In order of loading. A call goes to the first library that defines it. */
enum preload_role {
    PRELOAD_SANITIZER, /* refuses to start unless it is first */
    PRELOAD_DARSHAN,   /* passes calls on, so it sees them only ahead of Weir */
    PRELOAD_OTHER,
    PRELOAD_WEIR,
    PRELOAD_MPI, /* ahead of Weir, it would serve the calls itself */
    PRELOAD_ROLE_COUNT,
};

enum preload_role preload_role_of(const char *path);

/* Does nothing if a library of that base name is there. May also extend LD_LIBRARY_PATH. */
int preload_add(const char *path, struct weir_error *err);

int preload_remove_weir(struct weir_error *err);

#endif
