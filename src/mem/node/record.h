/* The records of a node's table, which all of one user's processes on the node map. */
#ifndef WEIR_MEM_NODE_RECORD_H
#define WEIR_MEM_NODE_RECORD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#include "mem/base/message.h"

/* After each: its scope and its name. From FILE to MANIFEST, they outlive the job. */
enum record_kind {
    RECORD_FREE,
    RECORD_FILE,     /* the path's key; 0 */
    RECORD_FRAGMENT, /* the path's key; its index */
    RECORD_PARITY,   /* the path's key; its number */
    RECORD_MANIFEST, /* the path's key; which piece of which copy */
    RECORD_SESSION,  /* the path's key; its id */
    RECORD_CLAIMS,   /* a session's id; the block */
    RECORD_LATCH,    /* a job's id; any */
    RECORD_BITMAP,   /* the path's key; its fragment's index */
    RECORD_JOB,      /* its id; 0 */
    RECORD_WATCH,    /* a job's id; the path's key */
};

struct file_record {
    struct head head;
    bool touched; /* this node's part was modified since the file was sealed */
    uint32_t touched_round;
    int64_t written_ns; /* when this node last wrote to PATH, by its own clock */
};

enum {
    DIRTY_RANGES = 12
};

/* Bytes from `length` on read as zeros, whatever the slot holds. */
struct fragment_record {
    uint32_t length;
    uint32_t summed, sum;  /* the checksum of the first so many bytes */
    uint32_t round;        /* of the last write; 0 if it is as in PATH */
    uint32_t staged_round; /* format 1: whose staging file has these very bytes; 0: none */
    /* Its dirty bytes, in order; with no range, all. With a bitmap, one range lies around them. */
    uint32_t range_count;
    struct range {
        uint32_t low, high;
    } ranges[DIRTY_RANGES];
};

struct parity_record {
    uint32_t length, sum;
    struct group group;
};

/* One job's use of a file, from its first open to its last close. */
struct session_record {
    uint64_t job;
    int64_t size, kept_bytes;
    int64_t lost_from;  /* where the first lost fragment begins; MEM_LIMIT_BYTES if none is */
    atomic_uint epoch;  /* grows when what the job's ranks remember may be wrong */
    atomic_bool ousted; /* the file was replaced, or another job writes it */
    uint8_t role;
    bool writes_back;
    bool busy, may_spill; /* as the last commit said */
};

enum watch_state {
    WATCH_NONE,
    WATCH_OPEN,    /* for writing, with write-back */
    WATCH_BUSY,    /* likewise, and a write-back runs */
    WATCH_PENDING, /* closed, and being written back */
    WATCH_FAILED   /* which did not succeed */
};

/* A file that its job's POSIX calls must mind. */
struct watch_record {
    uint64_t inode, session;
    uint32_t state;
    uint32_t wanted, served; /* requests for a sync */
    bool serving, failed;
};

struct latch_record {
    bool held;
    struct latch_value value;
};

struct record {
    /* Stored. */
    uint32_t seal; /* the checksum of the rest of the stored part */
    uint32_t kind;
    uint64_t scope, name;
    uint32_t slot; /* in the arena, from 1; 0: none */
    uint32_t unused;
    union {
        struct file_record file;
        struct fragment_record fragment;
        struct parity_record parity;
        char manifest[128];
        struct session_record session;
        struct place claims[BLOCK_FRAGMENTS];
        struct latch_record latch;
        struct watch_record watch;
        uint32_t bitmap_bytes; /* that hold bits */
    };
    int64_t used_s; /* of a file; outside the seal, since it is only a hint */

    /* The rest is made anew by the first process that attaches. */
    union {
        pthread_mutex_t mutex; /* of a fragment or parity: protects it, and its slot's bytes */
        char mutex_room[48];
    };
    uint32_t parent, first_child, previous, next, next_in_bucket;
    bool checked, damaged; /* of a fragment or parity */
    bool written, spills;  /* of a file: what its sessions do */

    /* Two arrays that need no more entries than there are records, and so live among them. */
    uint32_t bucket;
    struct slot_entry {
        uint32_t next;
        uint32_t backed_bytes; /* so many have their pages */
    } slot_entry;
    uint32_t last_job; /* of a file: the low half of the id of the job that last opened it */
};

_Static_assert(sizeof(struct record) == 256 && offsetof(struct record, used_s) == 160,
               "part of the stored format");

#endif
