#include "chart/page.h"

#include <errno.h>
#include <math.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/replace.h"
#include "common/text.h"

#define DOCTYPE "<!doctype html>"

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n.global " #name "\n" #name ":\n.incbin \"" ASSETS file          \
            "\"\n.byte 0\n.popsection")

EMBED(page_chart_style, "chart.css");
EMBED(page_style, "page.css");
EMBED(page_script, "page.js");
EMBED(page_live_script, "live.js");
extern const char page_style[], page_script[], page_live_script[];

int page_check_path(const char *path, struct weir_error *err)
{
    int rc = weir_replace_try(path, err);
    FILE *old = rc == 0 ? fopen(path, "re") : NULL;
    char start[sizeof(DOCTYPE)] = "";

    if (old && fgets(start, sizeof(start), old) && strcasecmp(start, DOCTYPE) != 0)
        rc = weir_fail(err, -EEXIST, "%.200s exists and is no page; name another file with -o",
                       path);
    if (old)
        fclose(old);
    return rc;
}

void page_begin(FILE *out, const char *title, const char *zone)
{
    fputs(DOCTYPE "\n<html lang='en'><meta charset='utf-8'>"
                  "<meta name='viewport' content='width=device-width'>"
                  "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; "
                  "style-src 'unsafe-inline'; script-src 'unsafe-inline'\"><title>",
          out);
    page_put_text(out, title);
    fprintf(out, "</title><style>%s%s</style>\n<header><h1>", page_chart_style, page_style);
    page_put_text(out, title);
    fprintf(out, "</h1><label%s>Times in <select id='zone'><option>", zone ? "" : " hidden");
    page_put_text(out, zone);
    fputs("</select></label><button id='theme'>Light / dark</button></header><main>\n", out);
}

void page_end(FILE *out)
{
    fprintf(out, "</main><script>%s</script></html>\n", page_script);
}

void page_put_live_script(FILE *out)
{
    fprintf(out, "<script>%s</script>", page_live_script);
}

void page_put_cell(FILE *out, enum chart_unit unit, double value)
{
    fprintf(out, "<td data-value='%.11g'>", value);
    page_put_value(out, unit, value);
}

void page_put_text(FILE *out, const char *text)
{
    char *safe = weir_copy(text ? text : "");

    /* A text that was cut may end within a character, which XML does not forgive. */
    weir_text_defuse(safe);
    for (text = safe; *text; text++)
        if (strchr("<>&'\"", *text))
            fprintf(out, "&#%d;", *text);
        else
            putc(*text, out);
    free(safe);
}

void page_put_value(FILE *out, enum chart_unit unit, double value)
{
    if (unit == UNIT_TIME && isfinite(value))
        fprintf(out, "<time data-seconds='%.0f'>%s</time>", value, chart_format(unit, value).text);
    else
        fputs(chart_format(unit, value).text, out);
}
