#include "logs/query.h"

#include <ctype.h>
#include <stdio.h>

#include "common/memory.h"
#include "common/text.h"
#include "common/units.h"

enum {
    /* A table's columns are as wide as its first rows need. */
    MEASURED_ROWS = 1000
};

struct printer {
    enum output_format format;
    int width;
    char **names;
    enum column_type *types;
    int *lengths;
    WEIR_ARRAY(char *) held;
};

/* A spreadsheet would run a text that starts like a formula. */
static void put_csv_cell(const char *text, bool is_text)
{
    bool formula = is_text && *text && strchr("=+-@\t\r", *text);
    bool quoted = formula || text[strcspn(text, "\",\r\n")];

    fputs(formula ? "\"'" : quoted ? "\"" : "", stdout);
    for (; *text; putchar(*text++))
        if (*text == '"')
            putchar('"');
    fputs(quoted ? "\"" : "", stdout);
}

static void put_json_cell(const char *text, enum column_type type)
{
    if (text && (type == COLUMN_TEXT || type == COLUMN_TIME))
        weir_text_put_json(stdout, text);
    else
        fputs(text && (type == COLUMN_FLAG || isdigit(text[*text == '-'])) ? text : "null", stdout);
}

static void put_cell(struct printer *p, int column, const char *text, bool heading)
{
    bool last = column == p->width - 1;

    if (p->format == OUTPUT_JSON) {
        putchar(column == 0 ? '{' : ',');
        weir_text_put_json(stdout, p->names[column]);
        putchar(':');
        put_json_cell(text, p->types[column]);
        fputs(last ? "}" : "", stdout);
    } else if (p->format == OUTPUT_CSV) {
        put_csv_cell(text ? text : "", heading || p->types[column] == COLUMN_TEXT);
        putchar(last ? '\n' : ',');
    } else {
        char *copy = *weir_push(&p->held) = weir_copy(text ? text : "-");

        weir_text_defuse(copy);
        p->lengths[column] = (int)max64(p->lengths[column], (int64_t)strlen(copy));
    }
}

static void put_held(struct printer *p)
{
    for (int64_t i = 0; i < p->held.count; i++) {
        int column = (int)(i % p->width);
        bool last = column == p->width - 1, right = p->types[column] <= COLUMN_REAL;

        printf("%*s%s",
               right  ? p->lengths[column]
               : last ? 0
                      : -p->lengths[column],
               p->held.at[i], last ? "\n" : "  ");
        free(p->held.at[i]);
    }
    p->held.count = 0;
}

static void put_rows(struct printer *p, struct rows *rows)
{
    for (int i = 0; i < p->width && p->format != OUTPUT_JSON; i++)
        put_cell(p, i, p->names[i], true);
    fputs(p->format == OUTPUT_JSON ? "[" : "", stdout);
    for (int64_t count = 0; rows_next(rows); count++) {
        fputs(p->format == OUTPUT_JSON && count > 0 ? ",\n" : "", stdout);
        for (int i = 0; i < p->width; i++)
            put_cell(p, i, rows_text(rows, i), false);
        if (count >= MEASURED_ROWS)
            put_held(p);
    }
    put_held(p);
    fputs(p->format == OUTPUT_JSON ? "]" : "", stdout);
}

void query_print(struct db *db, const char *sql, enum output_format format)
{
    int length = (int)strlen(sql);

    while (length > 0 && strchr("; \t\r\n", sql[length - 1]))
        length--;
    db_parse(db, length > 0 ? sql : "");
    db_run(db, "CREATE OR REPLACE TABLE query_result AS FROM (%.*s\n)", length, sql);
    /* The first scan tells the types; the second has DuckDB spell out every value. */
    struct rows *rows = db_query(db, "FROM query_result LIMIT 0");
    struct printer p = { .format = format, .width = rows_width(rows) };

    p.names = weir_new(char *, p.width);
    p.types = weir_new(enum column_type, p.width);
    p.lengths = weir_new(int, p.width);
    for (int i = 0; i < p.width; i++) {
        p.names[i] = weir_copy(rows_name(rows, i));
        p.types[i] = rows_type(rows, i);
    }
    rows_close(rows);
    if (p.width > 0)
        put_rows(&p, db_query(db, "SELECT COLUMNS(*)::VARCHAR FROM query_result"));
    for (int i = 0; i < p.width; i++)
        free(p.names[i]);
    free(p.names);
    free(p.types);
    free(p.lengths);
    free(p.held.at);
}
