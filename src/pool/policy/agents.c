#include "pool/policy/agents.h"

#include "common/fail.h"
#include "common/memory.h"
#include "pool/policy/rule.h"
#include "pool/policy/volume_table.h"

#define MOST_DIVERGENCE 0.5 /* by one fine-tuning */
#define MOST_DRIFT 10.0     /* from the model, by all of them */

enum {
    MOST_TUNING_SAMPLES = 200
};

/* Only what it uses of this is ever touched. */
struct learner {
    int64_t windows;
    int sample_count;
    bool tuned; /* it has a brain of its own */
    struct sample samples[MOST_TUNING_SAMPLES + 1];
    struct brain brain;
    struct optimiser optimiser;
};

struct agents {
    struct policy policy;
    const struct scheme *scheme;
    struct agent_options options;
    struct model model;
    struct random_stream stream;
    struct volume_table learners, memories, samples;
    struct policy *fallback; /* once learning has diverged */
    void (*record)(void *recorder, int index, const struct sample *sample);
    void *recorder;
};

static void draw_towards(struct network *network, const struct network *home, double share)
{
    for (int i = 0, count = network_weight_count(network); i < count; i++)
        network->weights[i] += share * (home->weights[i] - network->weights[i]);
}

/* `next` is the state in which its samples end. Returns whether it is still sound. */
static bool fine_tune(struct agents *agents, struct learner *learner, const struct sample *next)
{
    const struct scheme *scheme = agents->scheme;
    const struct ppo_settings settings = { .rate = 1e-4, .batch = 32, .epochs = 2 };
    int kept = scheme->tuning_samples - scheme->tuning_period;

    if (!learner->tuned)
        learner->brain = agents->model.brain;
    learner->tuned = true;
    learner->samples[learner->sample_count] = *next;
    ppo_appraise(&learner->brain, learner->samples, learner->sample_count + 1, scheme->discount);

    struct ppo_report report = ppo_learn(&learner->brain, &learner->optimiser, learner->samples,
                                         learner->sample_count, &settings, &agents->stream);

    draw_towards(&learner->brain.actor, &agents->model.brain.actor, scheme->homesickness);
    if (learner->sample_count > kept) {
        memmove(learner->samples, learner->samples + learner->sample_count - kept,
                kept * sizeof(*learner->samples));
        learner->sample_count = kept;
    }
    return report.divergence < MOST_DIVERGENCE &&
           brain_divergence(&learner->brain, &agents->model.brain, next->inputs) < MOST_DRIFT;
}

/* `last` has its reward by now, and `next` its inputs. Returns whether the agent is still sound. */
static bool step(struct agents *agents, struct learner *learner, int index,
                 const struct sample *last, struct sample *next)
{
    bool acted = learner->windows > 0, sound = true;

    if (acted && agents->record)
        agents->record(agents->recorder, index, last);
    if (acted && !agents->options.frozen) {
        learner->samples[learner->sample_count++] = *last;
        if (learner->windows % agents->scheme->tuning_period == 0)
            sound = fine_tune(agents, learner, next);
    }
    learner->windows++;
    bool explores =
        agents->record || random_uniform(&agents->stream) < agents->scheme->exploring_share;

    brain_choose(learner->tuned ? &learner->brain : &agents->model.brain, next,
                 explores ? &agents->stream : NULL);
    return sound && isfinite(next->log_chance);
}

static void fall_back(struct agents *agents)
{
    weir_warn("the learning of policy %s has diverged; rule takes over", agents->policy.name);
    agents->fallback = rule_create(NULL);
    agents->policy.name = agents->fallback->name;
    agents->policy.window_ns = agents->fallback->window_ns;
}

static bool consult(struct agents *agents, const struct observation *rows, int count,
                    struct action *actions)
{
    struct learner *learners =
        volume_table_align(&agents->learners, rows, count, sizeof(*learners));
    struct sample *last = weir_new(struct sample, count);
    double rewards[POOL_VOLUMES];
    struct round round = { &agents->model,
                           &agents->options,
                           rows,
                           count,
                           volume_table_align(&agents->memories, rows, count,
                                              agents->scheme->memory_bytes),
                           volume_table_align(&agents->samples, rows, count, sizeof(struct sample)),
                           rewards };
    bool sound = true;

    memcpy(last, round.samples, count * sizeof(*last));
    agents->scheme->perceive(&round);
    for (int i = 0; i < count && sound; i++) {
        last[i].reward = rewards[i];
        sound = step(agents, &learners[i], i, &last[i], &round.samples[i]);
    }
    if (sound)
        agents->scheme->act(&round, actions);
    free(last);
    return sound;
}

static void decide(struct policy *policy, const struct observation *rows, int count,
                   struct action *actions)
{
    struct agents *agents = (struct agents *)policy;

    if (!agents->fallback && !consult(agents, rows, count, actions))
        fall_back(agents);
    if (agents->fallback)
        agents->fallback->decide(agents->fallback, rows, count, actions);
}

static void destroy(struct policy *policy)
{
    struct agents *agents = (struct agents *)policy;

    policy_destroy(agents->fallback);
    free(agents->learners.records);
    free(agents->memories.records);
    free(agents->samples.records);
}

struct policy *agents_create(const struct scheme *scheme, const struct policy_setup *setup,
                             const struct model *model)
{
    struct agents *agents = weir_new(struct agents, 1);

    agents->policy =
        (struct policy){ model_names[model->kind], scheme->window_ns, false, decide, destroy };
    agents->scheme = scheme;
    agents->options = setup->options;
    agents->model = *model;
    agents->stream = random_seeded(setup->seed, "agents");
    return &agents->policy;
}

void agents_record(struct policy *agents,
                   void (*record)(void *recorder, int index, const struct sample *sample),
                   void *recorder)
{
    ((struct agents *)agents)->record = record;
    ((struct agents *)agents)->recorder = recorder;
}
