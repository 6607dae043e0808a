/* The timing of a NAND channel: chips that share a bus. The geometry is that of the FleetIO paper's
 * device; the paper gives no times, so they are MQSim's defaults. */
#ifndef WEIR_POOL_NAND_H
#define WEIR_POOL_NAND_H

#include "pool/medium/medium.h"
#include "sim/events.h"

enum {
    NAND_CHIPS = 4,
    NAND_BLOCK_BUS_NS = 1000000000 / (NAND_BYTES_PER_S / BLOCK_BYTES)
};

struct nand_task {
    const struct operation *operation; /* an erase, or a read or write within one page */
    void (*done)(struct nand_task *task);
    struct nand *nand;
    int chip;
    struct nand_task *next;
};

/* Set the first two, and zero the rest. */
struct nand {
    struct events *events;
    int slowdown;
    int64_t bus_free_ns;
    struct {
        struct nand_task *first, *last;
    } chips[NAND_CHIPS];
    unsigned erases;
};

/* Pages go round the chips. Each chip serves its tasks in order, and never suspends one. */
void nand_submit(struct nand *nand, struct nand_task *task);

#endif
