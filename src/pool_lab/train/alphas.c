#include "pool_lab/train/alphas.h"

#include "document/document.h"
#include "pool/policy/fleetio.h"
#include "pool_lab/train/kinds.h"

#define LEAST_ALPHA 0.005 /* the least that the paper found for a latency tenant */
#define MOST_ALPHA 0.5
#define MOST_LATE_SHARE 0.05

enum {
    BISECTIONS = 3,
    ITERATIONS_PER_TRIAL_ITERATION = 30
};

/* To the digits that a file keeps, so that training which is resumed goes on exactly. */
static void round_as_stored(struct clusters *clusters)
{
    json_t *exact = clusters_to_json(clusters);
    char *text = weir_need(json_dumps(exact, DOCUMENT_DIGITS));
    json_t *stored = json_loads(text, 0, NULL);

    clusters_from_json(stored, clusters);
    json_decref(exact);
    json_decref(stored);
    free(text);
}

void alphas_begin(const struct training *training, struct model *model)
{
    struct tenant central[CLUSTERS];

    kinds_fit(&model->clusters, training->seed, training->tenants, training->tenant_count, central);
    for (int i = 0; i < CLUSTERS; i++)
        model->clusters.at[i].alpha = FLEETIO_COMMON_ALPHA;
    round_as_stored(&model->clusters);
}

static int try_alpha(struct training trial, const struct model *model, double alpha, bool *holds,
                     struct weir_error *err)
{
    struct model *copy = weir_new(struct model, 1);
    struct optimiser *optimiser = weir_new(struct optimiser, 1);
    struct lesson lesson = { 0 };
    int rc = 0;

    *copy = *model;
    copy->iterations = 0;
    trial.options.fixed_alpha = true;
    trial.options.alpha = alpha;
    while (rc == 0 && copy->iterations < trial.iterations)
        rc = training_step(&trial, copy, optimiser, &lesson, err);
    *holds = lesson.late_share <= MOST_LATE_SHARE;
    free(optimiser);
    free(copy);
    return rc;
}

int alphas_tune(const struct training *training, struct model *model, struct weir_error *err)
{
    struct tenant central[CLUSTERS];
    struct clusters refitted;
    struct training trial = *training;
    int rc = 0;

    kinds_fit(&refitted, training->seed, training->tenants, training->tenant_count, central);
    trial.iterations = training->iterations / ITERATIONS_PER_TRIAL_ITERATION;
    trial.tenant_count = 1;
    trial.only_these = true;
    for (int i = 0; i < CLUSTERS && trial.iterations > 0; i++) {
        double low = LEAST_ALPHA,
               high = tenant_kind(&central[i]) == TENANT_LATENCY ? MOST_ALPHA : 0;
        bool holds;

        trial.tenants = &central[i];
        for (int step = 0; step < BISECTIONS && high > 0 && rc == 0; step++) {
            double middle = sqrt(low * high);

            rc = try_alpha(trial, model, middle, &holds, err);
            *(holds ? &high : &low) = middle;
        }
        model->clusters.at[i].alpha = high;
    }
    round_as_stored(&model->clusters);
    return rc;
}
