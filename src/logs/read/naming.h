/* Whose run it is, and of which program: from its command line, and from the name of its log. */
#ifndef WEIR_LOGS_READ_NAMING_H
#define WEIR_LOGS_READ_NAMING_H

#include "logs/run.h"

/* Sets exe, app, lion_app, command_hash and user, from `command` and the run's file and uid. */
void naming_set(struct run *run, const char *command);

#endif
