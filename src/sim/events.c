#include "sim/events.h"

static bool precedes(const struct event *a, const struct event *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->serial < b->serial;
}

void events_after(struct events *events, int64_t delay_ns, void (*happen)(void *), void *subject)
{
    struct event event = { events->now_ns + delay_ns, events->scheduled++, happen, subject };
    int64_t at = events->heap.count;

    *weir_push(&events->heap) = event;
    struct event *heap = events->heap.at;

    for (; at > 0 && precedes(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

bool events_step(struct events *events, int64_t limit_ns)
{
    struct event *heap = events->heap.at;

    if (events->heap.count == 0 || heap->time_ns > limit_ns) {
        events->now_ns = limit_ns;
        return false;
    }
    int64_t count = --events->heap.count, at = 0;
    struct event next = heap[0], last = heap[count];

    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    events->now_ns = next.time_ns;
    next.happen(next.subject);
    return true;
}

void events_pass(struct events *events, int64_t span_ns)
{
    for (int64_t limit_ns = events->now_ns + span_ns; events_step(events, limit_ns);)
        ;
}
