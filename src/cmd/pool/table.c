#include "cmd/pool/table.h"

#include <pwd.h>

#include "common/memory.h"
#include "common/text.h"
#include "common/units.h"
#include "pool/serve/report.h"

static char *format_user(uid_t uid)
{
    const struct passwd *user = getpwuid(uid);

    return user ? weir_copy(user->pw_name) : weir_print("%u", (unsigned)uid);
}

static int item(const json_t *list, size_t index)
{
    return (int)json_integer_value(json_array_get(list, index));
}

static char *format_channels(const json_t *list)
{
    char *text = NULL;
    size_t length, count = json_array_size(list);
    FILE *out = weir_need(open_memstream(&text, &length));

    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && item(list, last + 1) == item(list, last) + 1)
            last++;
        fprintf(out, "%s%d", first ? "," : "", item(list, first));
        if (last > first)
            fprintf(out, "-%d", item(list, last));
    }
    fputs(count ? "" : "-", out);
    fclose(out);
    return weir_need(text);
}

static char *format_cell(enum cell_kind kind, const json_t *value)
{
    double number = json_number_value(value);

    if (!value || json_is_null(value))
        return weir_copy("-");
    switch (kind) {
    case CELL_TEXT:
        return weir_copy(json_is_string(value) ? json_string_value(value) : "?");
    case CELL_FLAG:
        return weir_copy(json_is_true(value) ? "yes" : "no");
    case CELL_USER:
        return format_user((uid_t)number);
    case CELL_CHANNELS:
        return format_channels(value);
    case CELL_COUNT:
        return weir_print("%.0f", number);
    case CELL_REAL:
        return weir_print("%.3g", number);
    case CELL_SHARE:
        return weir_print("%.1f%%", 100 * number);
    case CELL_SIZE:
    case CELL_RATE:
        return weir_print("%s%s", weir_size_format((int64_t)number).text,
                          kind == CELL_RATE ? "/s" : "");
    case CELL_MICROSECONDS:
        break;
    }
    return number < 1000 ? weir_print("%.0f us", number) : weir_print("%.1f ms", number / 1000);
}

static void print_line(const struct column *columns, char *const *cells, const int *widths)
{
    for (int i = 0; columns[i].heading; i++) {
        int padding = widths[i] - weir_text_width(cells[i]);
        int before = columns[i].kind >= CELL_COUNT ? padding : 0;

        printf("%*s%s%*s", before, "", cells[i], columns[i + 1].heading ? padding - before + 2 : 0,
               "");
    }
    putchar('\n');
}

void table_print(const struct column *columns, const json_t *rows)
{
    WEIR_ARRAY(char *) cells = { 0 };
    int count = 0;

    for (; columns[count].heading; count++)
        *weir_push(&cells) = weir_copy(columns[count].heading);
    for (size_t row = 0; row < json_array_size(rows); row++)
        for (const struct column *c = columns; c->heading; c++)
            *weir_push(&cells) =
                format_cell(c->kind, report_field(json_array_get(rows, row), c->field));
    int *widths = weir_new(int, count);

    for (int i = 0; i < cells.count; i++) {
        weir_text_defuse(cells.at[i]);
        widths[i % count] = (int)max64(widths[i % count], weir_text_width(cells.at[i]));
    }
    for (int i = 0; i < cells.count; i += count)
        print_line(columns, cells.at + i, widths);
    WEIR_EACH (cell, &cells)
        free(*cell);
    free(cells.at);
    free(widths);
}
