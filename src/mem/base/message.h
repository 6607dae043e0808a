/* What a rank asks of a node, and gets back. On its own node it carries the request out itself. */
#ifndef WEIR_MEM_BASE_MESSAGE_H
#define WEIR_MEM_BASE_MESSAGE_H

#include <weir/error.h>

#include "mem/base/facts.h"

/* After each opcode: the request's fields and payload, and what the reply holds. The table in
 * server/server.c says how each is run. */
enum opcode {
    OP_TAKE_LATCH,  /* file names it -> struct latch_value; or -EAGAIN */
    OP_GIVE_LATCH,  /* struct latch_value */
    OP_LIST,        /* -> the paths of the node's files, each with its NUL */
    OP_REPORT,      /* flags -> struct node_report, and its lists */
    OP_FIND_HOLDER, /* a path -> number: whether a process has it open, or could open it unseen */
    OP_ENTER,   /* flags, number: the role, index: the first lost fragment; a head and a manifest */
    OP_LEAVE,   /* number: the role to keep */
    OP_COMMIT,  /* flags; struct head. If it seals, also index: the round; and a manifest */
    OP_PUBLISH, /* struct published[] */
    OP_DROP,    /* flags; struct holding[]: each goes, unless it was written since */
    OP_REMOVE,
    OP_SWEEP,
    OP_CLAIM,  /* index: the block; uint16_t[BLOCK_FRAGMENTS] of owners -> struct place[] */
    OP_GROW,   /* number: a size -> number: the size */
    OP_LENGTH, /* index -> number */
    OP_RESIZE, /* flags, number: the size */
    OP_READ,   /* flags, index, low, high; if strided, the head of packed extents -> number, sum;
                  bytes */
    OP_WRITE,  /* flags, index, low, high; the bytes, or packed extents */
    OP_EXPOSE, /* index: the block -> struct exposure[] */
    OP_READ_DIRTY,  /* index -> a bit for each byte of the fragment */
    OP_READ_PARITY, /* index: its number -> struct group, then the bytes */
    OP_PROTECT,     /* struct group_plan[] */
    OP_RESTORE,     /* uint32_t[] of fragments */
    OP_LOAD,        /* uint32_t[] of fragments */
    OP_WRITE_BACK,  /* number: the storage's block, in fragments; struct holding[] */
    OPCODES
};

enum request_flag {
    WITH_HOLDINGS = 1 << 0, /* report */
    WITH_SUMS = 1 << 1,     /* report: finish the checksums */
    WITH_CHECKS = 1 << 2,   /* report: compare the bytes with them */
    NEW_ROUND = 1 << 3,     /* report: first end the round and its spills; check only dirty bytes */
    WRITES_BACK = 1 << 4,   /* enter */
    TOUCHES = 1 << 5,       /* enter: the file is new, and incomplete until it is sealed */
    SEALS = 1 << 6,         /* commit */
    BUSY = 1 << 7,          /* commit: a write-back runs until the next one */
    MAY_SPILL = 1 << 8,     /* commit: PATH is ready for evicted fragments, until the next one */
    INVALIDATES = 1 << 9,   /* commit: another program has changed PATH */
    DROPS_PARITY = 1 << 10, /* drop */
    CUTS = 1 << 11,         /* resize, commit: the file gets shorter */
    STRIDED = 1 << 12,      /* read, write */
    LARGE = 1 << 13,        /* write: part of more than a processor's cache holds */
    PASSING = 1 << 14,      /* read: keep nothing that has to be loaded */
    RECHECKED = 1 << 15,    /* read: compare the fragment with its checksum anew */
    UNCHECKED = 1 << 16,    /* read: leave that to the reader */
    TRIMMED = 1 << 17,      /* read: up to the fragment's length */
};

enum role {
    ROLE_NONE,
    ROLE_READING,
    ROLE_FLUSHING, /* closed, and being written back or rebuilt */
    ROLE_WRITING,
};

struct request {
    uint32_t opcode, flags;
    uint64_t file, session;
    uint32_t index, low, high;
    int32_t tag; /* the fabric's */
    int64_t number;
    int64_t payload_bytes;
};

struct reply {
    int32_t status; /* 0, or a negative errno that `err` explains */
    uint32_t sum;
    int64_t number; /* of a read: the bytes that `sum` covers, or -1 if the owner checked them */
    int64_t body_bytes;
    struct weir_error err;
};

/* All zero when it is first taken, and forgotten when it is given back so. */
struct latch_value {
    int64_t words[4];
};

/* Followed by the manifest, the holdings and the parity holdings. */
struct node_report {
    struct head head;
    int64_t session_bytes; /* the size, as far as the asking session has told this node */
    int64_t kept_bytes;    /* truncation has voided the manifest's extents from here on */
    int64_t used_s, written_ns;
    int64_t manifest_bytes, holding_count, parity_count;
    bool touched;           /* modified since it was sealed */
    bool written, flushing; /* by another job, which is alive */
};

struct published {
    uint32_t index;
    struct place place;
};

/* A whole fragment that one-sided calls may fetch. It may move at any time: the checksum tells. */
struct exposure {
    uint64_t address; /* 0: ask the owner */
    uint32_t length, sum;
};

struct group_plan {
    uint32_t number, count;
    struct holding members[GROUP_MEMBERS];
};

#endif
