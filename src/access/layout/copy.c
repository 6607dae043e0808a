/* Chooses among the sets of kernels by timing them: wider vectors are not faster everywhere. */
#include "access/layout/copy.h"

#include <pthread.h>

#include "common/clock.h"
#include "common/units.h"

extern const struct copy_kernels copy_portable, copy_avx2, copy_avx512;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static const struct copy_kernels *available[4];
static const struct copy_kernels *_Atomic fastest;

static int64_t best_lap_ns(const struct copy_kernels *kernels)
{
    enum {
        LAPS = 5,
        BLOCK = 256,
        BLOCKS = 16,
        REPEATS = 32
    };
    _Alignas(64) char packed[BLOCKS * BLOCK], strided[2 * BLOCKS * BLOCK] = { 0 };
    int64_t best = INT64_MAX;

    for (int lap = 0; lap < LAPS; lap++) {
        int64_t start = weir_clock_ns();

        kernels->grid((struct copy_grid){ packed, 0, BLOCK },
                      (struct copy_grid){ strided, 0, 2 * BLOCK }, BLOCK, REPEATS, BLOCKS);
        best = min64(best, weir_clock_ns() - start);
    }
    return best;
}

static void race(void)
{
    const struct copy_kernels *winner = &copy_portable;
    int64_t record = INT64_MAX;
    int count = 0;

    available[count++] = &copy_portable;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        available[count++] = &copy_avx2;
    if (__builtin_cpu_supports("avx512bw"))
        available[count++] = &copy_avx512;
#endif
    for (int i = 0; i < count; i++) {
        int64_t lap = best_lap_ns(available[i]);

        /* Wide vectors can lower the clock rate, so they have to win clearly. */
        if (lap < record - record / 8) {
            record = lap;
            winner = available[i];
        }
    }
    fastest = winner;
}

const struct copy_kernels *const *copy_kernels_available(void)
{
    pthread_once(&once, race);
    return available;
}

const struct copy_kernels *copy_kernels_fastest(void)
{
    if (!fastest)
        pthread_once(&once, race);
    return fastest;
}
