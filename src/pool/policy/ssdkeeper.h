/* The FleetIO paper's baseline SSDKeeper: a network picks a static split.
 *
 * It watches each volume's first busy windows, and then says how many quarters of its channels the
 * volume gives away. Those who give none divide the gifts by their bandwidths. The split changes
 * only when volumes or their settings do. A gift is a loan to a peer: the giver moves its data
 * off those channels, and keeps as many as it needs to hold it. */
#ifndef WEIR_POOL_SSDKEEPER_H
#define WEIR_POOL_SSDKEEPER_H

#include "pool/policy/model.h"
#include "pool/policy/policy.h"

enum {
    SSDKEEPER_WINDOWS = 5, /* that it watches */
    SSDKEEPER_GIFTS = 4,   /* from 0 to 3 quarters; the network scores each */
    SSDKEEPER_INPUTS = 8
};

extern const struct brain_shape ssdkeeper_shape;

/* Copies the model's actor. */
struct policy *ssdkeeper_create(const struct policy_setup *setup, const struct model *model);

/* --- Shared with its training --- */

/* What a volume did while it was watched. Start from { 0 }. */
struct habit {
    int windows;
    double seconds, read_bytes, write_bytes, requests;
    double free_share; /* at the end */
};

/* Passes over idle windows, and all after the last that it watches. */
void habit_add(struct habit *habit, const struct observation *row);

/* For the volume at `index`. False unless it and some other have been watched to the end. */
bool ssdkeeper_inputs(const struct observation *rows, const struct habit *habits, int count,
                      int index, double inputs[SSDKEEPER_INPUTS]);

#endif
