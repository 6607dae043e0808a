#include "run/job.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/launcher.h"
#include "common/text.h"
#include "settings/settings.h"

#define PREFIX "WEIR_"

bool job_is_first_rank(void)
{
    const char *variable = weir_launcher_rank_variable();
    const char *rank = variable ? getenv(variable) : NULL;

    return !rank || strcmp(rank, "0") == 0;
}

bool job_requires_weir(void)
{
    struct settings settings = { 0 };

    settings_apply_environment(&settings, NULL);
    return settings.required;
}

static bool has_prefix(const char *variable)
{
    return strncmp(variable, PREFIX, strlen(PREFIX)) == 0;
}

bool job_variable_of(const struct weir_option *option, char variable[JOB_VARIABLE_BYTES])
{
    snprintf(variable, JOB_VARIABLE_BYTES, "%s", option->name);
    for (char *c = variable; *c; c++)
        *c = (char)toupper(*c);
    return has_prefix(variable);
}

static bool is_slip_for(const char *typed, const char *variable)
{
    /* Two edits would turn any short name into WEIR_FS. */
    size_t most_edits = strlen(variable) - strlen(PREFIX) > 3 ? 2 : 1;

    return strcmp(typed, variable) != 0 && weir_text_distance(typed, variable) <= most_edits;
}

void job_warn_of_misspelt_variables(void)
{
    char name[JOB_VARIABLE_BYTES], nearest[JOB_VARIABLE_BYTES];

    for (char **entry = environ; *entry; entry++) {
        snprintf(name, sizeof(name), "%.*s", (int)strcspn(*entry, "="), *entry);
        if (has_prefix(name) &&
            job_variable_of(weir_options_nearest(settings_options, name), nearest) &&
            is_slip_for(name, nearest))
            job_warn("%s is not a setting and has no effect; the nearest is %s", name, nearest);
    }
}
