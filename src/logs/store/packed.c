#include "logs/store/packed.h"

#include <inttypes.h>
#include <math.h>

#include "common/memory.h"

void packed_put(FILE *out, const struct column *columns, const void *row, int digits)
{
    for (const struct column *c = columns; c->name[0]; c++) {
        const void *field = (const char *)row + c->offset;

        if (c->type == COLUMN_TEXT && *(char *const *)field)
            fputs(*(char *const *)field, out);
        else if (c->type == COLUMN_REAL && isfinite(*(const double *)field))
            fprintf(out, "%.*g", digits, *(const double *)field);
        else if (c->type == COLUMN_NUMBER && *(const int64_t *)field >= 0)
            fprintf(out, "%" PRId64, *(const int64_t *)field);
        putc(c[1].name[0] ? '\t' : '\n', out);
    }
}

bool packed_take(char **text, const struct column *columns, void *row)
{
    char *line = *text && **text ? strsep(text, "\n") : NULL;

    if (!line)
        return false;
    table_clear_row(columns, row);
    for (const struct column *c = columns; c->name[0] && line; c++) {
        char *value = strsep(&line, "\t");
        void *field = (char *)row + c->offset;

        if (!*value)
            continue;
        if (c->type == COLUMN_TEXT)
            *(char **)field = value;
        else if (c->type == COLUMN_REAL)
            *(double *)field = strtod(value, NULL);
        else
            *(int64_t *)field = strtoll(value, NULL, 10);
    }
    return true;
}

void packed_view(struct db *db, const char *view, const struct column *columns, const char *packed,
                 const char *outer, const char *source)
{
    char *list = NULL;
    size_t length;
    FILE *out = weir_need(open_memstream(&list, &length));

    for (const struct column *c = columns; c->name[0]; c++)
        fprintf(out, ", nullif(fields[%d], '')::%s AS %s", (int)(c - columns) + 1,
                table_type_name(c->type), c->name);
    weir_need(fclose(out) == 0 ? list : NULL);
    /* UNNEST passes on each run's lines by themselves. The filter gathers them into full vectors.
     */
    db_run(db,
           "CREATE OR REPLACE VIEW %s AS SELECT * EXCLUDE (line, fields) %s FROM ("
           "SELECT *, string_split(line, chr(9)) AS fields FROM ("
           "SELECT %s, unnest(string_split(%s, chr(10))) AS line FROM (%s) WHERE %s <> '') "
           "WHERE line <> '')",
           view, list, outer, packed, source, packed);
    free(list);
}
