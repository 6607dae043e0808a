#include "common/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

void weir_error_format(struct weir_error *err, const char *format, ...)
{
    va_list args;

    if (!err)
        return;
    va_start(args, format);
    vsnprintf(err->text, sizeof(err->text), format, args);
    va_end(args);
}

int weir_fail_errno(struct weir_error *err, int code, const char *path, const char *action)
{
    /* The end of a long path says most, and the cause must still fit. */
    enum {
        PATH_SHOWN = 240
    };
    size_t length = strlen(path);
    size_t cut = length > PATH_SHOWN ? length - PATH_SHOWN : 0;

    return weir_fail(err, code, "%s%s: cannot %s: %s", cut ? "..." : "", path + cut, action,
                     strerror(-code));
}

void weir_warn(const char *format, ...)
{
    char line[2048];
    va_list args;

    va_start(args, format);
    vsnprintf(line, sizeof(line), format, args);
    va_end(args);
    weir_text_defuse(line);
    fprintf(stderr, "weir: %s\n", line);
}
