#include "mem/base/list.h"

void *list_grown(void *at, int64_t *count, int64_t *capacity, bool *failed, const void *items,
                 int64_t item_count, size_t item_bytes)
{
    int64_t needed = *count + item_count;

    if (item_count == 0)
        return at;
    if (needed > *capacity) {
        void *larger = reallocarray(at, needed + needed / 2, item_bytes);

        if (!larger) {
            *failed = true;
            return at;
        }
        at = larger;
        *capacity = needed + needed / 2;
    }
    memcpy((char *)at + *count * item_bytes, items, item_count * item_bytes);
    *count = needed;
    return at;
}
