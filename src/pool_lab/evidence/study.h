/* Policies on scenes, over several seeds. Each run is made once, on any number of threads with the
 * same result. After a failure nothing more is run, and `rc` and `err` tell why. */
#ifndef WEIR_POOL_STUDY_H
#define WEIR_POOL_STUDY_H

#include "pool/policy/model.h"
#include "pool_lab/evidence/figures.h"
#include "pool_lab/evidence/report.h"
#include "pool_lab/evidence/suite.h"

enum {
    STUDY_POLICIES = 16,
    STUDY_SCENES = 32
};

/* A way to run a scene. Lists of them end with one that has no policy. */
struct contender {
    const char *policy;
    const char *label; /* optional, for a policy as it ships; results are kept by this name */
    struct agent_options options;
    double slack; /* 0 for SUITE_SLACK */
    bool unguarded, untrained;
    int lessons;                           /* iterations of training that its model gets first */
    const struct tenant *finetuned_tenant; /* optional: the only workload of its kind in those */
};

struct result {
    char *label;
    double figures[SERIES_SEEDS][FIGURES];
};

struct scene {
    char name[96];
    struct scenario scenario;
    enum mischief mischief;
    struct outcome *isolated[SERIES_SEEDS];
    WEIR_ARRAY(struct result *) results;
};

/* Start from { 0 }. */
struct scenes {
    int count;
    struct scene *at[STUDY_SCENES];
};

/* Start from zeros, and set the first group of fields. */
struct study {
    const char *trace_folder, *model_folder; /* NULL if unknown */
    const char *only;                        /* optional: a shell pattern for the scenes' names */
    const char *policies[STUDY_POLICIES];    /* none for all */
    int seeds, threads;                      /* 0 threads for one on each core */
    bool quick;                              /* small pools, short runs and no lessons */

    int rc;
    struct weir_error err;
    struct evidence evidence;
    struct model *models[MODEL_KINDS];
    WEIR_ARRAY(struct scene *) scenes;
    WEIR_ARRAY(struct trace *) traces;
    /* The policies that study_run was offered for some scene, chosen or not. It may be cleared. */
    const char *offered[STUDY_POLICIES];
};

void study_release(struct study *study);

/* --- Setting up --- */

/* Adds a policy to those that are run. Ignores letter case. Only experiments have rivals. */
void study_choose(struct study *study, const char *policy, bool rivals);
bool study_wants(const struct study *study, const char *policy);

/* Adds a policy to `offered`. */
void study_offer(struct study *study, const char *policy);
bool study_was_offered(const struct study *study, const char *policy);

/* The shipped one; NULL after a failure. */
const struct model *study_model(struct study *study, enum model_kind kind);

/* False after a failure, and for a scene that `only` leaves out. */
bool study_admits(const struct study *study, const char *name);

/* Adds the scene of that name to `scenes`, if it is admitted. */
void study_stage(struct study *study, struct scenes *scenes, const char *name,
                 const struct scenario *scenario, enum mischief mischief);

/* --- Running, and reading --- */

/* Leaves out the policies that were not chosen. `hardware` always runs, as it sets the targets. */
void study_run(struct study *study, const struct scenes *scenes,
               const struct contender *contenders);

const char *contender_label(const struct contender *contender);

/* Each seed's mean over the scenes, which is geometric for a factor. It is empty unless that label
 * has run on all of them. */
struct series study_series(const struct study *study, const struct scenes *scenes,
                           const char *label, enum figure figure);

/* One label's series over another's. */
struct series study_ratio(const struct study *study, const struct scenes *scenes, const char *label,
                          const char *base, enum figure figure);

/* Utilisation, and the P99 that paid for it. Like all lists of figures, it ends with FIGURE_NONE.
 */
extern const enum figure study_bargain[];

void study_put_figures(const struct study *study, struct sheet *sheet, const struct scenes *scenes,
                       const char *label, const enum figure *figures);

/* Adds a row, which the caller may lengthen; false, and no row, if its series are empty. */
bool study_put_row(const struct study *study, struct sheet *sheet, const char *name,
                   const struct scenes *scenes, const char *label, const enum figure *figures);

/* Runs them, and adds a sheet with a row for each scene and contender. */
void study_compare(struct study *study, struct sheet sheet, const struct scenes *scenes,
                   const struct contender *contenders, const enum figure *figures);

static inline struct scenes scenes_one(const struct scenes *scenes, int index)
{
    return (struct scenes){ 1, { scenes->at[index] } };
}

/* NULL if that label has not run. */
struct result *scene_result(const struct scene *scene, const char *label);

#endif
