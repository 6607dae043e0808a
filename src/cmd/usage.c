#include "cmd/usage.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/fail.h"
#include "common/text.h"

/* An abbreviation that is ambiguous is still nearest to what it abbreviates. */
static size_t distance_to(const struct argp_option *option, const char *name)
{
    return strncmp(option->name, name, strlen(name)) == 0 ? 0
                                                          : weir_text_distance(name, option->name);
}

int usage_refuse_option(const struct argp_option *options, const char *word, struct weir_error *err)
{
    const struct argp_option *nearest = options;
    const char *start = word + strspn(word, "-");
    char name[64];

    snprintf(name, sizeof(name), "%.*s", (int)strcspn(start, "="), start);
    for (const struct argp_option *option = options + 1; option->name || option->doc; option++)
        if (option->name && distance_to(option, name) < distance_to(nearest, name))
            nearest = option;

    if (start - word != 2 || strcmp(name, nearest->name) != 0)
        return weir_fail(err, -EINVAL, "unknown option '%.60s'; the nearest is --%s", word,
                         nearest->name);
    if (nearest->arg)
        return weir_fail(err, -EINVAL, "--%s needs a value: %s", name, nearest->arg);
    return weir_fail(err, -EINVAL, "--%s takes no value", name);
}
