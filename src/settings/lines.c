#include "settings/lines.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "common/units.h"

#define BLANKS " \t\r"

static int fail_to(const char *verb, const char *path, const char *kind, struct weir_error *err)
{
    int code = -errno;
    char action[80];

    snprintf(action, sizeof(action), "%s it as %s", verb, kind);
    return weir_fail_errno(err, code, path, action);
}

static int read_stream(FILE *stream, const char *path, const char *kind, int64_t most_bytes,
                       char *text, struct weir_error *err)
{
    int64_t length = (int64_t)fread(text, 1, most_bytes + 1, stream);

    if (ferror(stream))
        return fail_to("read", path, kind, err);
    if (length > most_bytes || memchr(text, '\0', length))
        return weir_fail(err, -EINVAL, "%.240s: %s is UTF-8 text of at most %s", path, kind,
                         weir_size_format(most_bytes).text);
    text[length] = '\0';
    return 0;
}

int lines_read(const char *path, const char *kind, int64_t most_bytes, char **text,
               struct weir_error *err)
{
    FILE *stream = fopen(path, "re");

    *text = NULL;
    if (!stream)
        return fail_to("open", path, kind, err);
    int rc = (*text = malloc(most_bytes + 1))
                 ? read_stream(stream, path, kind, most_bytes, *text, err)
                 : weir_fail(err, -ENOMEM, "%.240s: out of memory", path);

    fclose(stream);
    if (rc < 0) {
        free(*text);
        *text = NULL;
    }
    return rc;
}

struct lines lines_start(char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";

    return (struct lines){ text + (strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0),
                           strchr(text, '\n') ? "\n" : "\r", 0 };
}

char *lines_next(struct lines *lines)
{
    char *line = strsep(&lines->rest, lines->ending);

    if (!line)
        return NULL;
    lines->number++;
    for (size_t end = strlen(line); end > 0 && strchr(BLANKS, line[end - 1]); end--)
        line[end - 1] = '\0';
    return line + strspn(line, BLANKS);
}
