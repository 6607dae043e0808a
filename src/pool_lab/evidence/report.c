#include "pool_lab/evidence/report.h"

#include <math.h>

#include "document/document.h"

struct sheet *evidence_add(struct evidence *evidence, struct sheet sheet)
{
    struct sheet *added = weir_new(struct sheet, 1);

    *added = sheet;
    *weir_push(&evidence->sheets) = added;
    return added;
}

void evidence_release(struct evidence *evidence)
{
    WEIR_EACH (sheet, &evidence->sheets) {
        WEIR_EACH (entry, &(*sheet)->entries)
            free(entry->text);
        free((*sheet)->entries.at);
        free(*sheet);
    }
    free(evidence->sheets.at);
    free(evidence->caption);
}

static void put_entry(struct sheet *sheet, struct entry entry)
{
    bool begins_row =
        sheet->entries.count && strcmp(entry.heading, sheet->entries.at->heading) == 0;

    sheet->columns = begins_row ? 1 : sheet->columns + 1;
    *weir_push(&sheet->entries) = entry;
}

void sheet_put_text(struct sheet *sheet, const char *heading, const char *text)
{
    put_entry(sheet, (struct entry){ heading, UNIT_TEXT, .text = weir_copy(text) });
}

/* Ratios keep their decimals, so that a column of them lines up. */
static struct chart_text number(enum chart_unit unit, double value)
{
    struct chart_text shown = chart_format(unit, value);

    if ((unit == UNIT_FACTOR || unit == UNIT_NUMBER) && isfinite(value))
        snprintf(shown.text, sizeof(shown.text), "%.2f", value);
    return shown;
}

void sheet_put(struct sheet *sheet, const char *heading, enum chart_unit unit,
               const struct series *series)
{
    struct summary s = series_summary(series);
    struct chart_text least = number(unit, s.least), most = number(unit, s.most);
    char range[104] = "", seeds[32] = "";

    if (strcmp(least.text, most.text) != 0)
        snprintf(range, sizeof(range), " (%.*s–%s)", (int)strcspn(least.text, "%"), least.text,
                 most.text);
    if (s.count > 0 && s.count < series->count)
        snprintf(seeds, sizeof(seeds), " in %d of %d", s.count, series->count);
    put_entry(sheet,
              (struct entry){ heading, unit,
                              weir_print("%s%s%s", number(unit, s.median).text, range, seeds),
                              .summary = s });
}

void sheet_judge(struct sheet *sheet, double least, double most)
{
    struct entry *last = &sheet->entries.at[sheet->entries.count - 1];
    char *figure = last->text;

    if (last->summary.count == 0)
        return;
    last->verdict =
        last->summary.median >= least && last->summary.median <= most ? "met" : "missed";
    last->text = weir_print("%s, %s", figure, last->verdict);
    free(figure);
}

static void print_sheet(const struct sheet *sheet, FILE *out)
{
    fprintf(out, "\n### %s\n\nSimulated. %s\n\n", sheet->title, sheet->note);
    for (int i = 0; i < sheet->columns; i++)
        fprintf(out, "| %s ", sheet->entries.at[i].heading);
    fputs("|\n", out);
    for (int i = 0; i < sheet->columns; i++)
        fputs("|---", out);
    for (int64_t i = 0; i < sheet->entries.count; i++)
        fprintf(out, "%s| %s ", i % sheet->columns ? "" : "|\n", sheet->entries.at[i].text);
    fputs("|\n", out);
}

void evidence_print_markdown(const struct evidence *evidence, FILE *out)
{
    fprintf(out, "Simulated. %s\n", evidence->caption);
    WEIR_EACH (sheet, &evidence->sheets)
        if ((*sheet)->columns > 0)
            print_sheet(*sheet, out);
}

static json_t *entry_to_json(const struct entry *entry)
{
    const struct summary *s = &entry->summary;

    if (entry->unit == UNIT_TEXT)
        return json_string(entry->text);
    if (s->count == 0)
        return json_null();
    return json_pack("{sf sf sf si ss*}", "median", s->median, "least", s->least, "most", s->most,
                     "seeds", s->count, "verdict", entry->verdict);
}

static json_t *sheet_to_json(const struct sheet *sheet)
{
    json_t *rows = json_array(), *row = NULL;

    WEIR_EACH (entry, &sheet->entries) {
        if ((entry - sheet->entries.at) % sheet->columns == 0)
            json_array_append_new(rows, row = json_object());
        json_object_set_new(row, entry->heading, entry_to_json(entry));
    }
    return json_pack("{ss so}", "note", sheet->note, "rows", rows);
}

void evidence_print_json(const struct evidence *evidence, FILE *out)
{
    json_t *tables = json_object();

    WEIR_EACH (sheet, &evidence->sheets)
        if ((*sheet)->columns > 0)
            json_object_set_new(tables, (*sheet)->title, sheet_to_json(*sheet));
    document_print(out, json_pack("{sb ss so}", "simulated", true, "caption", evidence->caption,
                                  "tables", tables));
}
