#include "pool/live/calibrate.h"

#include "common/clock.h"
#include "common/fail.h"
#include "common/hash.h"
#include "common/memory.h"
#include "common/units.h"

/* The kernel cuts a transfer of this size into enough commands to keep a drive busy. */
#define STEP_BLOCKS (4 * MIB / BLOCK_BYTES)
#define MOST_BLOCKS (256 * MIB / BLOCK_BYTES)
#define WRITING_NS (50 * MILLISECOND_NS)

/* Goes through `*blocks`, or lowers them to what it did in `limit_ns`. */
static int sweep(struct device *device, struct operation step, int64_t *blocks, int64_t limit_ns)
{
    int64_t start_ns = weir_clock_ns();
    int rc;

    do {
        step.blocks = min64(STEP_BLOCKS, *blocks - step.block);
        rc = device_perform(device, &step);
        step.block += step.blocks;
    } while (rc == 0 && step.block < *blocks && weir_clock_ns() - start_ns < limit_ns);
    *blocks = step.block;
    return rc;
}

int calibrate(struct device *device, int64_t blocks, int64_t *bytes_per_s, struct weir_error *err)
{
    uint64_t *noise = weir_need(aligned_alloc(BLOCK_BYTES, STEP_BLOCKS * BLOCK_BYTES));
    struct operation writing = { .kind = OPERATION_WRITE, .bytes = (char *)noise };
    struct operation reading = { .kind = OPERATION_READ, .bytes = (char *)noise };
    int rc;

    /* Some drives compress. */
    for (size_t i = 0; i < STEP_BLOCKS * BLOCK_BYTES / sizeof(*noise); i++)
        noise[i] = weir_mix(i);
    blocks = min64(blocks, MOST_BLOCKS);
    int64_t start_ns = weir_clock_ns();

    if ((rc = sweep(device, writing, &blocks, WRITING_NS)) == 0 &&
        (rc = device_perform(device, &(struct operation){ .kind = OPERATION_SYNC })) == 0)
        rc = sweep(device, reading, &blocks, INT64_MAX);
    *bytes_per_s = 2 * blocks * BLOCK_BYTES * SECOND_NS / max64(weir_clock_ns() - start_ns, 1);
    free(noise);
    return rc < 0 ? weir_fail_errno(err, rc, device->path, "measure its speed") : 0;
}
