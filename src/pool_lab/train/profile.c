#include "pool_lab/train/profile.h"

#include "pool/engine/settings.h"
#include "pool/engine/spread.h"
#include "pool/medium/nand.h"

/* The data on one simulated channel. */
#define CHANNEL_FILLED_BYTES (200 * MIB)

enum {
    REQUESTS_PER_READING = 250 /* of the entropy, which changes slowly */
};

struct source_setup profile_setup(int parts, uint64_t seed)
{
    int64_t filled_bytes = CHANNEL_FILLED_BYTES * max64(parts / CHANNEL_PARTS, 1);

    return (struct source_setup){ filled_bytes / BLOCK_BYTES,
                                  (int64_t)NAND_BYTES_PER_S * parts / CHANNEL_PARTS, seed };
}

void profile_windows(const struct tenant *tenant, const struct source_setup *setup, double pace,
                     struct traits *windows, int64_t count)
{
    struct tenant settled = tenant_settled(tenant, setup->guaranteed_bytes_per_s);
    double bytes_per_ns = (double)setup->guaranteed_bytes_per_s / SECOND_NS;
    struct spread spread = { 0 };
    struct source source;
    int64_t now_ns = 0;

    source_start(&source, &settled, setup, 0);
    for (struct traits *window = windows; window < windows + count; window++) {
        double bytes[2] = { 0 }, entropy = 0;
        int64_t began_ns = now_ns;

        for (int i = 1; i <= TRAIT_REQUESTS; i++) {
            struct arrival arrival = source_next(&source);
            double size = (double)(arrival.blocks * BLOCK_BYTES);

            now_ns = max64(now_ns, arrival.time_ns);
            if (settled.kind == TENANT_BANDWIDTH) {
                source_hold(&source, now_ns);
                now_ns += (int64_t)(size / (bytes_per_ns * pace));
            }
            bytes[arrival.write] += size;
            spread_add(&spread, arrival.block);
            if (i % REQUESTS_PER_READING == 0)
                entropy += spread_entropy(&spread) * REQUESTS_PER_READING;
        }
        double guaranteed_bytes = bytes_per_ns * (double)max64(now_ns - began_ns, 1);

        *window =
            (struct traits){ bytes[0] / guaranteed_bytes, bytes[1] / guaranteed_bytes,
                             entropy / TRAIT_REQUESTS, (bytes[0] + bytes[1]) / TRAIT_REQUESTS };
    }
}
