#include "program.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096
};

const char *const program_no_yes[] = { "no", "yes", NULL };

void program_stop(enum program_status status, const char *format, ...)
{
    char sentence[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(sentence, sizeof(sentence), format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, sentence);
    exit((int)status);
}

void *program_allocate(int64_t size_bytes)
{
    size_t whole_pages_bytes = (size_t)round_up(max64(size_bytes, 1), PAGE_BYTES);
    void *memory = aligned_alloc(PAGE_BYTES, whole_pages_bytes);

    if (!memory)
        program_stop(PROGRAM_FAILED, "no memory for %s", weir_size_format(size_bytes).text);
    return memset(memory, 0, whole_pages_bytes);
}

static void apply_argument(char *argument, const struct weir_option *options, void *settings)
{
    const char *key = strsep(&argument, "=");
    const struct weir_option *option = weir_options_find(options, key);
    struct weir_error err;

    if (!option)
        program_stop(PROGRAM_MISUSED, "%s: no such option; the nearest is %s", key,
                     weir_options_nearest(options, key)->name);
    if (weir_option_parse(option, argument, settings, &err) < 0)
        program_stop(PROGRAM_MISUSED, "%s", err.text);
}

int program_parse(int argc, char **argv, const struct weir_option *options, void *settings)
{
    weir_options_reset(options, settings);
    for (int i = 1; i < argc; i++) {
        if (!strchr(argv[i], '='))
            return i;
        apply_argument(argv[i], options, settings);
    }
    for (const struct weir_option *option = options; option->name; option++)
        fprintf(stderr, "  %-12s %s\n", option->name, option->help);
    program_stop(PROGRAM_MISUSED, "give any of these as KEY=VALUE, then the steps to time");
}

int program_find_step(const char *step, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(step, names[i]) == 0)
            return i;
    for (int i = 0; names[i]; i++)
        fprintf(stderr, "  %s\n", names[i]);
    program_stop(PROGRAM_MISUSED, "%s is not one of these steps", step);
}

void program_report(const char *step, int64_t elapsed_ns, int64_t extra_memory_bytes)
{
    printf("timed %s %.9f %" PRId64 "\n", step, (double)elapsed_ns / 1e9, extra_memory_bytes);
}

void program_pause(void)
{
    char line[16];

    puts("paused");
    fflush(stdout);
    if (!fgets(line, sizeof(line), stdin))
        clearerr(stdin);
}
