/* A virtual clock, and the events that wait on it. Those of one instant run in the order in which
 * they were scheduled, so a simulation repeats exactly. */
#ifndef WEIR_SIM_EVENTS_H
#define WEIR_SIM_EVENTS_H

#include <stdbool.h>

#include "common/memory.h"

struct event {
    int64_t time_ns, serial;
    void (*happen)(void *subject);
    void *subject;
};

/* Start from { 0 }, and free `heap.at`. */
struct events {
    int64_t now_ns, scheduled;
    WEIR_ARRAY(struct event) heap;
};

void events_after(struct events *events, int64_t delay_ns, void (*happen)(void *), void *subject);

/* Runs the next event. If none is due by `limit_ns`, moves the clock there and returns false. */
bool events_step(struct events *events, int64_t limit_ns);

/* Runs every event of the next `span_ns`, and moves the clock to its end. */
void events_pass(struct events *events, int64_t span_ns);

#endif
