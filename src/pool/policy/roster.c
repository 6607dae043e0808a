#include "pool/policy/roster.h"

#include "common/memory.h"

void *roster_align(struct roster *roster, const struct observation *rows, int count,
                   size_t record_bytes)
{
    bool same = roster->records && count == roster->count;

    for (int i = 0; i < count && same; i++)
        same = rows[i].id == roster->ids[i];
    if (same)
        return roster->records;

    char *records = weir_new(char, count *record_bytes), *old = roster->records;

    for (int i = 0; i < count; i++) {
        for (int was = 0; old && was < roster->count; was++) {
            if (roster->ids[was] == rows[i].id)
                memcpy(records + i * record_bytes, old + was * record_bytes, record_bytes);
        }
    }
    for (int i = 0; i < count; i++)
        roster->ids[i] = rows[i].id;
    free(old);
    roster->count = count;
    return roster->records = records;
}
