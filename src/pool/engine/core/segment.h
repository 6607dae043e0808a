/* The unit of allocation and erasing. store/space.c changes its state. */
#ifndef WEIR_POOL_ENGINE_CORE_SEGMENT_H
#define WEIR_POOL_ENGINE_CORE_SEGMENT_H

#include <stdbool.h>
#include <stdint.h>

#include "pool/engine/core/lists.h"

enum segment_state {
    SEGMENT_RESERVED, /* for the catalog */
    SEGMENT_FREE,
    SEGMENT_OPEN,
    SEGMENT_CLOSING, /* full, with writes under way */
    SEGMENT_SEALED,
    SEGMENT_ASIDE,   /* no candidate for collection: it is being collected, or cannot be */
    SEGMENT_RETIRED, /* empty, but the log does not yet say so */
    SEGMENT_DOOMED,  /* to be erased once its readers are done */
    SEGMENT_ERASING,
    SEGMENT_LOG,
};

struct segment {
    struct link link;    /* among the free, the sealed of like fullness, or the retired */
    struct lane *lane;   /* that wrote it */
    struct lane *lender; /* whose quota it counts against, if that is another */
    int32_t live;        /* blocks that the map names, or soon will */
    int32_t readers, writers;
    uint32_t erases;
    uint8_t state, channel;
    bool on_log_quota; /* not so the log from before a change of guarantee */
};

/* Tenants' writes and the collector's copies fill different segments. */
enum temperature {
    HOT,
    COLD,
    TEMPERATURES
};

struct stream {
    struct segment *segment;
    uint32_t address; /* of the next block */
    int room;
    uint32_t *footer;
};

#endif
