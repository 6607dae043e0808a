#include "tune/policy/situation.h"

#include <stdarg.h>
#include <stdio.h>

void decide(struct decision *decision, const char *action, const struct setting *setting,
            const char *reason, ...)
{
    va_list values;

    decision->action = action;
    decision->setting = *setting;
    va_start(values, reason);
    vsnprintf(decision->reason, sizeof(decision->reason), reason, values);
    va_end(values);
}
