/* What a rank asks of a node, and gets back. On its own node it carries the request out itself. */
#ifndef WEIR_MEM_BASE_MESSAGE_H
#define WEIR_MEM_BASE_MESSAGE_H

#include <weir/error.h>

#include "mem/base/facts.h"

/* After each opcode: the request's fields and payload, and what the reply holds. */
enum opcode {
    OP_TAKE_LATCH, /* file names it -> struct latch_value; or -EAGAIN */
    OP_GIVE_LATCH, /* struct latch_value */
    OP_LIST,       /* -> the paths of the node's files, each with its NUL */
    OP_REPORT,     /* flags -> struct node_report, and its lists */
    OP_ENTER,   /* flags, number: the role, index: the first lost fragment; a head and a manifest */
    OP_LEAVE,   /* number: the role to keep */
    OP_COMMIT,  /* flags; struct head, then a manifest if it seals */
    OP_PUBLISH, /* struct published[] */
    OP_DROP,    /* flags; struct holding[]: each goes, unless it was written since */
    OP_REMOVE,
    OP_CLAIM,  /* index: the block; uint16_t[BLOCK_FRAGMENTS] of owners -> struct place[] */
    OP_GROW,   /* number: a size -> number: the size */
    OP_LENGTH, /* index -> number */
    OP_RESIZE, /* flags, number: the size */
    OP_READ,   /* flags, index, low, high; the head of packed extents if strided -> bytes; number,
                    sum */
    OP_WRITE,  /* flags, index, low, high; the bytes, or packed extents */
    OP_EXPOSE, /* index: the block -> struct exposure[] */
    OP_READ_PARITY, /* index: its number -> struct group, then the bytes */
    /* These ask other nodes in turn, so the service thread must not be the one to wait. */
    OP_PROTECT,    /* struct group_plan[] */
    OP_RESTORE,    /* uint32_t[] of fragments */
    OP_LOAD,       /* uint32_t[] of fragments */
    OP_WRITE_BACK, /* index: the round; struct stretch[] */
};

enum request_flag {
    WITH_HOLDINGS = 1 << 0, /* global */
    WITH_SUMS = 1 << 1,     /* global: finish the checksums */
    WITH_CHECKS = 1 << 2,   /* global: compare the bytes with them */
    MAY_SPILL = 1 << 3,     /* enter */
    TOUCHES = 1 << 4,       /* enter: the file is new, and incomplete until it is sealed */
    SEALS = 1 << 5,         /* commit */
    DROPS_PARITY = 1 << 6,  /* drop */
    CUTS = 1 << 7,          /* resize: the file gets shorter */
    STRIDED = 1 << 8,       /* read, write */
    LARGE = 1 << 9,         /* write: part of more than a processor's cache holds */
    PASSING = 1 << 10,      /* read: check anew, and keep nothing that has to be loaded */
    UNCHECKED = 1 << 11,    /* read: the reader compares the whole fragment with its checksum */
    TRIMMED = 1 << 12,      /* read: up to the fragment's length */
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

static inline bool request_is_slow(const struct request *request)
{
    return request->opcode >= OP_PROTECT ||
           (request->opcode == OP_REPORT && request->flags & (WITH_SUMS | WITH_CHECKS));
}

/* All zero when it is first taken, and forgotten when it is given back so. */
struct latch_value {
    int64_t words[4];
};

/* Followed by the manifest, the holdings and the parity holdings. */
struct node_report {
    struct head head;
    int64_t session_bytes; /* the size, as far as the asking session has told this node */
    int64_t kept_bytes;    /* truncation has voided the manifest's extents from here on */
    int64_t used_s;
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

/* Bytes of the file for a node to write back. */
struct stretch {
    int64_t low, high;
    int64_t spilled; /* whether the staging file may have them already */
};

#endif
