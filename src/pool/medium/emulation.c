#include "pool/medium/emulation.h"

struct emulated_operation {
    struct operation inner; /* a copy, whose `finish` is ours */
    struct nand_task task;
    struct operation *outer;
    struct emulation *emulation;
    int waits, error;
};

static int perform(struct medium *medium, const struct operation *operation)
{
    struct medium *inner = ((struct emulation *)medium)->inner;

    return inner->perform(inner, operation);
}

static void arrive(void *subject)
{
    struct emulated_operation *op = subject;

    if (--op->waits > 0)
        return;
    *weir_push(&op->emulation->spare) = op;
    op->outer->finish(op->outer, op->error);
}

static void inner_finished(struct operation *operation, int error)
{
    struct emulated_operation *op = (struct emulated_operation *)operation;

    op->error = error;
    arrive(op);
}

static void timing_finished(struct nand_task *task)
{
    arrive((struct emulated_operation *)task->operation);
}

static void start(struct medium *medium, struct operation *operation)
{
    struct emulation *emulation = (struct emulation *)medium;
    struct medium *inner = emulation->inner;
    struct nand *nand = &emulation->channels[operation->channel];
    bool timed = nand->slowdown && operation->kind != OPERATION_SYNC;

    if (!timed && inner->start) {
        inner->start(inner, operation);
        return;
    }
    struct emulated_operation *op =
        emulation->spare.count > 0
            ? emulation->spare.at[--emulation->spare.count]
            : (*weir_push(&emulation->all) = weir_new(struct emulated_operation, 1));

    *op = (struct emulated_operation){ *operation,
                                       { &op->inner, .done = timing_finished },
                                       operation,
                                       emulation,
                                       .waits = 1 + (inner->start != NULL) };
    op->inner.finish = inner_finished;
    if (inner->start)
        inner->start(inner, &op->inner);
    else
        op->error = inner->perform(inner, operation);
    if (timed)
        nand_submit(nand, &op->task);
    else
        events_after(emulation->events, 0, arrive, op);
}

void emulation_init(struct emulation *emulation, struct medium *inner, struct events *events)
{
    *emulation = (struct emulation){ { perform, start }, inner, .events = events };
}

void emulation_set_slowdown(struct emulation *emulation, int slowdown)
{
    for (int i = 0; i < POOL_CHANNELS; i++)
        emulation->channels[i] = (struct nand){ .events = emulation->events, .slowdown = slowdown };
}

void emulation_release(struct emulation *emulation)
{
    WEIR_EACH (op, &emulation->all)
        free(*op);
    free(emulation->all.at);
    free(emulation->spare.at);
}
