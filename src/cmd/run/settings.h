/* Showing the MPI-IO library's settings on standard output, all from its one table. */
#ifndef WEIR_CMD_RUN_SETTINGS_H
#define WEIR_CMD_RUN_SETTINGS_H

#include "settings/settings.h"

/* Names, values taken, defaults and meanings. */
void run_settings_print_help(void);

/* In the form of a hints file, with unset ones as comments. */
void run_settings_print_text(const struct settings *settings);

/* One object. Numbers are numbers, and unset ones are null. */
void run_settings_print_json(const struct settings *settings);

#endif
