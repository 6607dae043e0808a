#include "pool/learn/ppo.h"

#include "common/memory.h"
#include "common/units.h"

#define CLIP 0.2
#define TRACE_DECAY 0.95
#define CRITIC_RATE_FACTOR 3

int brain_shape_outputs(struct brain_shape shape)
{
    int outputs = 0;

    for (int head = 0; head < PPO_HEADS; head++)
        outputs += shape.choices[head];
    return outputs;
}

void brain_reset(struct brain *brain, struct brain_shape shape, struct random_stream *stream)
{
    brain->shape = shape;
    network_reset(&brain->actor, shape.inputs, brain_shape_outputs(shape), stream);
    network_reset(&brain->critic, shape.critic_inputs, 1, stream);
}

/* Turns each head's outputs into the logarithms of its chances. */
static void normalise(const struct brain *brain, double *outputs)
{
    for (int head = 0; head < PPO_HEADS; outputs += brain->shape.choices[head++]) {
        int count = brain->shape.choices[head];
        double most = -INFINITY, sum = 0;

        for (int i = 0; i < count; i++)
            most = fmax(most, outputs[i]);
        for (int i = 0; i < count; i++)
            sum += exp(outputs[i] - most);
        for (int i = 0; i < count; i++)
            outputs[i] -= most + log(sum);
    }
}

static int draw(const double *log_chances, int count, struct random_stream *stream)
{
    double left = stream ? random_uniform(stream) : 0;
    int choice = 0;

    while (stream && choice < count - 1 && (left -= exp(log_chances[choice])) > 0)
        choice++;
    for (int i = 1; i < count && !stream; i++)
        choice = log_chances[i] > log_chances[choice] ? i : choice;
    return choice;
}

void brain_choose(const struct brain *brain, struct sample *sample, struct random_stream *stream)
{
    struct network_pass pass;
    const double *log_chances = pass.outputs;

    network_forward(&brain->actor, sample->inputs, &pass);
    normalise(brain, pass.outputs);
    sample->log_chance = 0;
    sample->drawn = stream != NULL;
    for (int head = 0; head < PPO_HEADS; log_chances += brain->shape.choices[head++]) {
        sample->choices[head] = draw(log_chances, brain->shape.choices[head], stream);
        sample->log_chance += log_chances[sample->choices[head]];
    }
}

double brain_divergence(const struct brain *brain, const struct brain *from, const double *inputs)
{
    struct network_pass now, before;
    double sum = 0;

    network_forward(&brain->actor, inputs, &now);
    network_forward(&from->actor, inputs, &before);
    normalise(brain, now.outputs);
    normalise(from, before.outputs);
    for (int i = 0; i < brain->actor.outputs; i++)
        sum += exp(before.outputs[i]) * (before.outputs[i] - now.outputs[i]);
    return sum;
}

/* The critic's values are in units of one reward, whatever the discount. */
void ppo_appraise(const struct brain *brain, struct sample *samples, int64_t count, double discount)
{
    double advantage = 0, next_value = 0;

    for (int64_t i = count - 1; i >= 0; i--) {
        struct network_pass pass;

        network_forward(&brain->critic, samples[i].inputs, &pass);
        if (i < count - 1)
            advantage = (1 - discount) * samples[i].reward + discount * next_value -
                        pass.outputs[0] + discount * TRACE_DECAY * advantage;
        next_value = pass.outputs[0];
        samples[i].advantage = advantage;
        samples[i].worth = next_value + advantage;
    }
}

static double actor_loss(const struct brain *brain, const struct sample *sample,
                         double entropy_bonus, double weight, double *gradient,
                         struct ppo_report *sums)
{
    struct network_pass pass;
    double slopes[NETWORK_MOST_OUTPUTS], entropies[PPO_HEADS] = { 0 }, entropy = 0;
    double log_ratio = -sample->log_chance;

