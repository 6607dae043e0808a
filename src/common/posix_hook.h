/* What the library that wraps POSIX calls, src/run/posix.c, and the MPI-IO library agree on. */
#ifndef WEIR_COMMON_POSIX_HOOK_H
#define WEIR_COMMON_POSIX_HOOK_H

#include <stdbool.h>

enum posix_use {
    POSIX_LOOKS,   /* at what the name leads to; of a folder, that shows nothing of its files */
    POSIX_USES,    /* it, or what is in it */
    POSIX_MOVES,   /* likewise, and a folder must then hold no half-written file */
    POSIX_REMOVES, /* it, so that its bytes do not matter */
    POSIX_ANYTHING /* no name says which files it may use */
};

/* Called before the real function. With false, that is not called, and fails with EIO. */
typedef bool posix_hook(enum posix_use use, int folder, const char *name);

/* An atomic pointer to one, which is null until the job has started MPI. */
#define POSIX_HOOK_NAME "weir_posix_hook"

#endif
