#include "pool_lab/evidence/parity.h"

enum {
    RUNGS = 5,
    USUAL_RUNG = 2
};

static const struct contender ladder[RUNGS] = {
    { "rule", "rule, slack 1.00", .slack = 1.00 }, { "rule", "rule, slack 1.08", .slack = 1.08 },
    [USUAL_RUNG] = { .policy = "rule" },           { "rule", "rule, slack 1.30", .slack = 1.30 },
    { "rule", "rule, slack 1.70", .slack = 1.70 },
};

static const char *const learners[] = { "fleetio", "weir" };

struct curve {
    int low, high; /* the rungs that have run */
    struct series p99s[RUNGS], gains[RUNGS];
};

static void climb(struct study *study, const struct scenes *scenes, struct curve *curve, int rung)
{
    study_run(study, scenes, (struct contender[]){ ladder[rung], { 0 } });
    curve->p99s[rung] = study_series(study, scenes, contender_label(&ladder[rung]), FIGURE_P99);
    curve->gains[rung] = study_series(study, scenes, contender_label(&ladder[rung]), FIGURE_GAIN);
}

/* Rungs are dear, so it takes only those that it needs to enclose every seed's P99. */
static void enclose(struct study *study, const struct scenes *scenes, struct curve *curve,
                    const struct series *p99)
{
    for (int seed = 0; seed < p99->count; seed++) {
        while (curve->low > 0 && p99->at[seed] <= curve->p99s[curve->low].at[seed])
            climb(study, scenes, curve, --curve->low);
        while (curve->high < RUNGS - 1 && p99->at[seed] > curve->p99s[curve->high].at[seed])
            climb(study, scenes, curve, ++curve->high);
    }
}

static void put_learner(struct study *study, struct sheet *sheet, const char *name,
                        const struct scenes *scenes, struct curve *curve, const char *learner)
{
    struct series p99 = study_series(study, scenes, learner, FIGURE_P99);
    struct series gain = study_series(study, scenes, learner, FIGURE_GAIN);

    enclose(study, scenes, curve, &p99);
    if (!study_put_row(study, sheet, name, scenes, learner, study_bargain))
        return;
    struct series rule = series_interpolate(&curve->p99s[curve->low], &curve->gains[curve->low],
                                            curve->high - curve->low + 1, &p99);
    struct series lead = series_over(&gain, &rule);

    sheet_put(sheet, "rule at that P99", UNIT_FACTOR, &rule);
    sheet_put(sheet, "Lead over rule", UNIT_FACTOR, &lead);
}

void parity_run(struct study *study, const struct scenes *groups, const char *const *names,
                int count)
{
    struct sheet *leads = evidence_add(
        &study->evidence,
        (struct sheet){
            "At equal P99",
            .note = "The utilisation of rule is interpolated, seed by "
                    "seed, between the slacks of the next table, or is that of a slack with no "
                    "greater P99 if that is more. Below all their P99s there is no figure." });
    struct sheet *rungs = evidence_add(
        &study->evidence,
        (struct sheet){ "The rule at other slacks", "Geometric means. Without a slack, it is 1.15.",
                        "P99", .y = "Utilisation" });

    for (int group = 0; group < count && study_wants(study, "rule"); group++) {
        struct curve curve = { USUAL_RUNG, .high = USUAL_RUNG };

        climb(study, &groups[group], &curve, USUAL_RUNG);
        for (int i = 0; i < WEIR_COUNT_OF(learners); i++)
            put_learner(study, leads, names[group], &groups[group], &curve, learners[i]);
        for (int rung = curve.low; rung <= curve.high && curve.low < curve.high; rung++)
            study_put_row(study, rungs, names[group], &groups[group],
                          contender_label(&ladder[rung]), study_bargain);
    }
}
