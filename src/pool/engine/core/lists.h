/* Lists that are threaded through their items. */
#ifndef WEIR_POOL_LISTS_H
#define WEIR_POOL_LISTS_H

#include <stdbool.h>
#include <stddef.h>

/* First in, first out, for items with a `next`. Start from { 0 }. */
#define QUEUE(type)                                                                                \
    struct {                                                                                       \
        type *first, *last; /* NOLINT(bugprone-macro-parentheses) */                               \
    }

#define queue_push(queue, item)                                                                    \
    ((item)->next = NULL, *((queue)->first ? &(queue)->last->next : &(queue)->first) = (item),     \
     (queue)->last = (item))

/* NULL if it is empty. */
#define queue_pop(queue)                                                                           \
    __extension__({                                                                                \
        __typeof__((queue)->first) popped = (queue)->first;                                        \
        if (popped)                                                                                \
            (queue)->first = popped->next;                                                         \
        popped;                                                                                    \
    })

/* A ring from which any item can leave. One link of it is the head. */
struct link {
    struct link *next, *previous;
};

static inline void ring_reset(struct link *link)
{
    link->next = link->previous = link;
}

static inline bool ring_is_empty(const struct link *head)
{
    return head->next == head;
}

static inline void ring_leave(struct link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    ring_reset(link);
}

/* To the end of `head`'s ring, from whichever it is in. */
static inline void ring_move(struct link *link, struct link *head)
{
    ring_leave(link);
    *link = (struct link){ head, head->previous };
    head->previous->next = link;
    head->previous = link;
}

#endif