    network_forward(&brain->actor, sample->inputs, &pass);
    normalise(brain, pass.outputs);
    for (int head = 0, first = 0; head < PPO_HEADS; first += brain->shape.choices[head++]) {
        log_ratio += pass.outputs[first + sample->choices[head]];
        for (int i = first; i < first + brain->shape.choices[head]; i++)
            entropies[head] -= exp(pass.outputs[i]) * pass.outputs[i];
        entropy += entropies[head];
    }

    double ratio = exp(log_ratio), gain = ratio * sample->advantage;
    double clipped_gain = fmax(fmin(ratio, 1 + CLIP), 1 - CLIP) * sample->advantage;
    double pull = gain <= clipped_gain ? gain : 0;

    for (int head = 0, first = 0; head < PPO_HEADS; first += brain->shape.choices[head++]) {
        for (int i = first; i < first + brain->shape.choices[head]; i++) {
            double chance = exp(pass.outputs[i]), chosen = i == first + sample->choices[head];

            slopes[i] = weight * (entropy_bonus * chance * (pass.outputs[i] + entropies[head]) -
                                  pull * (chosen - chance));
        }
    }
    network_backward(&brain->actor, sample->inputs, &pass, slopes, gradient);
    sums->divergence += ratio - 1 - log_ratio;
    sums->entropy += entropy;
    return -fmin(gain, clipped_gain) - entropy_bonus * entropy;
}

double ppo_loss(const struct brain *brain, const struct sample *sample, double entropy_bonus,
                double weight, struct optimiser *optimiser, struct ppo_report *sums)
{
    struct network_pass pass;

    network_forward(&brain->critic, sample->inputs, &pass);

    double miss = pass.outputs[0] - sample->worth, slope = weight * miss;

    network_backward(&brain->critic, sample->inputs, &pass, &slope, optimiser->critic.gradient);
    if (!sample->drawn)
        return miss * miss / 2;
    return miss * miss / 2 +
           actor_loss(brain, sample, entropy_bonus, weight, optimiser->actor.gradient, sums);
}

static void normalise_advantages(struct sample *samples, int64_t count)
{
    double mean = 0, square = 0;

    for (int64_t i = 0; i < count; i++)
        mean += samples[i].advantage / (double)count;
    for (int64_t i = 0; i < count; i++)
        square += pow(samples[i].advantage - mean, 2) / (double)count;
    for (int64_t i = 0; i < count; i++)
        samples[i].advantage = (samples[i].advantage - mean) / (sqrt(square) + 1e-8);
}

struct ppo_report ppo_learn(struct brain *brain, struct optimiser *optimiser,
                            struct sample *samples, int64_t count,
                            const struct ppo_settings *settings, struct random_stream *stream)
{
    int64_t *order = weir_new(int64_t, count);
    struct ppo_report sums = { 0 };
    double drawn = 0;

    normalise_advantages(samples, count);
    for (int64_t i = 0; i < count; i++)
        drawn += samples[i].drawn;
    for (int epoch = 0; epoch < settings->epochs; epoch++) {
        sums = (struct ppo_report){ 0 };
        for (int64_t i = 0; i < count; i++) {
            int64_t other = random_below(stream, i + 1);

            order[i] = order[other];
            order[other] = i;
        }
        for (int64_t at = 0; at < count; at += settings->batch) {
            int64_t end = min64(at + settings->batch, count);

            for (int64_t i = at; i < end; i++)
                ppo_loss(brain, &samples[order[i]], settings->entropy_bonus, 1 / (double)(end - at),
                         optimiser, &sums);
            adam_step(&optimiser->actor, &brain->actor, settings->rate);
            adam_step(&optimiser->critic, &brain->critic, CRITIC_RATE_FACTOR * settings->rate);
        }
    }
    free(order);
    if (!network_is_finite(&brain->actor) || !network_is_finite(&brain->critic))
        sums.divergence = NAN;
    return (struct ppo_report){ sums.divergence / fmax(drawn, 1), sums.entropy / fmax(drawn, 1) };
}
