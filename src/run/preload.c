#include "run/preload.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/abi.h"
#include "common/fail.h"

/* The loader has no way to quote these. */
#define SEARCH_PATH_SEPARATORS ":;"

enum preload_role preload_role_of(const char *path)
{
    const char *name = basename(path);

    if (fnmatch("lib@(@(a|hwa|l|t)san|clang_rt.*san*).so*", name, FNM_EXTMATCH) == 0)
        return PRELOAD_SANITIZER;
    if (fnmatch("libdarshan.so*", name, 0) == 0)
        return PRELOAD_DARSHAN;
    if (fnmatch("libweir-*.so", name, FNM_EXTMATCH) == 0)
        return PRELOAD_WEIR;
    return abi_of_library(name) == ABI_NONE ? PRELOAD_OTHER : PRELOAD_MPI;
}

/* Appends the entries of `list` that have `role`, and notes whether `added` is among them. */
static void append_role(char *sorted, char *list, enum preload_role role, const char **added)
{
    char *rest;

    for (char *entry = strtok_r(list, PRELOAD_SEPARATORS, &rest); entry;
         entry = strtok_r(NULL, PRELOAD_SEPARATORS, &rest)) {
        if (preload_role_of(entry) != role)
            continue;
        if (*added && strcmp(basename(entry), basename(*added)) == 0)
            *added = NULL;
        sorted = stpcpy(stpcpy(strchr(sorted, '\0'), ":"), entry);
    }
}

/* A stable sort by role. `added` may be NULL. */
static int rewrite(const char *added, bool keep_weir, struct weir_error *err)
{
    const char *list = getenv("LD_PRELOAD");

    list = list ? list : "";
    char *scratch = strdup(list);
    char *sorted = calloc(1, strlen(list) + (added ? strlen(added) : 0) + sizeof("::"));
    int rc = -1;

    if (scratch && sorted) {
        for (enum preload_role role = 0; role < PRELOAD_ROLE_COUNT; role++) {
            if (role != PRELOAD_WEIR || keep_weir)
                append_role(sorted, strcpy(scratch, list), role, &added);
            if (added && preload_role_of(added) == role)
                sprintf(strchr(sorted, '\0'), ":%s", added);
        }
        rc = *sorted ? setenv("LD_PRELOAD", sorted + 1, 1) : unsetenv("LD_PRELOAD");
    }
    free(scratch);
    free(sorted);
    return rc < 0 ? weir_fail(err, -ENOMEM, "LD_PRELOAD: out of memory") : 0;
}

static int search_folder_of(const char *path, struct weir_error *err)
{
    const char *others = getenv("LD_LIBRARY_PATH");
    int folder_length = (int)(basename(path) - path - 1);
    char *folders;

    /* An empty entry would stand for the working directory. */
    others = others ? others : "";
    if (asprintf(&folders, "%.*s%s%s", folder_length, path, *others ? ":" : "", others) < 0)
        folders = NULL;
    bool done = folders && setenv("LD_LIBRARY_PATH", folders, 1) == 0;
    free(folders);
    return done ? 0 : weir_fail(err, -ENOMEM, "LD_LIBRARY_PATH: out of memory");
}

int preload_add(const char *path, struct weir_error *err)
{
    if (!strpbrk(path, PRELOAD_SEPARATORS))
        return rewrite(path, true, err);
    if (strpbrk(path, SEARCH_PATH_SEPARATORS) || strpbrk(basename(path), PRELOAD_SEPARATORS))
        return weir_fail(err, -EILSEQ,
                         "%.240s: the loader cannot preload from a path with a colon, or with both "
                         "a space and a semicolon; rename the folder",
                         path);

    int rc = search_folder_of(path, err);
    return rc < 0 ? rc : rewrite(basename(path), true, err);
}

int preload_remove_weir(struct weir_error *err)
{
    return rewrite(NULL, false, err);
}
