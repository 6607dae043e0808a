/* What lies on the channels; docs/pool-format.md describes it. Numbers are little-endian. */
#ifndef WEIR_POOL_FORMAT_H
#define WEIR_POOL_FORMAT_H

#include <stddef.h>

#include "pool/engine/settings.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored structs are used in place");

#define CATALOG_MAGIC "WEIRPOOL"

enum {
    CATALOG_BLOCKS = 32, /* each of the two copies at the start of every channel */
    WEAR_COUNTS = BLOCK_BYTES / 4 - 1,
    LOG_COPIES = 2,
    LOG_WORDS = 505
};

/* A map entry: the address of a block within the pool, and its checksum. Address 0 is a catalog's,
 * so it can stand for none. */
#define ENTRY_NONE UINT64_C(0)
#define ENTRY_ZERO UINT64_C(1) /* a trim, which hides the data of lower layers */

static inline uint64_t entry_of(uint32_t address, uint32_t sum)
{
    return (uint64_t)address << 32 | sum;
}

static inline uint32_t entry_address(uint64_t entry)
{
    return (uint32_t)(entry >> 32);
}

static inline bool entry_has_data(uint64_t entry)
{
    return entry > ENTRY_ZERO;
}

static inline uint32_t entry_sum(uint64_t entry)
{
    return (uint32_t)entry;
}

/* Where a block of a volume's log lies, and how it is recognised. */
struct log_place {
    uint64_t serial;
    uint32_t segments[LOG_COPIES];
    uint32_t offset;
    uint32_t previous_sum;
};

struct log_block {
    uint32_t sum; /* of the rest, salted with the pool's secret and the volume's id */
    uint32_t previous_sum;
    uint64_t serial;
    uint64_t durable_serial; /* the blocks below this were durable when it was written */
    uint64_t epoch; /* differs after each recovery, so that no older block can follow this one */
    uint32_t next_segments[LOG_COPIES];
    uint32_t next_offset;
    uint32_t word_count;
    uint64_t blocks_left; /* of its batch, with itself; 0 in version 1 */
    uint64_t words[LOG_WORDS];
};
_Static_assert(sizeof(struct log_block) == BLOCK_BYTES, "stored");

/* A record is one word, followed by a map entry for each block if it is a PUT or an IMAGE. */
enum record_kind {
    RECORD_PUT,
    RECORD_TRIM,  /* no layer has an entry for these blocks */
    RECORD_IMAGE, /* a piece of a checkpoint */
    RECORD_MARK,  /* its first block says which */
};

enum {
    MARK_CHECKPOINT_BEGINS,
    MARK_CHECKPOINT_ENDS,
    RECORD_MOST_BLOCKS = (1 << 30) - 1,
    /* A record with entries shares those bits between their number and their layer. */
    RECORD_ENTRY_BITS = 9,
    RECORD_MOST_ENTRIES = (1 << RECORD_ENTRY_BITS) - 1,
    RECORD_LAST_LAYER = RECORD_MOST_BLOCKS >> RECORD_ENTRY_BITS
};

struct record {
    enum record_kind kind;
    int64_t block, blocks;
    uint32_t layer_id;
};

static inline int64_t record_entries(struct record record)
{
    return record.kind == RECORD_PUT || record.kind == RECORD_IMAGE ? record.blocks : 0;
}

static inline uint64_t record_pack(struct record record)
{
    uint64_t count = (uint64_t)record.layer_id << RECORD_ENTRY_BITS | (uint64_t)record.blocks;

    return (uint64_t)record.kind << 62 | count << 32 | (uint64_t)record.block;
}

static inline struct record record_unpack(uint64_t word)
{
    struct record record = { word >> 62, (uint32_t)word, (int64_t)(word >> 32) & RECORD_MOST_BLOCKS,
                             0 };

    if (record_entries(record) > 0) {
        record.layer_id = record.blocks >> RECORD_ENTRY_BITS;
        record.blocks &= RECORD_MOST_ENTRIES;
    }
    return record;
}

