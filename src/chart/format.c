#include "chart/format.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/units.h"

static struct chart_text rounded(double value, const char *suffix)
{
    struct chart_text out;

    snprintf(out.text, sizeof(out.text),
             fabs(value) >= 100 && fabs(value) < 1e15 ? "%.0f%s" : "%.3g%s",
             fabs(value) < 1e-9 ? 0 : value, suffix);
    return out;
}

static struct chart_text grouped(double value)
{
    struct chart_text digits = rounded(round(value), ""), out;
    char *end = out.text;

    for (size_t i = 0, length = strlen(digits.text); i <= length; i++) {
        if (i > 0 && i < length && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits.text[i];
    }
    return out;
}

struct chart_text chart_format(enum chart_unit unit, double value)
{
    struct chart_text out = { "-" };
    struct tm parts;

    if (!isfinite(value))
        return out;
    switch (unit) {
    case UNIT_COUNT:
        return value >= 0 && value < 1e15 ? grouped(value) : rounded(value, "");
    case UNIT_CORE_HOURS:
        return value >= 100 && value < 1e15 ? grouped(value) : rounded(value, "");
    case UNIT_BYTES:
    case UNIT_RATE:
        snprintf(out.text, sizeof(out.text), "%s%s",
                 weir_size_format((int64_t)fmin(value, 9e18)).text, unit == UNIT_RATE ? "/s" : "");
        return out;
    case UNIT_SECONDS:
        return value >= 2 * 86400 ? rounded(value / 86400, " days")
               : value >= 7200    ? rounded(value / 3600, " h")
               : value >= 120     ? rounded(value / 60, " min")
               : value >= 0.1     ? rounded(value, " s")
                                  : rounded(value * 1000, " ms");
    case UNIT_TIME:
        if (localtime_r(&(time_t){ (time_t)value }, &parts))
            strftime(out.text, sizeof(out.text), "%Y-%m-%d %H:%M", &parts);
        return out;
    default:
        return rounded(value, unit == UNIT_PERCENT ? "%" : unit == UNIT_FACTOR ? "x" : "");
    }
}
