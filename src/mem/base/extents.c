#include "mem/base/extents.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/fail.h"

void extents_add(extent_list *extents, uint32_t index)
{
    struct extent *last = extents->count ? &extents->at[extents->count - 1] : NULL;

    if (last && index <= last->first + last->count)
        last->count = index + 1 - last->first;
    else
        list_add(extents, { index, 1 });
}

int extents_fail_lost(const extent_list *lost, int64_t size, const char *path, const char *action,
                      struct weir_error *err)
{
    enum {
        SHOWN = 4
    };
    char ranges[SHOWN * 32 + 40] = "";
    int length = 0;

    for (int64_t i = 0; i < min64(lost->count, SHOWN); i++)
        length += sprintf(ranges + length, "%s%" PRId64 "-%" PRId64, i ? ", " : "",
                          fragment_start(lost->at[i].first),
                          min64(fragment_start(lost->at[i].first + lost->at[i].count), size) - 1);
    if (lost->count > SHOWN)
        sprintf(ranges + length, " and %" PRId64 " more ranges", lost->count - SHOWN);
    return weir_fail(err, -ENODATA,
                     "%.160s: cannot %s: bytes %s are missing: their node is not in this job, or "
                     "its folder is gone or corrupt (see 'weir mem stat')",
                     path, action, ranges);
}
