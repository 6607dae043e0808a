#include "settings/cray.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"

/* Cuts off the text up to the next `separator`. *rest is NULL after the last. */
static char *cut(char **rest, char separator)
{
    char *start = *rest, *at = start;

    for (; *at && *at != separator; at++)
        if (at[0] == '=' && at[1] == '#' && strchr(at + 2, '#'))
            at = strchr(at + 2, '#');
    *rest = *at ? at + 1 : NULL;
    *at = '\0';
    return start;
}

static char *trim(char *text, const char *unwanted)
{
    text += strspn(text, unwanted);
    for (size_t length = strlen(text); length > 0 && strchr(unwanted, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

#define BLANKS " \t\r\n"

static int apply_list(char *list, struct settings *settings, struct weir_error *err)
{
    struct weir_error cause;
    int rc = 0;

    while (list) {
        char *value = cut(&list, ':');
        const char *key = trim(strsep(&value, "="), BLANKS);

        if (settings_set(settings, key, value ? trim(value, BLANKS "#") : "", &cause) < 0 &&
            rc == 0)
            rc = weir_fail(err, -EINVAL, CRAY_HINTS_VARIABLE ": %s", cause.text);
    }
    return rc;
}

int cray_hints_apply(const char *hints, const char *file_name, struct settings *settings,
                     struct weir_error *err)
{
    char *copy = strdup(hints), *list = NULL;
    bool matched = false;

    if (!copy)
        return weir_fail(err, -ENOMEM, CRAY_HINTS_VARIABLE ": out of memory");
    for (char *rest = copy; rest && !matched;) {
        list = cut(&rest, ',');
        matched = fnmatch(trim(cut(&list, ':'), BLANKS), file_name, 0) == 0;
    }
    int rc = matched ? apply_list(list, settings, err) : 0;

    free(copy);
    return rc;
}
