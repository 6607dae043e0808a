/* Charts as SVG, for a page or a file of their own. */
#ifndef WEIR_CHART_CHART_H
#define WEIR_CHART_CHART_H

#include <stdbool.h>
#include <stdio.h>

#include "chart/format.h"
#include "common/memory.h"

enum chart_kind {
    CHART_STEPS,    /* each series in order of x */
    CHART_TIMELINE, /* the same, as bare lines from the first mark to the last */
    CHART_DOTS,
    CHART_CELLS, /* a grid from the origin, and dots on it */
    CHART_BARS,  /* x is the number of a category, from 0 */
    CHART_BOXES,
    CHART_INTERVALS /* a dot at y, on a line from the first to the last of its spread */
};

enum {
    CHART_SERIES = 3,
    CHART_CATEGORIES = 24
};

struct chart_mark {
    int series;
    double x, y;
    double count;      /* the items behind it, for its tooltip; 0: not said */
    double spread[4];  /* of a box: the 5th, 25th, 75th and 95th percentile */
    const char *label; /* optional: written beside a dot */
};

struct chart_stretch {
    double from, to, y;
};

struct chart_axis {
    const char *title;
    enum chart_unit unit;
    bool logarithmic;
};

/* For each of two series, the rows from the bottom up. A cell is the darker, the larger its value.
 */
struct chart_cells {
    const double *values[2];
    int columns, rows;
    double right, top;
};

struct chart {
    enum chart_kind kind;
    struct chart_axis x, y;
    const char *series[CHART_SERIES]; /* those with a name are in the legend */
    char categories[CHART_CATEGORIES][64];
    WEIR_ARRAY(struct chart_mark) marks;
    WEIR_ARRAY(struct chart_stretch) bands;  /* shaded from top to bottom */
    WEIR_ARRAY(struct chart_stretch) levels; /* lines at their y */
    struct chart_cells cells;
};

/* Side by side. A figure that stands alone carries its title and style. */
void chart_put_svg(FILE *out, const char *title, const struct chart *charts, int count, bool wide,
                   bool stands_alone);
void chart_release(struct chart *chart);

#endif
