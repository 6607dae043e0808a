#include "common/units.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char PREFIXES[] = "KMGTPE";

int weir_size_parse(const char *text, int64_t *bytes)
{
    const char *prefix;
    int64_t unit = 1;
    char *rest;

    errno = 0;
    long long number = strtoll(text, &rest, 10);
    if (rest == text)
        return -EINVAL;
    if (errno)
        return -ERANGE;
    rest += strspn(rest, " ");
    if (*rest && (prefix = strchr(PREFIXES, toupper((unsigned char)*rest)))) {
        unit = INT64_C(1) << (10 * (prefix - PREFIXES + 1));
        rest += strcasecmp(rest + 1, "iB") == 0 ? 2 : 1;
    }
    if (*rest && strcasecmp(rest, "B") != 0)
        return -EINVAL;
    return __builtin_mul_overflow(number, unit, bytes) ? -ERANGE : 0;
}

struct weir_size_text weir_size_format(int64_t bytes)
{
    struct weir_size_text out;
    double scaled = (double)bytes / 1024;
    int prefix = 0;

    for (; scaled >= 1024; prefix++)
        scaled /= 1024;
    if (bytes < 1024)
        snprintf(out.text, sizeof(out.text), "%d B", (int)bytes);
    else
        snprintf(out.text, sizeof(out.text), "%.*f %ciB", scaled != (int)scaled, scaled,
                 PREFIXES[prefix]);
    return out;
}

static const struct time_unit {
    const char *name;
    int64_t ns;
} TIME_UNITS[] = {
    { "d", 86400 * SECOND_NS },
    { "h", 3600 * SECOND_NS },
    { "m", 60 * SECOND_NS },
    { "s", SECOND_NS },
    { "ms", MILLISECOND_NS },
    { "us", 1000 },
    { "ns", 1 },
    { "min", 60 * SECOND_NS },
    { 0 },
};

int weir_duration_parse(const char *text, int64_t *ns)
{
    char *rest;
    double number = strtod(text, &rest);

    for (const struct time_unit *unit = TIME_UNITS; unit->name && rest != text; unit++) {
        double scaled = number * (double)unit->ns;

        if (strcmp(rest + strspn(rest, " "), unit->name) != 0)
            continue;
        if (!(scaled >= 0 && scaled < 9e18))
            return -ERANGE;
        *ns = (int64_t)(scaled + 0.5); /* NOLINT(bugprone-incorrect-roundings): not negative */
        return 0;
    }
    return -EINVAL;
}

struct weir_size_text weir_duration_format(int64_t ns)
{
    const struct time_unit *unit = TIME_UNITS;
    struct weir_size_text out;

    while (ns % unit->ns != 0 || (ns == 0 && unit->ns > SECOND_NS))
        unit++;
    snprintf(out.text, sizeof(out.text), "%.10g%s", (double)ns / (double)unit->ns, unit->name);
    return out;
}
