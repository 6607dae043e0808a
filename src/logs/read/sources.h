/* The files that the paths of a command line stand for: files, folder trees and lists of paths. */
#ifndef WEIR_LOGS_READ_SOURCES_H
#define WEIR_LOGS_READ_SOURCES_H

#include <stdbool.h>
#include <sys/stat.h>

#include <weir/error.h>

struct source_search {
    const struct stat *skipped; /* a folder to leave out */
    bool shared;                /* with other processes, so a list cannot come through a pipe */
    /* Asked before a file is looked at. Paths are absolute. */
    bool (*wants)(void *context, const char *path);
    /* `error` is 0 and `status` valid, or else it is the errno of the attempt. */
    void (*visit)(void *context, const char *path, const struct stat *status, int error);
    void *context;
};

/* "-" is a list on standard input. Fails, before it visits any, if one of the paths themselves is
 * missing. */
int sources_find(char *const *paths, int count, const struct source_search *search,
                 struct weir_error *err);

#endif
