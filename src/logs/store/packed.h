/* Rows of a small table within one text column of another, so that they are stored, replaced and
 * dropped with its row. Each is a line with tabs between its fields, so a new column goes last. */
#ifndef WEIR_LOGS_STORE_PACKED_H
#define WEIR_LOGS_STORE_PACKED_H

#include <stdio.h>

#include "logs/store/table.h"

/* Its texts must be free of tabs and newlines. Reals keep `digits` digits. */
void packed_put(FILE *out, const struct column *columns, const void *row, int digits);

/* Takes the next row off `*text`, which it cuts up, and which the row's texts point into. */
bool packed_take(char **text, const struct column *columns, void *row);

/* Makes a view of the rows in `packed`, each beside the columns `outer` of its row in `source`. */
void packed_view(struct db *db, const char *view, const struct column *columns, const char *packed,
                 const char *outer, const char *source);

#endif
