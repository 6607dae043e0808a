#include "logs/store/table.h"

#include <math.h>
#include <stdio.h>

#include "common/memory.h"

const char *table_type_name(enum column_type type)
{
    static const char *const names[] = { "BIGINT", "DOUBLE", "VARCHAR", "TIMESTAMP", "BOOLEAN" };

    return names[type];
}

static char *list_of(const struct column *columns, bool with_types)
{
    char *list = NULL;
    size_t length;
    FILE *out = weir_need(open_memstream(&list, &length));

    for (const struct column *c = columns; c->name[0]; c++)
        fprintf(out, "%s\"%s\" %s", c == columns ? "" : ", ", c->name,
                with_types ? table_type_name(c->type) : "");
    return weir_need(fclose(out) == 0 ? list : NULL);
}

struct appender *table_create(struct db *db, const char *name, const struct column *columns)
{
    char *list = list_of(columns, true);

    db_run(db, "CREATE OR REPLACE TABLE %s (%s)", name, list);
    free(list);
    return db_append(db, name);
}

void table_append(struct appender *appender, const struct column *columns, const void *row)
{
    for (const struct column *c = columns; c->name[0]; c++)
        appender_put(appender, c->type, (const char *)row + c->offset);
    appender_end_row(appender);
}

struct rows *table_scan(struct db *db, const char *name, const struct column *columns,
                        const char *clauses)
{
    char *list = list_of(columns, false);
    struct rows *rows = db_query(db, "SELECT %s FROM %s %s", list, name, clauses);

    free(list);
    return rows;
}

void table_read(struct rows *rows, const struct column *columns, void *row)
{
    for (int i = 0; columns[i].name[0]; i++) {
        void *field = (char *)row + columns[i].offset;

        if (columns[i].type == COLUMN_TEXT)
            *(char **)field = rows_text(rows, i);
        else if (columns[i].type == COLUMN_REAL)
            *(double *)field = rows_real(rows, i);
        else if (columns[i].type == COLUMN_FLAG)
            *(bool *)field = rows_number(rows, i) > 0;
        else
            *(int64_t *)field = rows_number(rows, i);
    }
}

void table_clear_row(const struct column *columns, void *row)
{
    for (const struct column *c = columns; c->name[0]; c++) {
        void *field = (char *)row + c->offset;

        if (c->type == COLUMN_TEXT)
            *(char **)field = NULL;
        else if (c->type == COLUMN_REAL)
            *(double *)field = NAN;
        else if (c->type == COLUMN_FLAG)
            *(bool *)field = false;
        else
            *(int64_t *)field = -1;
    }
}

void table_free_texts(const struct column *columns, void *row)
{
    for (const struct column *c = columns; c->name[0]; c++)
        if (c->type == COLUMN_TEXT)
            free(*(char **)((char *)row + c->offset));
}
