/* The daemon's configuration file: `KEY = VALUE` lines, first for the node and then under a
 * `[PATTERN]` for file systems. A key is an option's name or a knob's. */
#ifndef WEIR_CMD_TUNE_CONFIG_FILE_H
#define WEIR_CMD_TUNE_CONFIG_FILE_H

#include "cmd/tune/request.h"

/* The request's command line on top of its file. */
int config_file_load(const struct tune_request *request, struct daemon_settings *settings,
                     struct weir_error *err);

#endif
