/* Structs as the rows of a table. A list of columns ends with one whose name is empty. */
#ifndef WEIR_LOGS_STORE_TABLE_H
#define WEIR_LOGS_STORE_TABLE_H

#include <stddef.h>

#include "logs/store/db.h"

struct column {
    char name[48];
    enum column_type type;
    size_t offset;
};

/* clang-format off */
#define TABLE_COLUMN(row_type, field)                                                              \
    { #field, _Generic(((row_type *)0)->field, int64_t: COLUMN_NUMBER, double: COLUMN_REAL,        \
                       bool: COLUMN_FLAG, char *: COLUMN_TEXT, const char *: COLUMN_TEXT),         \
      offsetof(row_type, field) }
#define TABLE_PAIR(row_type, field)                                                                \
    { "read_" #field, COLUMN_NUMBER, offsetof(row_type, field) },                                  \
    { "write_" #field, COLUMN_NUMBER, offsetof(row_type, field) + sizeof(int64_t) }
#define TABLE_TIME(name, row_type, field) { name, COLUMN_TIME, offsetof(row_type, field) }
/* clang-format on */

/* In SQL. */
const char *table_type_name(enum column_type type);

/* Makes the table anew, empty, and starts appending to it. */
struct appender *table_create(struct db *db, const char *name, const struct column *columns);
void table_append(struct appender *appender, const struct column *columns, const void *row);

struct rows *table_scan(struct db *db, const char *name, const struct column *columns,
                        const char *clauses);
/* The texts last until the next row. */
void table_read(struct rows *rows, const struct column *columns, void *row);

/* Makes every value unknown. */
void table_clear_row(const struct column *columns, void *row);
void table_free_texts(const struct column *columns, void *row);

#endif
