#include "access/layout/skew.h"

#include <pthread.h>

#include "common/clock.h"
#include "common/units.h"

enum {
    HARMLESS_SKEW_BYTES = 32
};

static bool flawed;

#ifdef __x86_64__
static int64_t best_lap_ns(int skew_bytes)
{
    enum {
        LAPS = 8,
        LAP_BYTES = 2 * SKEW_PERIOD_BYTES
    };
    _Alignas(64) char space[2 * LAP_BYTES + HARMLESS_SKEW_BYTES] = { 0 };
    int64_t best = INT64_MAX;

    for (int lap = 0; lap < LAPS; lap++) {
        char *from = space, *to = space + LAP_BYTES + skew_bytes;
        int64_t size = LAP_BYTES, start = weir_clock_ns();

        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
        best = min64(best, weir_clock_ns() - start);
    }
    return best;
}
#endif

static void measure(void)
{
#ifdef __x86_64__
    flawed = best_lap_ns(HARMLESS_SKEW_BYTES / 2) > 4 * best_lap_ns(HARMLESS_SKEW_BYTES);
#endif
}

bool skew_is_slow(int64_t to, int64_t from)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int64_t skew = (to - from) & (SKEW_PERIOD_BYTES - 1);

    if (skew == 0 || skew >= HARMLESS_SKEW_BYTES)
        return false;
    pthread_once(&once, measure);
    return flawed;
}
