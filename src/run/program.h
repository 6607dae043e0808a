/* The user's program: finding it as a shell would, and becoming it. */
#ifndef WEIR_RUN_PROGRAM_H
#define WEIR_RUN_PROGRAM_H

#include <stdbool.h>

#include <weir/error.h>

#include "run/image.h"

struct program {
    const char *name; /* as typed */
    char path[PATH_MAX];
    struct image image;
    bool changes_user; /* set-user-ID or set-group-ID, so the loader will ignore LD_PRELOAD */
};

/* Gives -ENOENT if there is no such program, and another errno if it cannot be run. */
int program_find(const char *name, struct program *program, struct weir_error *err);

/* Whether it is known to run other code, which may load an MPI: Python, a shell, numactl. */
bool program_is_wrapper(const struct program *program);

/* Whether its file holds this text, as a symbol or in a message. */
bool program_mentions(const struct program *program, const char *text);

/* Returns only if it fails. */
int program_exec(const struct program *program, char *const argv[], struct weir_error *err);

#endif
