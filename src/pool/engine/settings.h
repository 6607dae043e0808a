/* What an administrator decides about a pool and its volumes. */
#ifndef WEIR_POOL_SETTINGS_H
#define WEIR_POOL_SETTINGS_H

#include <stdbool.h>

#include "pool/medium/medium.h"

enum {
    POOL_FORMAT_VERSION = 2,
    POOL_VOLUMES = 256,
    POOL_SNAPSHOTS = 512,
    VOLUME_SNAPSHOTS = 32,
    CHANNEL_PARTS = 960, /* halves, thirds, tenths and 64ths of a channel are whole parts */
    VOLUME_NAME_BYTES = 64,
    EXPORT_NAME_BYTES = 3 * VOLUME_NAME_BYTES + 1,
    VOLUME_TOKEN_BYTES = 40,
};

/* Exports are NAME, NAME@SNAPSHOT, and NAME@OLDER..NEWER for what changed between two. */
#define SNAPSHOT_SEPARATOR '@'
#define SNAPSHOT_RANGE ".."

enum channel_state {
    CHANNEL_IN_USE,
    CHANNEL_DRAINING, /* all data leaves it */
    CHANNEL_LEAVING,  /* the same, and it is removed once it is empty */
    CHANNEL_REMOVED,  /* its number is free, and it has no blocks */
};

/* All but the channels is fixed when the pool is made. */
struct layout {
    uint64_t pool_id, secret; /* random; the secret salts the checksums of metadata */
    int segment_blocks;       /* a power of two from 32 to 4096; 0 to have it chosen */
    int slowdown;             /* 0 for real timing; else emulated NAND, so many times slower */
    int channel_count;
    int64_t segment_count; /* beyond any address that was ever used; the engine sets it */
    struct {
        int64_t blocks;
        int64_t bytes_per_s; /* calibrated; the engine fills it in for emulated NAND */
        /* The engine sets the rest. */
        int64_t first_segment;
        uint64_t
            since_generation; /* of the catalog; an older drive is another that had this number */
        enum channel_state state;
    } channels[POOL_CHANNELS];
};

struct volume_settings {
    char name[VOLUME_NAME_BYTES]; /* UTF-8, without control characters, '/' or ':' */
    int64_t size_bytes;           /* a multiple of 512 */
    /* The guarantee: whole channels, or a fraction of one. 0 asks for the least that holds the
     * size and the snapshots. It grows with them, and shrinks at a resize or if granted anew. */
    int parts;
    bool is_granted_anew;                    /* by this change, even if `parts` and the size stay */
    int64_t target_ns;                       /* for the 99th percentile of latency; 0 for none */
    int64_t ceiling_bytes_per_s;             /* 0 for none */
    int64_t read_ops_per_s, write_ops_per_s; /* likewise; trims count as writes */
    bool mirrored;                           /* it has two copies, each with that guarantee */
    bool lend, borrow;
    /* The engine only keeps these two, for the server. */
    int64_t owner_uid;
    char token[VOLUME_TOKEN_BYTES];
};

struct snapshot {
    char name[VOLUME_NAME_BYTES];
    int64_t size_bytes; /* of the volume then */
    int64_t time_s;     /* since 1970; the engine only keeps it */
};

#endif
