/* A study's work, in three rounds: the lessons, the runs that set the targets, and the rest. */
#include "common/fail.h"
#include "pool_lab/evidence/rivals.h"
#include "pool_lab/evidence/study.h"
#include "pool_lab/train/training.h"
#include "sim/parallel_for.h"

struct player {
    const struct contender *contender;
    struct model *model; /* NULL if the policy has none */
};

struct run {
    const struct player *player;
    struct scene *scene;
    struct result *result;
    int seed; /* from 0 */
};

struct round {
    struct study *study;
    WEIR_ARRAY(struct player) players;
    WEIR_ARRAY(struct run) runs;
};

/* The critic's inputs beyond the actor's were 0 in training, so their weights are still random. */
static void clear_neighbour_weights(struct brain *brain)
{
    for (int i = brain->shape.inputs * NETWORK_HIDDEN;
         i < brain->shape.critic_inputs * NETWORK_HIDDEN; i++)
        brain->critic.weights[i] = 0;
}

static struct model *model_for(struct study *study, const struct contender *contender)
{
    for (int kind = 0; kind < MODEL_KINDS; kind++) {
        if (strcmp(contender->policy, model_names[kind]) != 0 || !study_model(study, kind))
            continue;
        struct model *model = model_create(kind, 1);

        if (!contender->untrained)
            *model = *study->models[kind];
        if (contender->options.central_critic)
            clear_neighbour_weights(&model->brain);
        return model;
    }
    return NULL;
}

static int teach(void *context, int64_t index, struct weir_error *err)
{
    const struct player *player = &((struct round *)context)->players.at[index];
    const struct contender *c = player->contender;
    /* One seed for all, so that they meet the same workloads. It is not that of the shipped models.
     */
    struct training training = { .seed = 1000,
                                 .iterations = c->lessons,
                                 .threads = 1,
                                 .options = c->options,
                                 .tenants = c->finetuned_tenant,
                                 .tenant_count = c->finetuned_tenant != NULL,
                                 .only_these = true,
                                 .fine_tuning = true };

    if (!player->model || c->lessons == 0)
        return 0;
    player->model->iterations = 0;
    return training_run(&training, player->model, err);
}

static struct scenario scenario_of(const struct run *run)
{
    const struct contender *c = run->player->contender;
    const struct outcome *isolated = run->scene->isolated[run->seed];
    struct scenario s = run->scene->scenario;

    s.seed = run->seed + 1;
    s.slack = c->slack > 0 ? c->slack : SUITE_SLACK;
    s.guard = c->unguarded ? SCENARIO_GUARD_OFF : SCENARIO_GUARD_AUTO;
    if (isolated) {
        /* Setting targets writes to the outcome, which other threads are reading. */
        size_t bytes = sizeof(*isolated) + s.tenant_count * sizeof(*isolated->tenants);
        struct outcome *copy = memcpy(weir_new(char, bytes), isolated, bytes);

        scenario_set_targets(&s, copy);
        free(copy);
    }
    return s;
}

static int play(void *context, int64_t index, struct weir_error *err)
{
    const struct run *run = &((struct round *)context)->runs.at[index];
    const struct contender *c = run->player->contender;
    struct outcome **isolated = &run->scene->isolated[run->seed];
    struct scenario scenario = scenario_of(run);
    struct policy_setup setup = { scenario.seed, .model = run->player->model,
                                  .options = c->options };
    struct policy *policy;
    struct weir_error cause;
    struct record record;
    int rc = rival_create(c->policy, &setup, &policy, err);

    if (rc < 0)
        return rc;
    rc = trial_run(&scenario, run->scene->mischief, c->policy, policy, &record, &cause);
    policy_destroy(policy);
    if (rc < 0)
        return weir_fail(err, rc, "%s, %.60s, seed %d: %.200s", run->scene->name,
                         contender_label(c), run->seed + 1, cause.text);
    if (!*isolated)
        scenario_set_targets(&scenario, *isolated = record.outcome);
    figures_take(&record, *isolated, run->result->figures[run->seed]);
    if (record.outcome != *isolated)
        free(record.outcome);
    return 0;
}

static void enter(struct round *round, const struct scenes *scenes, const struct player *player)
{
    const char *label = contender_label(player->contender);

    for (int i = 0; i < scenes->count; i++) {
        if (scene_result(scenes->at[i], label))
            continue;
        struct result *result = weir_new(struct result, 1);

        result->label = weir_copy(label);
        *weir_push(&scenes->at[i]->results) = result;
        for (int seed = 0; seed < round->study->seeds; seed++)
            *weir_push(&round->runs) = (struct run){ player, scenes->at[i], result, seed };
    }
}

static void perform(struct round *round, const char *unit, parallel_task *task, int64_t count)
{
    struct study *study = round->study;

    if (study->rc == 0)
        study->rc = parallel_for(study->threads, unit, task, round, count, &study->err);
    round->runs.count = 0;
}

void study_run(struct study *study, const struct scenes *scenes, const struct contender *contenders)
{
    struct contender isolated = { .policy = POLICY_ISOLATION };
    struct player isolation = { .contender = &isolated };
    struct round round = { .study = study };

    for (const struct contender *c = contenders; c->policy && scenes->count > 0; c++) {
        study_offer(study, c->policy);
        if (study_wants(study, c->policy))
            *weir_push(&round.players) = (struct player){ c, model_for(study, c) };
    }
    perform(&round, "models", teach, study->quick ? 0 : round.players.count);
    enter(&round, scenes, &isolation);
    perform(&round, "runs in isolation", play, round.runs.count);
    WEIR_EACH (player, &round.players)
        enter(&round, scenes, player);
    perform(&round, "runs", play, round.runs.count);
    WEIR_EACH (player, &round.players)
        free(player->model);
    free(round.players.at);
    free(round.runs.at);
}
