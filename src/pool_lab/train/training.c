#include "pool_lab/train/training.h"

#include <errno.h>

#include "common/fail.h"
#include "pool/policy/agents.h"
#include "pool_lab/train/episode.h"
#include "sim/parallel_for.h"

enum {
    EPISODES = 4 /* in an iteration */
};

/* The paper's rate is 1e-4, over ten times as many samples as half an hour gives here. */
#define FIRST_RATE 1e-3
#define FIRST_ENTROPY_BONUS 0.01
#define FINE_TUNING_RATE 3e-4

typedef WEIR_ARRAY(struct sample) samples;

static int play(void *episodes, int64_t index, struct weir_error *err)
{
    return episode_play((struct episode *)episodes + index, err);
}

static void gather(const struct model *model, struct episode *episode, samples *all,
                   struct lesson *lesson)
{
    for (int i = 0; i < EPISODE_TENANTS; i++) {
        struct sample *trail = episode->trails[i].at;
        int64_t count = episode->trails[i].count;

        ppo_appraise(&model->brain, trail, count, model_scheme(model->kind)->discount);
        for (int64_t at = 0; at < count - 1; at++)
            *weir_push(all) = trail[at];
        free(trail);
    }
    lesson->utilization += episode->lesson.utilization / EPISODES;
    lesson->late_share += episode->lesson.late_share / EPISODES;
    lesson->cuts_per_minute += episode->lesson.cuts_per_minute / EPISODES;
}

static int learn(const struct training *training, struct model *model, struct optimiser *optimiser,
                 samples *all, struct random_stream *stream, struct lesson *lesson,
                 struct weir_error *err)
{
    double left = 1 - (double)model->iterations / (double)training->iterations;
    double rate = FIRST_RATE * (0.1 + 0.9 * left);
    double bonus = FIRST_ENTROPY_BONUS * fmax(2 * left - 1, 0);
    struct ppo_settings settings = { .rate = training->fine_tuning ? FINE_TUNING_RATE : rate,
                                     .entropy_bonus = training->fine_tuning ? 0 : bonus,
                                     .batch = (int)max64(all->count / 24, 32),
                                     .epochs = all->count < 4000 ? 4 : 2 };
    struct ppo_report report =
        ppo_learn(&model->brain, optimiser, all->at, all->count, &settings, stream);

    WEIR_EACH (sample, all)
        lesson->reward += sample->reward / (double)all->count;
    lesson->entropy = report.entropy;
    model->iterations++;
    return isfinite(report.divergence)
               ? 0
               : weir_fail(err, -ERANGE, "the training of %s has diverged; try another seed",
                           model_names[model->kind]);
}

int training_step(const struct training *training, struct model *model, struct optimiser *optimiser,
                  struct lesson *lesson, struct weir_error *err)
{
    struct random_stream stream =
        random_seeded(weir_mix(training->seed) + model->iterations, "training");
    struct episode *episodes = weir_new(struct episode, EPISODES);
    samples all = { 0 };

    for (int i = 0; i < EPISODES; i++)
        episodes[i] = (struct episode){ .training = training,
                                        .model = model,
                                        .seed = random_below(&stream, INT64_C(1) << 50) };

    int rc = parallel_for(training->threads, NULL, play, episodes, EPISODES, err);

    *lesson = (struct lesson){ 0 };
    for (int i = 0; i < EPISODES; i++)
        gather(model, &episodes[i], &all, lesson);
    if (rc == 0)
        rc = learn(training, model, optimiser, &all, &stream, lesson, err);
    free(all.at);
    free(episodes);
    return rc;
}

int training_run(const struct training *training, struct model *model, struct weir_error *err)
{
    struct optimiser *optimiser = weir_new(struct optimiser, 1);
    struct lesson lesson;
    int rc = 0;

    while (rc == 0 && model->iterations < training->iterations)
        rc = training_step(training, model, optimiser, &lesson, err);
    free(optimiser);
    return rc;
}
