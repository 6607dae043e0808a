/* A small network, with two hidden layers of tanh, and Adam to train it. */
#ifndef WEIR_POOL_NETWORK_H
#define WEIR_POOL_NETWORK_H

#include <jansson.h>
#include <stdbool.h>

#include "sim/random.h"

enum {
    NETWORK_HIDDEN = 50,
    NETWORK_MOST_INPUTS = 72,
    NETWORK_MOST_OUTPUTS = 24,
    NETWORK_MOST_WEIGHTS = (NETWORK_MOST_INPUTS + NETWORK_HIDDEN + 2) * NETWORK_HIDDEN +
                           (NETWORK_HIDDEN + 1) * NETWORK_MOST_OUTPUTS
};

/* Plain data. Each layer has a row of weights for each input, and then a row of biases. */
struct network {
    int inputs, outputs;
    double weights[NETWORK_MOST_WEIGHTS];
};

struct network_pass {
    double hidden[2][NETWORK_HIDDEN];
    double outputs[NETWORK_MOST_OUTPUTS];
};

/* Start from { 0 }. */
struct adam {
    int64_t steps;
    double gradient[NETWORK_MOST_WEIGHTS];
    double mean[NETWORK_MOST_WEIGHTS], square[NETWORK_MOST_WEIGHTS];
};

/* Its outputs start near 0. */
void network_reset(struct network *network, int inputs, int outputs, struct random_stream *stream);
int network_weight_count(const struct network *network);
double *network_output_biases(struct network *network);
bool network_is_finite(const struct network *network);

void network_forward(const struct network *network, const double *inputs,
                     struct network_pass *pass);

/* Adds to `gradient`, given the loss's slope at each output of that pass. */
void network_backward(const struct network *network, const double *inputs,
                      const struct network_pass *pass, const double *slopes, double *gradient);

/* One step down `adam->gradient`, cut to a length of 1 and then zeroed. */
void adam_step(struct adam *adam, struct network *network, double rate);

/* The readers return false for another shape, or anything but finite numbers. */
json_t *network_to_json(const struct network *network);
bool network_from_json(const json_t *json, int inputs, int outputs, struct network *network);
json_t *adam_to_json(const struct adam *adam, const struct network *network);
bool adam_from_json(const json_t *json, const struct network *network, struct adam *adam);

#endif
