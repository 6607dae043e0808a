/* The files that the paths of a command line stand for: files, folder trees and lists of paths. */
#ifndef WEIR_LOGS_READ_SOURCES_H
#define WEIR_LOGS_READ_SOURCES_H

#include <sys/stat.h>

#include <weir/error.h>

/* `path` is absolute. `error` is 0 and `status` valid, or else it is the errno of the attempt. */
typedef void source_visitor(void *context, const char *path, const struct stat *status, int error);

/* Leaves out the folder `skipped`. "-" is a list on standard input. Fails, before it visits any, if
 * one of the paths themselves is missing. */
int sources_find(char *const *paths, int count, const struct stat *skipped, source_visitor *visit,
                 void *context, struct weir_error *err);

#endif
