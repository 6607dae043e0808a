#include "common/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fail.h"

void *weir_need(void *memory)
{
    if (!memory) {
        weir_warn("out of memory; raise the limit (see ulimit -a, or the job's), or give it less "
                  "at once");
        _exit(EXIT_FAILURE);
    }
    return memory;
}

char *weir_copy(const char *text)
{
    return weir_need(strdup(text));
}

char *weir_print(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return weir_need(length < 0 ? NULL : text);
}
