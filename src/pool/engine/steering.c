#include "pool/engine/steering.h"

#include <string.h>

const char *const cause_names[CAUSES] = { "tenant", "collection", "homecoming", "levelling",
                                          "metadata" };

struct tally tally_since(const struct tally *now, const struct tally *before)
{
    enum {
        COUNTS = sizeof(struct tally) / sizeof(int64_t)
    };
    int64_t counts[COUNTS], earlier[COUNTS];
    struct tally since;

    memcpy(counts, now, sizeof(counts));
    memcpy(earlier, before, sizeof(earlier));
    for (int i = 0; i < COUNTS; i++)
        counts[i] -= earlier[i];
    memcpy(&since, counts, sizeof(since));
    return since;
}
