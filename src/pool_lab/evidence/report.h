/* Tables of medians and ranges, and their charts: as Markdown, JSON or a page. */
#ifndef WEIR_POOL_EVIDENCE_REPORT_H
#define WEIR_POOL_EVIDENCE_REPORT_H

#include <stdio.h>

#include "chart/chart.h"
#include "pool_lab/evidence/series.h"

struct entry {
    const char *heading;
    enum chart_unit unit;
    char *text;             /* as it is shown */
    struct summary summary; /* unless it is UNIT_TEXT */
    const char *verdict;    /* optional */
};

/* It is filled row by row. A row begins where the first heading comes again. */
struct sheet {
    const char *title, *note;
    /* Optional: the headings of two columns to plot. Rows that begin alike share a chart, and their
     * second entry labels them. */
    const char *x, *y;
    int columns;
    WEIR_ARRAY(struct entry) entries;
};

/* Start from { 0 }. Titles, notes and headings are borrowed. */
struct evidence {
    char *caption; /* how it was simulated */
    WEIR_ARRAY(struct sheet *) sheets;
};

/* A sheet that stays empty is not shown. */
struct sheet *evidence_add(struct evidence *evidence, struct sheet sheet);
void evidence_release(struct evidence *evidence);

void sheet_put_text(struct sheet *sheet, const char *heading, const char *text);
void sheet_put(struct sheet *sheet, const char *heading, enum chart_unit unit,
               const struct series *series);

/* Says whether the median that was put last lies within these bounds. */
void sheet_judge(struct sheet *sheet, double least, double most);

void evidence_print_markdown(const struct evidence *evidence, FILE *out);
void evidence_print_json(const struct evidence *evidence, FILE *out);
void evidence_print_page(const struct evidence *evidence, FILE *out);

#endif
