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
