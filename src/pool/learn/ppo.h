/* Proximal policy optimisation (Schulman et al., 2017), with generalised advantages, for actions
 * that are a choice from each of a few heads. */
#ifndef WEIR_POOL_PPO_H
#define WEIR_POOL_PPO_H

#include "pool/learn/network.h"

enum {
    PPO_HEADS = 3
};

struct brain_shape {
    int inputs;
    int critic_inputs; /* the actor's, and perhaps more after them */
    int choices[PPO_HEADS];
};

/* Plain data. */
struct brain {
    struct brain_shape shape;
    struct network actor, critic;
};

/* Start from { 0 }. */
struct optimiser {
    struct adam actor, critic;
};

struct sample {
    double inputs[NETWORK_MOST_INPUTS];
    int choices[PPO_HEADS];
    double log_chance; /* of those choices, when they were made */
    bool drawn;        /* by chance; the actor learns only from those */
    double reward;
    double advantage, worth; /* ppo_appraise sets these */
};

struct ppo_settings {
    double rate, entropy_bonus;
    int batch, epochs;
};

struct ppo_report {
    double divergence; /* Kullback-Leibler, from the policy that chose; NaN if numbers broke down */
    double entropy;
};

void brain_reset(struct brain *brain, struct brain_shape shape, struct random_stream *stream);
int brain_shape_outputs(struct brain_shape shape);

/* Fills in the choices for the sample's inputs. Without a stream it takes the likeliest. */
void brain_choose(const struct brain *brain, struct sample *sample, struct random_stream *stream);

/* Kullback-Leibler, of its choices from those of another, in one state. */
double brain_divergence(const struct brain *brain, const struct brain *from, const double *inputs);

/* For one agent's samples in order. The last is only the state in which the others end. */
void ppo_appraise(const struct brain *brain, struct sample *samples, int64_t count,
                  double discount);

/* The loss of one sample. Adds its gradient, times `weight`, to the optimiser's. */
double ppo_loss(const struct brain *brain, const struct sample *sample, double entropy_bonus,
                double weight, struct optimiser *optimiser, struct ppo_report *sums);

/* Normalises the samples' advantages, and learns from them. */
struct ppo_report ppo_learn(struct brain *brain, struct optimiser *optimiser,
                            struct sample *samples, int64_t count,
                            const struct ppo_settings *settings, struct random_stream *stream);

#endif
