#include "pool/policy/ssdkeeper.h"

#include "common/memory.h"
#include "pool/policy/baselines.h"
#include "pool/policy/measures.h"
#include "pool/policy/volume_table.h"

enum {
    FEATURES = SSDKEEPER_INPUTS / 2 /* its own, and the mean of the others' */
};

struct ssdkeeper {
    struct policy policy;
    struct network network;
    struct volume_table volume_table;
};

const struct brain_shape ssdkeeper_shape = { SSDKEEPER_INPUTS, 1, { SSDKEEPER_GIFTS } };

static bool is_known(const struct habit *habit)
{
    return habit->windows == SSDKEEPER_WINDOWS;
}

void habit_add(struct habit *habit, const struct observation *row)
{
    if (is_known(habit) || row->tally.requests == 0)
        return;
    habit->windows++;
    habit->seconds += window_s(row);
    habit->read_bytes += (double)row->tally.read_bytes;
    habit->write_bytes += (double)row->tally.write_bytes;
    habit->requests += (double)row->tally.requests;
    habit->free_share = row->free_share;
}

/* Each lies within about -1 and 1, and none depends on the size of the guarantee. */
static void add_features(const struct habit *habit, const struct observation *row, double weight,
                         double *sums)
{
    double guaranteed_bytes = (double)row->guaranteed_bytes_per_s * habit->seconds;
    double bytes = habit->read_bytes + habit->write_bytes;

    sums[0] += weight * log10(0.1 + 20 * habit->read_bytes / guaranteed_bytes);
    sums[1] += weight * log10(0.1 + 20 * habit->write_bytes / guaranteed_bytes);
    sums[2] += weight * log10(0.1 + bytes / habit->requests / (32 * KIB));
    sums[3] += weight * (2 * habit->free_share - 1);
}

bool ssdkeeper_inputs(const struct observation *rows, const struct habit *habits, int count,
                      int index, double inputs[SSDKEEPER_INPUTS])
{
    int others = -1;

    for (int i = 0; i < count; i++)
        others += is_known(&habits[i]);
    if (!is_known(&habits[index]) || others == 0)
        return false;
    memset(inputs, 0, SSDKEEPER_INPUTS * sizeof(*inputs));
    for (int i = 0; i < count; i++) {
        if (i == index)
            add_features(&habits[i], &rows[i], 1, inputs);
        else if (is_known(&habits[i]))
            add_features(&habits[i], &rows[i], 1.0 / others, inputs + FEATURES);
    }
    return true;
}

static int best_gift(const struct network *network, const double *inputs)
{
    struct network_pass pass;
    int best = 0;

    network_forward(network, inputs, &pass);
    for (int gift = 1; gift < SSDKEEPER_GIFTS; gift++)
        best = pass.outputs[gift] > pass.outputs[best] ? gift : best;
    return best;
}

/* Habits no longer change once they are known, so neither does what follows from them. */
static void split(struct policy *policy, const struct observation *rows, int count,
                  struct action *actions)
{
    struct ssdkeeper *keeper = (struct ssdkeeper *)policy;
    struct habit *habits = volume_table_align(&keeper->volume_table, rows, count, sizeof(*habits));
    double kept[POOL_VOLUMES], claims[POOL_VOLUMES], inputs[SSDKEEPER_INPUTS];
    double spare = count ? (double)rows->pool_bytes_per_s : 0, all_claims = 0;

    for (int i = 0; i < count; i++)
        habit_add(&habits[i], &rows[i]);
    for (int i = 0; i < count; i++) {
        const struct habit *habit = &habits[i];
        int gift = rows[i].may_lend && ssdkeeper_inputs(rows, habits, count, i, inputs)
                       ? best_gift(&keeper->network, inputs)
                       : 0;

        kept[i] = (double)rows[i].guaranteed_bytes_per_s * (1 - (double)gift / SSDKEEPER_GIFTS);
        claims[i] = gift == 0 && rows[i].may_borrow && is_known(habit)
                        ? (habit->read_bytes + habit->write_bytes) / habit->seconds
                        : 0;
        spare -= kept[i];
        all_claims += claims[i];
    }
    for (int i = 0; i < count; i++) {
        baseline_allot(&rows[i], kept[i] + (claims[i] > 0 ? spare * claims[i] / all_claims : 0),
                       &actions[i]);
    }
}

static void forget(struct policy *policy)
{
    free(((struct ssdkeeper *)policy)->volume_table.records);
}

struct policy *ssdkeeper_create(const struct policy_setup *setup, const struct model *model)
{
    struct ssdkeeper *keeper = weir_new(struct ssdkeeper, 1);

    (void)setup;
    keeper->policy = (struct policy){ "ssdkeeper", PAPER_WINDOW_NS, true, split, forget };
    keeper->network = model->brain.actor;
    return &keeper->policy;
}
