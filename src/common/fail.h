/* Filling in a struct weir_error. */
#ifndef WEIR_COMMON_FAIL_H
#define WEIR_COMMON_FAIL_H

#include <weir/error.h>

/* Does nothing if err is NULL. */
void weir_error_format(struct weir_error *err, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Writes the sentence and yields `code`. A macro, so that analysers see the value returned. */
#define weir_fail(err, code, ...) (weir_error_format(err, __VA_ARGS__), (code))

/* "PATH: cannot ACTION: strerror(-code)". Returns `code`, a negative errno. */
int weir_fail_errno(struct weir_error *err, int code, const char *path, const char *action);

/* One line on standard error, after "weir: ". Control characters are shown as '?'. */
void weir_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
