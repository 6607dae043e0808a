#include "pool/medium/nand.h"

#include "common/units.h"

enum {
    SENSE_NS = 75000,
    PROGRAM_NS = 750000,
    ERASE_NS = 3800000
};

static void begin(struct nand *nand, struct nand_task *task);

static void end(void *subject)
{
    struct nand_task *task = subject;
    struct nand *nand = task->nand;

    nand->chips[task->chip].first = task->next;
    if (task->next)
        begin(nand, task->next);
    task->done(task);
}

/* The time from now until the transfer is over. */
static int64_t use_bus(struct nand *nand, int64_t after_ns, int64_t blocks)
{
    int64_t now_ns = nand->events->now_ns;

    nand->bus_free_ns =
        max64(nand->bus_free_ns, now_ns + after_ns) + blocks * NAND_BLOCK_BUS_NS * nand->slowdown;
    return nand->bus_free_ns - now_ns;
}

static void begin(struct nand *nand, struct nand_task *task)
{
    const struct operation *operation = task->operation;
    int64_t slowdown = nand->slowdown, takes_ns = ERASE_NS * slowdown;

    if (operation->kind == OPERATION_READ)
        takes_ns = use_bus(nand, SENSE_NS * slowdown, operation->blocks);
    else if (operation->kind == OPERATION_WRITE)
        takes_ns = use_bus(nand, 0, operation->blocks) + PROGRAM_NS * slowdown;
    events_after(nand->events, takes_ns, end, task);
}

void nand_submit(struct nand *nand, struct nand_task *task)
{
    /* A segment costs what one erase block of its size would: one chip's time. */
    int chip = task->operation->kind == OPERATION_ERASE
                   ? (int)(nand->erases++ % NAND_CHIPS)
                   : (int)((uint64_t)task->operation->block / NAND_PAGE_BLOCKS % NAND_CHIPS);

    task->nand = nand;
    task->chip = chip;
    task->next = NULL;
    if (nand->chips[chip].first) {
        nand->chips[chip].last->next = task;
    } else {
        nand->chips[chip].first = task;
        begin(nand, task);
    }
    nand->chips[chip].last = task;
}
