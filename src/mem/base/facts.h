/* What nodes store about a memory file, and tell each other. docs/mem-design.md has the terms.
 * Fields are in the nodes' own byte order, which a job's nodes share. */
#ifndef WEIR_MEM_BASE_FACTS_H
#define WEIR_MEM_BASE_FACTS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/units.h"
#include "mem/base/list.h"

#define FRAGMENT_BYTES MIB
#define BITMAP_BYTES (FRAGMENT_BYTES / 8)
#define MEM_LIMIT_BYTES (16 * 1024 * GIB)

enum {
    MEM_FORMAT_VERSION = 2,
    MOST_NODES = 65000,
    GROUP_MEMBERS = 7,
    BLOCK_FRAGMENTS = 16,
};

enum redundancy {
    REDUNDANCY_NONE,
    REDUNDANCY_MIRROR,
    REDUNDANCY_PARITY
};

/* Tells one state of PATH from another. */
struct backing_mark {
    uint64_t inode;
    int64_t size; /* -1: there is no such file */
    int64_t modified_ns, changed_ns;
};

/* Every node of the job that last opened a file has a copy of its head. */
struct head {
    int64_t version;  /* of the bytes; 0: there is no file */
    int64_t revision; /* of the rest of the head, within a version */
    uint64_t staging; /* format 1: names the files that hold spilled fragments */
    int64_t size;
    int64_t base_bytes;          /* so much of PATH counts where no node holds a fragment */
    struct backing_mark backing; /* PATH before any write-back that has not ended */
    uint64_t staging_inode;      /* format 1: of the file that was about to become PATH */
    /* A fragment is dirty if it was written in a round after the flushed one. */
    uint32_t round, flushed_round;
    uint32_t stripe_bytes; /* this and the next three are for a PATH that has yet to be made */
    int32_t stripe_count, first_ost;
    uint16_t mode;
    uint8_t unflushed; /* the file as it was last sealed differs from PATH */
    uint8_t redundancy;
    uint8_t writes_back; /* its last writer meant it to go to disk */
    /* The rest are 0 in format 1. */
    uint8_t transient; /* once it is clean, it goes at the job's end */
    uint8_t created;   /* by a writer that has not sealed it yet, so PATH is no earlier version */
    uint8_t cut;       /* PATH has yet to be truncated at base_bytes */
    uint8_t started;   /* PATH is being written, and may differ from its mark */
    uint8_t spilled;   /* some of that was for want of room */
    uint8_t whole;     /* dirty fragments go back whole, since PATH is another file by now */
    uint8_t unused;
};

_Static_assert(sizeof(struct head) == 112, "part of the stored format");

static inline bool head_must_cut(const struct head *head)
{
    return head->cut || head->base_bytes < head->backing.size;
}

/* Fragments in a row. */
struct extent {
    uint32_t first, count;
};

typedef LIST(struct extent) extent_list;

/* Parity over fragments on different nodes. That of a single fragment is its mirror. */
struct group {
    uint32_t count;
    struct member {
        uint32_t index, length, sum;
    } members[GROUP_MEMBERS];
};

/* Where a fragment and its parity are. Nodes count from 1 here, so that 0 is none. */
struct place {
    uint16_t owner, parity_node;
    uint32_t group;
};

enum {
    OWNER_LOST = 0xffff /* dirty, and held by none of the job's nodes */
};

/* A fragment that a node holds. */
struct holding {
    uint32_t index, length, round;
    uint32_t low, high; /* around its dirty bytes */
    uint16_t node;
    bool sparse; /* not all between those are dirty */
    bool damaged;
    bool staged; /* format 1: it is in a staging file */
};

struct parity_holding {
    uint32_t number;
    uint16_t node;
    bool damaged;
    struct group group;
};

static inline int64_t fragment_start(uint32_t index)
{
    return index * FRAGMENT_BYTES;
}

static inline uint32_t fragment_at(int64_t offset)
{
    return (uint32_t)(offset / FRAGMENT_BYTES);
}

/* How many fragments begin below `size`. */
static inline uint32_t fragments_in(int64_t size)
{
    return (uint32_t)divide_up(size, FRAGMENT_BYTES);
}

/* How many of a fragment's bytes lie below `size`. */
static inline int64_t fragment_bytes_below(uint32_t index, int64_t size)
{
    return max64(min64(size - fragment_start(index), FRAGMENT_BYTES), 0);
}

#endif
