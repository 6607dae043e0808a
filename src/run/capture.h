/* What another program prints. */
#ifndef WEIR_RUN_CAPTURE_H
#define WEIR_RUN_CAPTURE_H

#include <stdbool.h>

enum {
    CAPTURE_NO_DEADLINE = -1
};

struct capture {
    char *text;     /* standard output and error together; the caller frees it */
    bool succeeded; /* false too if SIGCHLD is ignored, since the status is lost then */
};

/* argv[0] is a path. Gives -ETIMEDOUT, and kills the program, once it has been silent for
 * `patience_ms`. On failure the text is NULL. */
int capture_run(char *const argv[], int patience_ms, struct capture *capture);

#endif
