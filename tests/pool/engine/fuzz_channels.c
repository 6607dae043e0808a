/* Opens a pool whose catalog and first log block are the input. Their checksums are put right, or
 * nothing would get past them. */
#define FUZZ_ROUNDS 20000
#include "fuzz.h"
#include "pool/engine/core/scheduler.h"
#include "pool/engine/store/catalog.h"
#include "pool/medium/memory.h"

enum {
    SEGMENT_BLOCKS = 32,
    CHANNEL_BLOCKS = 32 * SEGMENT_BLOCKS,
    LOG_SEGMENT = 3,
    CATALOG_BYTES = offsetof(struct stored_catalog, volumes) + sizeof(struct stored_volume) +
                    sizeof(struct stored_layer),
    LOG_BYTES = offsetof(struct log_block, words) + 8 * sizeof(uint64_t)
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    struct stored_catalog *catalog = format_new_blocks(CATALOG_BLOCKS);
    struct log_block *block = format_new_blocks(1);
    struct events events = { 0 };
    struct engine_setup setup = { .medium = memory_medium_create(1, CHANNEL_BLOCKS),
                                  .events = &events,
                                  .channel_count = 1,
                                  .read_only = true };
    struct engine *engine = NULL;

    memcpy(catalog, bytes, min64((int64_t)size_bytes, CATALOG_BYTES));
    if (size_bytes > CATALOG_BYTES)
        memcpy(block, bytes + CATALOG_BYTES,
               min64((int64_t)size_bytes - CATALOG_BYTES, BLOCK_BYTES));
    if (catalog->volume_count <= POOL_VOLUMES && catalog_layer_count(catalog) <= POOL_SNAPSHOTS)
        catalog->sum = catalog_sum(catalog);
    block->sum = format_sum_of_rest(catalog->secret + catalog->volumes[0].id, block, BLOCK_BYTES);
    medium_do(setup.medium, OPERATION_WRITE, 0, 0, 1, catalog);
    medium_do(setup.medium, OPERATION_WRITE, 0, LOG_SEGMENT * SEGMENT_BLOCKS, 1, block);
    if (engine_open(&setup, &engine, NULL) == 0) {
        while (events_step(&events, TICK_NS))
            continue;
        engine_audit(engine, NULL);
    }
    engine_destroy(engine);
    memory_medium_destroy(setup.medium);
    free(events.heap.at);
    free(catalog);
    free(block);
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(void)
{
    static const struct stored_catalog catalog = {
        .magic = { 'W', 'E', 'I', 'R', 'P', 'O', 'O', 'L' },
        .version = POOL_FORMAT_VERSION,
        .segment_blocks = SEGMENT_BLOCKS,
        .channel_count = 1,
        .volume_count = 1,
        .channels = { { CHANNEL_BLOCKS, MIB } },
        .segment_count = CHANNEL_BLOCKS / SEGMENT_BLOCKS,
        .volumes = { { .name = "v",
                       .size_bytes = MIB,
                       .home = 1,
                       .id = 1,
                       .data_id = 1,
                       .top_layer_id = 1,
                       .layer_count = 1,
                       .lane_parts = CHANNEL_PARTS,
                       .root = { 1, { LOG_SEGMENT, LOG_SEGMENT + 1 }, 0, 0 } } },
    };
    const struct log_block block = {
        .serial = 1,
        .next_segments = { LOG_SEGMENT, LOG_SEGMENT + 1 },
        .next_offset = 1,
        .word_count = 8,
        .words = { record_pack((struct record){ RECORD_MARK, MARK_CHECKPOINT_BEGINS, 0, 0 }),
                   record_pack((struct record){ RECORD_IMAGE, 0, 1, 0 }),
                   entry_of(8 * SEGMENT_BLOCKS, 0),
                   record_pack((struct record){ RECORD_MARK, MARK_CHECKPOINT_ENDS, 0, 0 }),
                   record_pack((struct record){ RECORD_PUT, 5, 2, 1 }),
                   entry_of(9 * SEGMENT_BLOCKS, 0), entry_of(9 * SEGMENT_BLOCKS + 1, 0),
                   record_pack((struct record){ RECORD_TRIM, 6, 9, 0 }) },
    };
    uint8_t sound[CATALOG_BYTES + LOG_BYTES];

    memcpy(sound, &catalog, CATALOG_BYTES);
    memcpy(sound + CATALOG_BYTES, &block, LOG_BYTES);
    damage_and_parse(sound, sizeof(sound));
    return 0;
}
#endif
