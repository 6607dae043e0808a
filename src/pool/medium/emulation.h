/* A medium that gives another one the timing of NAND. An operation ends when both are done with it.
 * Like a drive, it shows nothing of its chips. */
#ifndef WEIR_POOL_MEDIUM_EMULATION_H
#define WEIR_POOL_MEDIUM_EMULATION_H

#include "common/memory.h"
#include "pool/medium/nand.h"

struct emulation {
    struct medium medium;
    struct medium *inner;
    struct events *events;
    struct nand channels[POOL_CHANNELS];
    WEIR_ARRAY(struct emulated_operation *) all, spare;
};

/* At first it only passes operations on. */
void emulation_init(struct emulation *emulation, struct medium *inner, struct events *events);

/* As in struct layout. No operation may be under way. */
void emulation_set_slowdown(struct emulation *emulation, int slowdown);

/* Gives up the operations under way. */
void emulation_release(struct emulation *emulation);

#endif
