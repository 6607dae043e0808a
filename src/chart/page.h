/* A page that needs no other file. Its script makes every table sortable. */
#ifndef WEIR_CHART_PAGE_H
#define WEIR_CHART_PAGE_H

#include <stdio.h>

#include <weir/error.h>

#include "chart/format.h"

extern const char page_chart_style[];

/* Fails unless a page can be written there. It would replace no file but another page, since
 * `-o *.log` is easily typed. */
int page_check_path(const char *path, struct weir_error *err);

/* `zone` names the process's time zone; NULL for a page without dates. */
void page_begin(FILE *out, const char *title, const char *zone);
void page_end(FILE *out);

/* Safe in an element, and in an attribute with either kind of quote. Accepts NULL. */
void page_put_text(FILE *out, const char *text);

/* A table's cell with a number. */
void page_put_cell(FILE *out, enum chart_unit unit, double value);

/* Before page_end, for a page with a filter and live figures: see live.js. */
void page_put_live_script(FILE *out);

/* A time follows the reader's choice of zone. */
void page_put_value(FILE *out, enum chart_unit unit, double value);

#endif
