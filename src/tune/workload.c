#include "tune/workload.h"

#include <stdio.h>

#include "common/units.h"

#define SEQUENTIAL false
#define RANDOM true
#define BUFFERED false
#define DIRECT true
#define BOTH_WAYS(...)                                                                             \
    { WAY_READ, __VA_ARGS__ },                                                                     \
    {                                                                                              \
        WAY_WRITE, __VA_ARGS__                                                                     \
    }

/* clang-format off */
const struct workload bundled_workloads[BUNDLED_WORKLOADS] = {
    BOTH_WAYS(SEQUENTIAL, BUFFERED, 8 * KIB,   1,  true),
    BOTH_WAYS(SEQUENTIAL, BUFFERED, MIB,       1,  true),
    BOTH_WAYS(SEQUENTIAL, BUFFERED, MIB,       8,  false),
    BOTH_WAYS(SEQUENTIAL, DIRECT,   MIB,       16, false),
    BOTH_WAYS(SEQUENTIAL, DIRECT,   16 * MIB,  1,  true),
    BOTH_WAYS(RANDOM,     BUFFERED, 8 * KIB,   1,  true),
    BOTH_WAYS(RANDOM,     BUFFERED, 64 * KIB,  16, false),
    BOTH_WAYS(RANDOM,     BUFFERED, MIB,       8,  true),
    BOTH_WAYS(RANDOM,     BUFFERED, 16 * MIB,  1,  true),
    BOTH_WAYS(RANDOM,     DIRECT,   8 * KIB,   32, true),
    BOTH_WAYS(RANDOM,     DIRECT,   8 * KIB,   64, false),
    BOTH_WAYS(RANDOM,     DIRECT,   128 * KIB, 48, false),
    BOTH_WAYS(RANDOM,     DIRECT,   MIB,       1,  true),
};
/* clang-format on */

const char *workload_pattern(const struct workload *w)
{
    return !w->random ? way_names[w->way] : w->way == WAY_READ ? "randread" : "randwrite";
}

struct workload_name workload_name(const struct workload *w)
{
    bool large = w->request_bytes >= MIB;
    struct workload_name name;

    snprintf(name.text, sizeof(name.text), "%s-%d%c-%s-%dx%d", workload_pattern(w),
             (int)(w->request_bytes / (large ? MIB : KIB)), large ? 'm' : 'k',
             w->direct ? "direct" : "buffered", w->threads, w->shared ? 1 : w->threads);
    return name;
}
