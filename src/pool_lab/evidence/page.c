/* The evidence as a page that needs no other file. */
#include "chart/page.h"

#include "pool_lab/evidence/report.h"

static int column_of(const struct sheet *sheet, const char *heading)
{
    int column = sheet->columns - 1;

    while (column > 0 && strcmp(sheet->entries.at[column].heading, heading) != 0)
        column--;
    return column;
}

/* Ratios lie close to 1, which a scale from 0 would hide. */
static struct chart_axis axis_of(const struct entry *entry)
{
    return (struct chart_axis){ entry->heading, entry->unit,
                                entry->unit == UNIT_FACTOR || entry->unit == UNIT_SECONDS };
}

/* Of the rows from `first` that begin as it does. Returns the row after them. */
static const struct entry *put_figure(FILE *out, const struct sheet *sheet,
                                      const struct entry *first)
{
    const struct entry *row = first, *end = sheet->entries.at + sheet->entries.count;
    int x = column_of(sheet, sheet->x), y = column_of(sheet, sheet->y);
    struct chart chart = { CHART_DOTS, axis_of(&first[x]), .y = axis_of(&first[y]) };

    for (; row < end && strcmp(row->text, first->text) == 0; row += sheet->columns)
        if (row[x].summary.count > 0 && row[y].summary.count > 0)
            *weir_push(&chart.marks) = (struct chart_mark){ .x = row[x].summary.median,
                                                            .y = row[y].summary.median,
                                                            .label = row[1].text };
    if (chart.marks.count > 0) {
        fputs("<figure><figcaption>", out);
        page_put_text(out, first->text);
        fputs("<span>Simulated; medians.</span></figcaption>", out);
        chart_put_svg(out, first->text, &chart, 1, false, false);
        fputs("</figure>", out);
    }
    chart_release(&chart);
    return row;
}

static void put_sheet(FILE *out, const struct sheet *sheet)
{
    const struct entry *entries = sheet->entries.at;

    fprintf(out, "<section><h2>%s</h2><div class='note'>Simulated. %s</div><div class='figures'>",
            sheet->title, sheet->note);
    for (const struct entry *row = entries; sheet->x && row < entries + sheet->entries.count;)
        row = put_figure(out, sheet, row);
    fputs("</div><div class='table'><table><thead><tr>", out);
    for (int i = 0; i < sheet->columns; i++)
        fprintf(out, entries[i].unit == UNIT_TEXT ? "<th>%s" : "<th class='number'>%s",
                entries[i].heading);
    fputs("<tbody>", out);
    for (int64_t i = 0; i < sheet->entries.count; i++) {
        fputs(i % sheet->columns ? "<td" : "\n<tr><td", out);
        if (entries[i].unit != UNIT_TEXT)
            fprintf(out, " data-value='%g'",
                    entries[i].summary.count ? entries[i].summary.median : -1);
        putc('>', out);
        page_put_text(out, entries[i].text);
    }
    fputs("</table></div></section>\n", out);
}

void evidence_print_page(const struct evidence *evidence, FILE *out)
{
    page_begin(out, "Should a pool learn when to lend?", NULL);
    fputs("<p class='banner'><b>Simulated.</b> ", out);
    page_put_text(out, evidence->caption);
    fputs("</p>\n", out);
    WEIR_EACH (sheet, &evidence->sheets)
        if ((*sheet)->columns > 0)
            put_sheet(out, *sheet);
    page_end(out);
}
