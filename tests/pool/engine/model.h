/* What the power-cut test knows of a tenant's blocks and snapshots. */
#ifndef WEIR_TESTS_MODEL_H
#define WEIR_TESTS_MODEL_H

#include "pool/engine/rig.h"

enum {
    MOST_BLOCKS = 2048,
    MOST_SNAPSHOTS = 4
};

/* Versions come from one counter. A trim takes one too, and makes it negative. */
struct block_model {
    int64_t acknowledged;
    int64_t durable;    /* after a cut, the block has this version, */
    int64_t later_from; /* or one that was sent from here on */
    int64_t last_trim;
    bool busy;
};

struct snapshot_model {
    char name[VOLUME_NAME_BYTES];
    int64_t last_version; /* that was sent before it */
    bool is_read;         /* and so each block is known exactly */
    bool in_doubt;        /* it is being taken or removed */
    bool is_leaving;
    struct block_model model[MOST_BLOCKS];
};

struct tenant {
    const char *name;
    uint32_t id;        /* 0 if it has no volume */
    uint32_t origin_id; /* if it is a clone */
    bool in_doubt;      /* its volume is being added or removed */
    int64_t blocks;
    int64_t busy_blocks; /* it keeps to so many, which leaves room to lend */
    int parcels;
    struct block_model model[MOST_BLOCKS];
    struct snapshot_model snapshots[MOST_SNAPSHOTS]; /* oldest first */
    int snapshot_count;
    bool wishes_rollback, is_rolling_back;
    int rollback_target;
};

/* Fails unless a block that was found is the known one, or a later one. */
void model_expect(const struct block_model *model, int64_t found, int64_t known,
                  int64_t later_from);

/* The same for a read that was sent when the block's acknowledged version was `then`. */
void model_expect_read(const struct block_model *model, int64_t found, int64_t then);

/* Reads the version of every block in that view. */
void model_read(struct rig *rig, const struct tenant *tenant, uint32_t view,
                int64_t versions[MOST_BLOCKS]);

#endif
