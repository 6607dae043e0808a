/* The commands of prologs and epilogs: pause, resume, job start and job end; and restore. */
#ifndef WEIR_CMD_TUNE_CONTROL_H
#define WEIR_CMD_TUNE_CONTROL_H

#include "cmd/tune/request.h"

/* `node` is not open if there is no Lustre, which only restore minds. */
int control_run(const struct tune_request *request, const struct node *node,
                struct weir_error *err);

#endif
