#include "cmd/run/settings.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/text.h"
#include "run/job.h"
#include "settings/profile.h"

static void print_option_help(const struct weir_option *option, const char *name)
{
    printf("  %s=", name);
    if (option->type == WEIR_OPT_CHOICE)
        for (size_t i = 0; option->choices[i]; i++)
            printf("%s%s", i ? "|" : "", option->choices[i]);
    else
        fputs(option->type == WEIR_OPT_NUMBER     ? "N"
              : option->type == WEIR_OPT_DURATION ? "TIME"
                                                  : "TEXT",
              stdout);
    if (option->fallback)
        printf(" (default %s)", option->fallback);
    printf("\n      %s\n", option->help);
}

void run_settings_print_help(void)
{
    char variable[JOB_VARIABLE_BYTES];

    puts("\nEnvironment variables, which are also hints in lower case. The first choice is\n"
         "the default, and numbers take units (4M):");
    for (const struct weir_option *option = settings_options; option->name; option++)
        if (job_variable_of(option, variable))
            print_option_help(option, variable);

    puts("\nHints, from MPI_Info or the file that ROMIO_HINTS names:");
    for (const struct weir_option *option = settings_options; option->name; option++)
        if (!job_variable_of(option, variable))
            print_option_help(option, option->name);
}

void run_settings_print_text(const struct settings *settings)
{
    const char *profile = getenv(PROFILE_VARIABLE);
    char value[WEIR_OPTION_TEXT_BYTES];

    for (const struct weir_option *option = settings_options; option->name; option++) {
        weir_option_format(option, settings, value);
        weir_text_defuse(value);
        if (*value)
            printf("%-22s %s\n", option->name, value);
        else
            printf("# %-20s unset\n", option->name);
    }
    snprintf(value, sizeof(value), "%s", profile ? profile : "");
    weir_text_defuse(value);
    if (*value)
        printf("# For each file, the profile %s fills in what is not set; --stats shows how.\n",
               value);
}

void run_settings_print_json(const struct settings *settings)
{
    char value[WEIR_OPTION_TEXT_BYTES];

    for (const struct weir_option *option = settings_options; option->name; option++) {
        weir_option_format(option, settings, value);
        printf("%c\"%s\":", option == settings_options ? '{' : ',', option->name);
        if (*value && option->type != WEIR_OPT_NUMBER)
            weir_text_put_json(stdout, value);
        else
            fputs(*value ? value : "null", stdout);
    }
    puts("}");
}
