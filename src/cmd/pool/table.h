/* Rows of JSON as a table, with each column as wide as it must be. */
#ifndef WEIR_CMD_POOL_TABLE_H
#define WEIR_CMD_POOL_TABLE_H

#include <jansson.h>

enum cell_kind {
    CELL_TEXT,
    CELL_FLAG,
    CELL_USER,
    CELL_CHANNELS, /* a list of numbers, as in 0-3,6 */
    /* These are set to the right. */
    CELL_COUNT,
    CELL_REAL,
    CELL_SHARE,
    CELL_SIZE,
    CELL_RATE,
    CELL_MICROSECONDS,
};

/* A table of these ends with a row of zeros. */
struct column {
    const char *heading;
    const char *field; /* as for report_field; null is shown as "-" */
    enum cell_kind kind;
};

void table_print(const struct column *columns, const json_t *rows);

#endif
