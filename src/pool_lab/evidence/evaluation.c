#include "pool_lab/evidence/evaluation.h"

#include <errno.h>

#include "common/fail.h"
#include "pool_lab/evidence/parity.h"
#include "pool_lab/evidence/scenario_builder.h"

enum group {
    PAPER,
    OTHER_PAIRS,
    PAIRS,
    EIGHT,
    MANY,
    EVERYTHING,
    GROUPS
};

static const char *const group_names[] = { "the paper's pairs", "the other pairs", "all pairs",
                                           "8 tenants", "16 to 64 tenants" };

static const struct contender candidates[] = {
    { .policy = "rule" }, { .policy = "fleetio" }, { .policy = "weir" }, { 0 }
};

static void stage(struct study *study, struct scenes *groups)
{
    for (const struct suite_mix *mix = suite_mixes; mix->tenants; mix++) {
        enum group own = mix->group == SUITE_PAPER   ? PAPER
                         : mix->group != SUITE_CROWD ? OTHER_PAIRS
                         : mix->tenants == 8         ? EIGHT
                                                     : MANY;
        struct scenes staged = { 0 };

        if (mix->group == SUITE_TRACES && !study->trace_folder)
            continue;
        scenario_builder_stage(study, &staged, mix, SUITE_CHANNELS);
        for (enum group group = 0; group < GROUPS && staged.count > 0; group++)
            if (group == own || group == EVERYTHING || (group == PAIRS && own < PAIRS))
                groups[group].at[groups[group].count++] = staged.at[0];
    }
}

/* For a study with nothing staged: fails it if that is for want of the traces. */
static void blame_missing_traces(struct study *study)
{
    for (const struct suite_mix *mix = suite_mixes; mix->tenants; mix++) {
        char *name = scenario_builder_name(mix);

        if (mix->group == SUITE_TRACES && study_admits(study, name))
            study->rc = weir_fail(&study->err, -EDOM,
                                  "--only: '%.60s' matches only pairs that replay a public trace, "
                                  "such as %s; give the folder of those traces with --traces DIR",
                                  study->only, name);
        free(name);
    }
}

static void run_all(struct study *study, const struct scenes *groups)
{
    struct contender all[STUDY_POLICIES] = { 0 };

    for (int i = 0; policy_names[i]; i++)
        all[i].policy = policy_names[i];
    /* To save time the baselines skip the other pairs, unless they are asked for by name. */
    for (enum group group = 0; group < EVERYTHING; group++)
        if (group != PAIRS)
            study_run(study, &groups[group],
                      group == OTHER_PAIRS && !study->policies[0] ? candidates : all);
}

static void put_goal(const struct study *study, struct sheet *sheet, const char *name,
                     const struct scenes *scenes, enum figure figure, double bound)
{
    bool at_least = figure == FIGURE_GAIN;
    char text[64];

    if (scenes->count == 0)
        return;
    sheet_put_text(sheet, "Tenants", name);
    snprintf(text, sizeof(text), "%s %s %.*f", figure_kinds[figure].heading, at_least ? "≥" : "≤",
             figure == FIGURE_DECISION ? 0 : 2, bound);
    sheet_put_text(sheet, "Goal", text);
    for (const struct contender *c = candidates; c->policy; c++) {
        if (!study_wants(study, c->policy))
            continue;
        snprintf(text, sizeof(text), figure == FIGURE_DECISION ? "%s, frozen" : "%s", c->policy);
        struct series series = study_series(study, scenes, text, figure);

        sheet_put(sheet, c->policy, figure_kinds[figure].unit, &series);
        if (!study->only)
            sheet_judge(sheet, at_least ? bound : 0, at_least ? INFINITY : bound);
    }
}

static void put_goals(struct study *study, const struct scenes *groups)
{
    static const struct contender frozen[] = {
        { "rule", "rule, frozen", .options.frozen = true },
        { "fleetio", "fleetio, frozen", .options.frozen = true },
        { "weir", "weir, frozen", .options.frozen = true },
        { 0 },
    };
    struct sheet *sheet = evidence_add(
        &study->evidence,
        (struct sheet){ "Goals", .note = "Geometric means; a verdict is on the median. A decision "
                                         "is one agent's, without fine-tuning, in this machine's "
                                         "real CPU time. The experiment cold-start has the goal "
                                         "for a workload of a new kind." });
    struct scenes first = scenes_one(&groups[EVERYTHING], 0);

    for (enum group group = 0; group < EVERYTHING; group++) {
        bool crowd = group > PAIRS;

        put_goal(study, sheet, group_names[group], &groups[group], FIGURE_GAIN, crowd ? 1.3 : 1.4);
        put_goal(study, sheet, group_names[group], &groups[group], FIGURE_P99, crowd ? 1.25 : 1.15);
    }
    study_run(study, &first, frozen);
    put_goal(study, sheet, first.at[0]->name, &first, FIGURE_DECISION, 50);
}

static void put_summary(struct study *study, const struct scenes *groups)
{
    static const enum figure figures[] = { FIGURE_GAIN, FIGURE_P99, FIGURE_LATE,
                                           FIGURE_ADDED_AMPLIFICATION, FIGURE_NONE };
    struct sheet *sheet = evidence_add(
        &study->evidence, (struct sheet){ "Summary", "Means over each group, geometric for ratios.",
                                          "P99", .y = "Utilisation" });

    for (enum group group = 0; group < EVERYTHING; group++)
        for (const char *const *name = policy_names; *name; name++)
            study_put_row(study, sheet, group_names[group], &groups[group], *name, figures);
}

/* A row for each scene, and a column for each policy. */
static void put_each(struct study *study, struct sheet heading, const struct scenes *scenes,
                     enum figure figure, enum figure of_isolation)
{
    struct sheet *sheet = evidence_add(&study->evidence, heading);

    for (int i = 0; i < scenes->count; i++) {
        struct scenes one = scenes_one(scenes, i);

        sheet_put_text(sheet, "Tenants", one.at[0]->name);
        for (const char *const *name = policy_names; *name; name++) {
            bool isolation = strcmp(*name, POLICY_ISOLATION) == 0;
            enum figure shown = isolation ? of_isolation : figure;
            struct series series = study_series(study, &one, *name, shown);

            if (isolation || study_wants(study, *name))
                sheet_put(sheet, *name, figure_kinds[shown].unit, &series);
        }
    }
}

void evaluation_run(struct study *study)
{
    struct scenes groups[GROUPS] = { 0 };

    stage(study, groups);
    if (groups[EVERYTHING].count == 0) {
        blame_missing_traces(study);
        return;
    }
    run_all(study, groups);
    put_goals(study, groups);
    put_summary(study, groups);
    parity_run(study, groups, group_names, PAIRS + 1);
    put_each(
        study,
        (struct sheet){ "Utilisation", .note = "That of hardware, and the others' ratios to it." },
        &groups[EVERYTHING], FIGURE_GAIN, FIGURE_UTILIZATION);
    put_each(study,
             (struct sheet){ "P99", .note = "The slowest latency tenant's under hardware, and the "
                                            "worst ratio of any to its own." },
             &groups[EVERYTHING], FIGURE_P99, FIGURE_P99_TIME);
}
