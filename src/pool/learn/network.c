#include "pool/learn/network.h"

#include <string.h>

enum {
    LAYERS = 3
};

#define MEAN_DECAY 0.9
#define SQUARE_DECAY 0.999
#define MOST_WEIGHT 1e6

struct layer {
    int inputs, outputs, first_weight;
};

static struct layer layer_of(const struct network *network, int index)
{
    int first = (network->inputs + 1) * NETWORK_HIDDEN;

    if (index == 0)
        return (struct layer){ network->inputs, NETWORK_HIDDEN, 0 };
    if (index == 1)
        return (struct layer){ NETWORK_HIDDEN, NETWORK_HIDDEN, first };
    return (struct layer){ NETWORK_HIDDEN, network->outputs,
                           first + (NETWORK_HIDDEN + 1) * NETWORK_HIDDEN };
}

int network_weight_count(const struct network *network)
{
    return layer_of(network, LAYERS - 1).first_weight + (NETWORK_HIDDEN + 1) * network->outputs;
}

double *network_output_biases(struct network *network)
{
    return network->weights + network_weight_count(network) - network->outputs;
}

void network_reset(struct network *network, int inputs, int outputs, struct random_stream *stream)
{
    memset(network, 0, sizeof(*network));
    network->inputs = inputs;
    network->outputs = outputs;
    for (int index = 0; index < LAYERS; index++) {
        struct layer layer = layer_of(network, index);
        double reach = sqrt(3.0 / layer.inputs) * (index == LAYERS - 1 ? 0.01 : 1);

        for (int i = 0; i < layer.inputs * layer.outputs; i++)
            network->weights[layer.first_weight + i] =
                (float)(reach * (2 * random_uniform(stream) - 1));
    }
}

static bool are_finite(const double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        if (!(fabs(numbers[i]) < MOST_WEIGHT))
            return false;
    }
    return true;
}

bool network_is_finite(const struct network *network)
{
    return are_finite(network->weights, network_weight_count(network));
}

static void add_scaled(double *restrict sum, const double *restrict row, double scale, int count)
{
    for (int i = 0; i < count; i++)
        sum[i] += scale * row[i];
}

/* tanh, at the price of one exp. */
static double squash(double value)
{
    return 1 - 2 / (exp(2 * value) + 1);
}

void network_forward(const struct network *network, const double *inputs, struct network_pass *pass)
{
    for (int index = 0; index < LAYERS; index++) {
        struct layer layer = layer_of(network, index);
        const double *row = network->weights + layer.first_weight;
        double *outputs = index < LAYERS - 1 ? pass->hidden[index] : pass->outputs;

        memcpy(outputs, row + layer.inputs * layer.outputs, layer.outputs * sizeof(*outputs));
        for (int i = 0; i < layer.inputs; i++, row += layer.outputs)
            add_scaled(outputs, row, inputs[i], layer.outputs);
        for (int i = 0; i < layer.outputs && index < LAYERS - 1; i++)
            outputs[i] = squash(outputs[i]);
        inputs = outputs;
    }
}

void network_backward(const struct network *network, const double *inputs,
                      const struct network_pass *pass, const double *slopes, double *gradient)
{
    double hidden_slopes[LAYERS - 1][NETWORK_HIDDEN] = { 0 };

    for (int index = LAYERS - 1; index >= 0; index--) {
        struct layer layer = layer_of(network, index);
        const double *below = index > 0 ? pass->hidden[index - 1] : inputs;
        const double *weights = network->weights + layer.first_weight;
        double *row = gradient + layer.first_weight;

        for (int i = 0; i < layer.inputs; i++, row += layer.outputs)
            add_scaled(row, slopes, below[i], layer.outputs);
        add_scaled(row, slopes, 1, layer.outputs);
        if (index == 0)
            return;

        double *slopes_below = hidden_slopes[index - 1];

        for (int j = 0; j < layer.outputs; j++) {
            for (int i = 0; i < NETWORK_HIDDEN; i++)
                slopes_below[i] += weights[i * layer.outputs + j] * slopes[j];
        }
        for (int i = 0; i < NETWORK_HIDDEN; i++)
            slopes_below[i] *= 1 - below[i] * below[i];
        slopes = slopes_below;
    }
}

void adam_step(struct adam *adam, struct network *network, double rate)
{
    int count = network_weight_count(network);
    double length = 0, steps = (double)++adam->steps;

    for (int i = 0; i < count; i++)
        length += adam->gradient[i] * adam->gradient[i];

    double scale = 1 / fmax(sqrt(length), 1);

    rate *= sqrt(1 - pow(SQUARE_DECAY, steps)) / (1 - pow(MEAN_DECAY, steps));
    for (int i = 0; i < count; i++) {
        double slope = scale * adam->gradient[i];
        double mean = adam->mean[i] + (1 - MEAN_DECAY) * (slope - adam->mean[i]);
        double square = adam->square[i] + (1 - SQUARE_DECAY) * (slope * slope - adam->square[i]);

        /* Files hold floats, so training that is resumed from one goes on exactly. */
        adam->mean[i] = (float)mean;
        adam->square[i] = (float)square;
        network->weights[i] = (float)(network->weights[i] - rate * mean / (sqrt(square) + 1e-8));
        adam->gradient[i] = 0;
    }
}

static json_t *numbers_to_json(const double *numbers, int count)
{
    json_t *array = json_array();

    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_real(numbers[i]));
    return array;
}

static bool numbers_from_json(const json_t *array, double *numbers, int count)
{
    if ((int)json_array_size(array) != count)
        return false;
    for (int i = 0; i < count; i++) {
        const json_t *number = json_array_get(array, i);

        numbers[i] = json_is_number(number) ? (float)json_number_value(number) : NAN;
    }
    return are_finite(numbers, count);
}

json_t *network_to_json(const struct network *network)
{
    return numbers_to_json(network->weights, network_weight_count(network));
}

bool network_from_json(const json_t *json, int inputs, int outputs, struct network *network)
{
    memset(network, 0, sizeof(*network));
    network->inputs = inputs;
    network->outputs = outputs;
    return numbers_from_json(json, network->weights, network_weight_count(network));
}

json_t *adam_to_json(const struct adam *adam, const struct network *network)
{
    int count = network_weight_count(network);

    return json_pack("{sI so so}", "steps", (json_int_t)adam->steps, "mean",
                     numbers_to_json(adam->mean, count), "square",
                     numbers_to_json(adam->square, count));
}

bool adam_from_json(const json_t *json, const struct network *network, struct adam *adam)
{
    int count = network_weight_count(network);

    memset(adam, 0, sizeof(*adam));
    adam->steps = json_integer_value(json_object_get(json, "steps"));
    return adam->steps >= 0 &&
           numbers_from_json(json_object_get(json, "mean"), adam->mean, count) &&
           numbers_from_json(json_object_get(json, "square"), adam->square, count);
}
