#include "common/units.h"
#include "darshan/records.h"

static const char TOO_LONG[] = "a name is longer than 64 KiB";

static bool take_counted(const struct darshan_log *log, struct darshan_name *name)
{
    const unsigned char *stored = region_take(log->region, 4);
    uint32_t length = stored ? load32(stored, log->big_endian) : 0;

    if (length > DARSHAN_LONGEST_NAME)
        return region_fail(log->region, TOO_LONG);
    name->length = (int)length;
    return (name->text = (const char *)region_take(log->region, length)) != NULL;
}

static bool take_terminated(const struct darshan_log *log, struct darshan_name *name)
{
    struct darshan_bytes ready = region_look(log->region, 1);
    const unsigned char *end;

    while (!(end = memchr(ready.start, '\0', min64(ready.size, DARSHAN_LONGEST_NAME + 1)))) {
        int64_t searched = ready.size;

        if (searched > DARSHAN_LONGEST_NAME)
            return region_fail(log->region, TOO_LONG);
        if ((ready = region_look(log->region, 2 * searched + 1)).size == searched)
            return region_fail(log->region, "it ends in the middle of a name");
    }
    name->length = (int)(end - ready.start);
    return (name->text = (const char *)region_take(log->region, name->length + 1)) != NULL;
}

bool darshan_names_next(const struct darshan_log *log, struct darshan_name *name)
{
    const unsigned char *id = region_continues(log->region) ? region_take(log->region, 8) : NULL;

    if (!id)
        return false;
    name->id = load64(id, log->big_endian);
    return memcmp(log->job.version, "3.00", 4) == 0 ? take_counted(log, name)
                                                    : take_terminated(log, name);
}
