#include "pool_lab/evidence/study.h"

#include <errno.h>
#include <fnmatch.h>
#include <strings.h>

#include "common/fail.h"
#include "pool_lab/evidence/rivals.h"

enum {
    QUICK_CHANNELS = 4,
    QUICK_SEGMENTS = 32
};

void study_release(struct study *study)
{
    WEIR_EACH (at, &study->scenes) {
        struct scene *scene = *at;

        WEIR_EACH (result, &scene->results) {
            free((*result)->label);
            free(*result);
        }
        for (int seed = 0; seed < study->seeds; seed++)
            free(scene->isolated[seed]);
        free(scene->results.at);
        free(scene);
    }
    WEIR_EACH (trace, &study->traces)
        trace_destroy(*trace);
    for (int kind = 0; kind < MODEL_KINDS; kind++)
        free(study->models[kind]);
    free(study->traces.at);
    free(study->scenes.at);
    evidence_release(&study->evidence);
}

static const char *known_name(const char *name, const char *const *names)
{
    while (*names && strcasecmp(*names, name) != 0)
        names++;
    return *names;
}

static void add_name(const char **names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    *names = name;
}

void study_choose(struct study *study, const char *policy, bool rivals)
{
    const char *name = rivals ? known_name(policy, rival_names) : NULL;

    if (!name && !(name = known_name(policy, policy_names))) {
        policy_find(policy, &study->err);
        study->rc = -EDOM;
    } else {
        add_name(study->policies, name);
    }
}

bool study_wants(const struct study *study, const char *policy)
{
    return !study->policies[0] || known_name(policy, study->policies);
}

void study_offer(struct study *study, const char *policy)
{
    add_name(study->offered, policy);
}

bool study_was_offered(const struct study *study, const char *policy)
{
    return known_name(policy, study->offered);
}

const struct model *study_model(struct study *study, enum model_kind kind)
{
    if (study->rc == 0 && !study->model_folder)
        study->rc =
            weir_fail(&study->err, -ENOENT, "cannot find the shipped models; give --models DIR");
    if (study->rc == 0 && !study->models[kind])
        study->rc = model_load(study->model_folder, kind, &study->models[kind], &study->err);
    return study->rc == 0 ? study->models[kind] : NULL;
}

/* Ageing takes most of a short run, and grows with the segments. */
static void shrink(struct scenario *s)
{
    s->channels = (int)min64(s->channels, max64(QUICK_CHANNELS, s->tenant_count));
    s->segments = QUICK_SEGMENTS * (int)divide_up(s->tenant_count, s->channels);
    s->warm_up_ns = s->duration_ns = 3 * PAPER_WINDOW_NS;
}

bool study_admits(const struct study *study, const char *name)
{
    return study->rc == 0 && (!study->only || fnmatch(study->only, name, FNM_EXTMATCH) == 0);
}

void study_stage(struct study *study, struct scenes *scenes, const char *name,
                 const struct scenario *scenario, enum mischief mischief)
{
    struct scene *scene = NULL;

    if (!study_admits(study, name))
        return;
    WEIR_EACH (known, &study->scenes)
        if (strcmp((*known)->name, name) == 0)
            scene = *known;
    if (!scene) {
        *weir_push(&study->scenes) = scene = weir_new(struct scene, 1);
        snprintf(scene->name, sizeof(scene->name), "%s", name);
        scene->scenario = *scenario;
        scene->mischief = mischief;
        if (study->quick)
            shrink(&scene->scenario);
    }
    scenes->at[scenes->count++] = scene;
}

const char *contender_label(const struct contender *contender)
{
    return contender->label ? contender->label : contender->policy;
}

struct result *scene_result(const struct scene *scene, const char *label)
{
    WEIR_EACH (result, &scene->results)
        if (strcmp((*result)->label, label) == 0)
            return *result;
    return NULL;
}

struct series study_series(const struct study *study, const struct scenes *scenes,
                           const char *label, enum figure figure)
{
    struct series means = { .count = scenes->count > 0 && study->rc == 0 ? study->seeds : 0 };
    bool geometric = figure_kinds[figure].unit == UNIT_FACTOR;

    for (int i = 0; i < scenes->count; i++) {
        const struct result *result = scene_result(scenes->at[i], label);

        if (!result)
            return (struct series){ 0 };
        for (int seed = 0; seed < means.count; seed++) {
            double value = result->figures[seed][figure];

            means.at[seed] += (geometric ? log(value) : value) / scenes->count;
        }
    }
    for (int seed = 0; geometric && seed < means.count; seed++)
        means.at[seed] = exp(means.at[seed]);
    return means;
}

struct series study_ratio(const struct study *study, const struct scenes *scenes, const char *label,
                          const char *base, enum figure figure)
{
    struct series above = study_series(study, scenes, label, figure);
    struct series below = study_series(study, scenes, base, figure);

    return series_over(&above, &below);
}

const enum figure study_bargain[] = { FIGURE_GAIN, FIGURE_P99, FIGURE_NONE };

void study_put_figures(const struct study *study, struct sheet *sheet, const struct scenes *scenes,
                       const char *label, const enum figure *figures)
{
    for (; *figures; figures++) {
        struct series series = study_series(study, scenes, label, *figures);

        sheet_put(sheet, figure_kinds[*figures].heading, figure_kinds[*figures].unit, &series);
    }
}

bool study_put_row(const struct study *study, struct sheet *sheet, const char *name,
                   const struct scenes *scenes, const char *label, const enum figure *figures)
{
    if (study_series(study, scenes, label, FIGURE_GAIN).count == 0)
        return false;
    sheet_put_text(sheet, "Tenants", name);
    sheet_put_text(sheet, "Policy", label);
    study_put_figures(study, sheet, scenes, label, figures);
    return true;
}

void study_compare(struct study *study, struct sheet sheet, const struct scenes *scenes,
                   const struct contender *contenders, const enum figure *figures)
{
    struct sheet *added = evidence_add(&study->evidence, sheet);

    study_run(study, scenes, contenders);
    for (int i = 0; i < scenes->count; i++) {
        struct scenes one = scenes_one(scenes, i);

        for (const struct contender *c = contenders; c->policy; c++)
            study_put_row(study, added, one.at[0]->name, &one, contender_label(c), figures);
    }
}
