/* A comparison's tables, for the terminal and the page alike. */
#ifndef WEIR_POOL_TABLES_H
#define WEIR_POOL_TABLES_H

#include "chart/format.h"
#include "pool/sim/comparison.h"

enum {
    TABLES = 4
};

struct cell {
    const char *heading;
    enum chart_unit unit;
    double value; /* NaN for none */
    char *text;
};

struct table {
    const char *title, *note;
    int columns;
    WEIR_ARRAY(struct cell) cells; /* row by row */
};

void tables_make(const struct comparison *comparison, struct table tables[TABLES]);
void tables_release(struct table tables[TABLES]);

/* The scenario in a sentence. The caller frees it. */
char *tables_caption(const struct comparison *comparison);

#endif
