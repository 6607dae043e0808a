/* From any input to its run, with a status and the reason for it. */
#ifndef WEIR_LOGS_READ_SUMMARY_H
#define WEIR_LOGS_READ_SUMMARY_H

#include "logs/read/timeline.h"
#include "logs/read/unpack.h"
#include "logs/run.h"

/* The buffers that one thread reads with. */
struct summariser;

struct summariser *summariser_create(void);
void summariser_destroy(struct summariser *summariser);

/* The binary logs that follow are also added to the timeline. */
void summariser_draw_into(struct summariser *summariser, struct timeline *timeline);

/* Initialises `run`. */
void summarise(struct summariser *summariser, const struct input *input, struct run *run);

#endif
