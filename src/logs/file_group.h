/* Files that one run used through MPI-IO, and whose names differ only in their numbers.
 * docs/logs-tables.md describes the columns. */
#ifndef WEIR_LOGS_FILE_GROUP_H
#define WEIR_LOGS_FILE_GROUP_H

#include "logs/store/packed.h"

/* Reads and writes together. */
#define BOTH(pair) ((pair)[0] + (pair)[1])

/* Pairs are by direction. */
struct file_group {
    char *pattern, *first_name, *last_name, *mount, *fs_type; /* NULL if the log has no names */
    int64_t files, shared_files, ranks, size, stripes;
    int64_t bytes[2], independent_calls[2], collective_calls[2], syncs, views, bytes_read_back;
    int64_t posix_bytes[2], posix_calls[2];
    double seconds, posix_seconds;
};

extern const struct column file_group_columns[];

/* '?' in place of what has a meaning in a profile's heading. */
char file_group_literal(char letter);

/* The name as in such a heading, with '#' for each number. The caller frees it. */
char *file_group_pattern(const char *name);

/* Makes the view `file_groups` of those in the view `runs`. */
void file_group_view(struct db *db);

#endif
