#include "common/load.h"

#include <errno.h>
#include <stdio.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/units.h"

int weir_load_text(const char *path, int64_t most_bytes, char **text, struct weir_error *err)
{
    FILE *in = fopen(path, "re");
    WEIR_ARRAY(char) loaded = { 0 };
    int c, previous = 0, rc = 0;

    if (!in)
        return weir_fail_errno(err, -errno, path, "read");
    for (; (c = getc_unlocked(in)) > 0 && loaded.count < most_bytes; previous = c) {
        if (c != '\n' || previous != '\r')
            *weir_push(&loaded) = (char)(c == '\r' ? '\n' : c);
        if (loaded.count == 3 && memcmp(loaded.at, "\xef\xbb\xbf", 3) == 0)
            loaded.count = 0;
    }
    if (ferror(in))
        rc = weir_fail_errno(err, -errno, path, "read");
    else if (c == 0)
        rc = weir_fail(err, -EINVAL, "%.200s: not UTF-8 text", path);
    else if (c != EOF)
        rc = weir_fail(err, -EFBIG, "%.200s: larger than the limit of %s", path,
                       weir_size_format(most_bytes).text);
    fclose(in);
    *weir_push(&loaded) = '\0';
    if (rc < 0)
        free(loaded.at);
    *text = rc < 0 ? NULL : loaded.at;
    return rc;
}
