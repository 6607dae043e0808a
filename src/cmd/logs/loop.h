/* The two ends of a change: weir logs advise, and weir logs compare. */
#ifndef WEIR_CMD_LOGS_LOOP_H
#define WEIR_CMD_LOGS_LOOP_H

#include "cmd/logs/request.h"

/* Each takes collections, or logs that it collects into a temporary folder. */
int logs_loop_advise(const struct logs_request *request, int threads, struct weir_error *err);
int logs_loop_compare(const struct logs_request *request, int threads, struct weir_error *err);

#endif
