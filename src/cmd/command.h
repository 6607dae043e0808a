/* What all of Weir's programs share: exit statuses, the install's layout and standard output. */
#ifndef WEIR_CMD_COMMAND_H
#define WEIR_CMD_COMMAND_H

#include <limits.h>

#include <weir/error.h>

enum {
    EXIT_USAGE = 2,
    /* As in the shell. */
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* The path of `relative` in the install, whose root is `depth` folders above this program. */
int command_locate(int depth, const char *relative, char path[PATH_MAX], struct weir_error *err);

/* Each of these returns the exit status. */
int command_print_version(void);
int command_finish_output(void);

/* Sets a variable of the environment, for the program that this one becomes. */
int command_export(const char *variable, const char *value, struct weir_error *err);

/* Ends `weir PART FORM` for wrong usage. */
int command_refuse(const char *part, const char *form, const struct weir_error *err);

/* Ends `weir PART FORM` with the outcome `rc`. -EDOM stands for wrong usage. */
int command_conclude(const char *part, const char *form, int rc, const struct weir_error *err);

#endif