/* A segment's last block. It is read only for a volume whose log may not name all its segments. */
struct label {
    uint32_t sum; /* of the id, salted with the pool's secret */
    uint32_t volume_id;
};

struct wear_block {
    uint32_t sum; /* of the rest, salted with the pool's secret */
    uint32_t erases[WEAR_COUNTS];
};
_Static_assert(sizeof(struct wear_block) == BLOCK_BYTES, "stored");

struct stored_volume {
    char name[VOLUME_NAME_BYTES], token[VOLUME_TOKEN_BYTES];
    int64_t size_bytes, target_ns, ceiling_bytes_per_s, owner_uid, erases;
    uint64_t home; /* a bit for each channel */
    uint32_t id;
    uint16_t asked_parts, lane_parts; /* in all, or 0; of each home channel */
    uint8_t lend, borrow, reserved[6];
    struct log_place root;   /* where replay begins */
    uint64_t durable_serial; /* the log reaches at least this far */
    uint64_t moved_serial;   /* its segments that begin below this belong to an older guarantee */
    /* Version 1 ends here. */
    int64_t read_ops_per_s, write_ops_per_s;
    int64_t scrub_block; /* the next to be scrubbed, plus 1; 0 if no scrub is under way */
    int64_t mended_blocks, lost_blocks; /* in the last scrub */
    uint32_t data_id;                   /* the same for both copies of a volume */
    uint8_t is_second, is_stale, is_blank, is_fresh;
    /* Only the first copy has the rest. */
    uint32_t top_layer_id, layer_count;   /* those under the top */
    uint32_t origin_data_id, origin_view; /* of a clone that is not yet whole, or 0 */
};
_Static_assert(sizeof(struct stored_volume) == 272, "stored");

struct stored_layer {
    uint32_t id, unused;
    struct snapshot snapshot; /* without a name if the layer is being merged */
};
_Static_assert(sizeof(struct stored_layer) == 88, "stored");

struct stored_catalog {
    char magic[8];
    uint32_t version;
    uint32_t sum; /* of the rest, as far as the last layer */
    uint64_t pool_id, secret, generation;
    uint32_t segment_blocks, slowdown, channel_count;
    uint32_t channel; /* the one that this copy lies on */
    uint32_t next_volume_id, volume_count;
    struct {
        int64_t blocks, bytes_per_s;
    } channels[POOL_CHANNELS];
    /* In version 1 the volumes follow here. */
    int64_t segment_count;
    struct {
        uint32_t first_segment, state;
        uint64_t since_generation;
    } places[POOL_CHANNELS];
    struct stored_volume volumes[POOL_VOLUMES];
    /* The layers follow the last volume directly, in the order of their volumes, oldest first. */
    struct stored_layer room_for_layers[POOL_SNAPSHOTS];
};
_Static_assert(offsetof(struct stored_catalog, volumes) == 2120, "stored");
_Static_assert(sizeof(struct stored_catalog) <= CATALOG_BLOCKS * BLOCK_BYTES, "fits its place");

/* CRC-32C, started from a hash of `salt`. */
uint32_t format_sum(uint64_t salt, const void *bytes, int64_t size);

/* For a struct that begins with its checksum. */
static inline uint32_t format_sum_of_rest(uint64_t salt, const void *stored, int64_t size)
{
    return format_sum(salt, (const uint32_t *)stored + 1, size - 4);
}

/* Zeroed, and aligned for O_DIRECT. The caller frees them. */
void *format_new_blocks(int64_t blocks) __attribute__((returns_nonnull));

/* The same, for sizes that vary up to many MiB, which would leave as much idle in the heap. */
void *format_new_large(int64_t blocks) __attribute__((returns_nonnull));
void format_free_large(void *bytes, int64_t blocks);

/* A channel begins with the catalog twice and its table of wear twice. These give blocks. */
int64_t format_wear_blocks(const struct layout *layout, int channel);
int64_t format_reserved_blocks(const struct layout *layout, int channel);

/* A segment is data, then a footer with the volume's number for each of those blocks, then the
 * label. */
int format_footer_blocks(int segment_blocks);
int format_data_blocks(int segment_blocks);

#endif
