/* Small text files of settings, however an editor saved them. */
#ifndef WEIR_SETTINGS_LINES_H
#define WEIR_SETTINGS_LINES_H

#include <stdint.h>

#include <weir/error.h>

/* The whole file, which the caller frees. `kind` names it in an error: "a hints file". */
int lines_read(const char *path, const char *kind, int64_t most_bytes, char **text,
               struct weir_error *err);

struct lines {
    char *rest;
    const char *ending;
    int number; /* of the line that was given last */
};

/* The text is cut up as its lines are taken. */
struct lines lines_start(char *text);

/* Without the blanks around it; NULL after the last. */
char *lines_next(struct lines *lines);

#endif
