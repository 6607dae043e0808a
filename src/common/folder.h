/* Folders for passing use. */
#ifndef WEIR_COMMON_FOLDER_H
#define WEIR_COMMON_FOLDER_H

#include <sys/types.h>

#include <weir/error.h>

/* TMPDIR, or /tmp. */
const char *weir_temporary_folder(void);

/* Removes all that the folder holds, and follows no link. */
void weir_folder_empty(const char *path);

/* A private folder in the temporary one. A child process removes it when it is closed, or when
 * this process dies. Start from { 0 }. */
struct weir_workplace {
    char *path;
    pid_t sweeper;
    int lifeline_fd;
};

/* It forks, so no other thread may be running. Close the workplace even if this fails. */
int weir_workplace_open(struct weir_workplace *workplace, struct weir_error *err);
void weir_workplace_close(struct weir_workplace *workplace);

#endif
