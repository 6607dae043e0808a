/* The usual warm-up is 30 of the paper's windows, so a usual run measures what follows them. A
 * tuned agent meets the same arrivals as a cold one, from the same state of the pool. */
#include "pool_lab/evidence/cold_start.h"

#include "pool/policy/fleetio.h"
#include "pool_lab/evidence/scenario_builder.h"
#include "pool_lab/train/profile.h"

#define NEAR 0.05
#define MOST_LATE_PERCENT 5 /* as in the paper's tuning */

enum {
    LESSONS = 4,
    STRANGER = 1 /* its place among the tenants */
};

/* The curriculum's latency tenants have requests of at most 64 KiB, and seldom go in order. */
static const struct preset strangers[] = {
    { "terasort+journal",
      "small appends, and hardly a read",
      { .least_blocks = 1,
        .most_blocks = 4,
        .doubling = 0.3,
        .jitter = 0.5,
        .phases = { { 2, 0.02, 0.05, 0.95 }, { 1, 0.05, 0.05, 0.95 } } } },
    { "terasort+stream",
      "large reads in order, on time",
      { .least_blocks = 32,
        .most_blocks = 64,
        .doubling = 0.3,
        .phases = { { 1, 0.15, 0.99, 0.9 } } } },
};

struct sheets {
    struct sheet *gaps, *stages, *kinds;
};

static void put_gap(const struct study *study, const struct sheets *sheets,
                    const struct scenes *one, const char *label, const char *best)
{
    static const char *const headings[TRIAL_STAGES] = { "1st", "2nd", "3rd", "4th", "5th", "6th" };
    const struct scenario *s = &one->at[0]->scenario;
    double stage_windows =
        (double)(s->warm_up_ns + s->duration_ns) / PAPER_WINDOW_NS / TRIAL_STAGES;
    bool shipped = strcmp(label, "weir") == 0 || strcmp(label, "fleetio") == 0;
    struct series windows = { .count = study->seeds };

    if (!study_put_row(study, sheets->gaps, one->at[0]->name, one, label, study_bargain))
        return;
    struct series gain = study_ratio(study, one, label, best, FIGURE_GAIN);
    struct series p99 = study_ratio(study, one, label, best, FIGURE_P99);

    sheet_put_text(sheets->gaps, "Best", best);
    sheet_put(sheets->gaps, "Utilisation/best", UNIT_FACTOR, &gain);
    if (shipped && !study->only)
        sheet_judge(sheets->gaps, 1 - NEAR, INFINITY);
    sheet_put(sheets->gaps, "P99/best", UNIT_FACTOR, &p99);
    if (shipped && !study->only)
        sheet_judge(sheets->gaps, 0, 1 + NEAR);
    sheet_put_text(sheets->stages, "Tenants", one->at[0]->name);
    sheet_put_text(sheets->stages, "Policy", label);
    for (int stage = 0; stage < TRIAL_STAGES; stage++) {
        struct series share = study_ratio(study, one, label, best, FIGURE_STAGE + stage);

        for (int seed = 0; seed < share.count; seed++)
            if (share.at[seed] < 1 - NEAR)
                windows.at[seed] = (stage + 1) * stage_windows;
        sheet_put(sheets->stages, headings[stage], UNIT_FACTOR, &share);
    }
    sheet_put(sheets->gaps, "Windows", UNIT_COUNT, &windows);
}

static double median_of(const struct study *study, const struct scenes *one,
                        const struct contender *contender, enum figure figure)
{
    struct series series = study_series(study, one, contender_label(contender), figure);

    return series_summary(&series).median;
}

static bool keeps_bound(const struct study *study, const struct scenes *one,
                        const struct contender *contender)
{
    return median_of(study, one, contender, FIGURE_LATE) <= MOST_LATE_PERCENT;
}

/* By utilisation if both keep the paper's bound, and else by lateness. */
static bool beats(const struct study *study, const struct scenes *one, const struct contender *a,
                  const struct contender *b)
{
    if (keeps_bound(study, one, a) && keeps_bound(study, one, b))
        return median_of(study, one, a, FIGURE_GAIN) > median_of(study, one, b, FIGURE_GAIN);
    return median_of(study, one, a, FIGURE_LATE) < median_of(study, one, b, FIGURE_LATE);
}

/* The first of `cold` is the shipped agent, which tuning may have failed to improve. */
static void put_gaps(struct study *study, const struct sheets *sheets, const struct scenes *one,
                     const struct contender *cold, const struct contender *tuned)
{
    if (!scene_result(one->at[0], tuned->label))
        return;
    study_run(study, one, cold);

    const char *best = contender_label(beats(study, one, cold, tuned) ? cold : tuned);

    put_gap(study, sheets, one, tuned->label, best);
    for (; cold->policy; cold++)
        put_gap(study, sheets, one, contender_label(cold), best);
}

/* The most utilisation within the paper's bound, or else the greatest alpha. */
static const struct contender *best_of(const struct study *study, const struct scenes *one,
                                       const struct contender *falling_alphas)
{
    const struct contender *best = falling_alphas;

    for (const struct contender *c = best + 1; c->policy; c++)
        if (keeps_bound(study, one, c) && beats(study, one, c, best))
            best = c;
    return best;
}

static struct contender with_alpha(const char *label, double alpha,
                                   const struct tenant *finetuned_tenant)
{
    return (struct contender){ "fleetio",
                               label,
                               { .fixed_alpha = true, .alpha = alpha },
                               .lessons = finetuned_tenant ? LESSONS : 0,
                               .finetuned_tenant = finetuned_tenant };
}

static void try_fleetio(struct study *study, const struct sheets *sheets, const struct scenes *one,
                        const struct tenant *finetuned_tenant)
{
    const struct contender tuned[] = {
        with_alpha("fleetio, tuned at α 0.25", 0.25, finetuned_tenant),
        with_alpha("fleetio, tuned at α 0.05", 0.05, finetuned_tenant),
        with_alpha("fleetio, tuned at α 0.01", 0.01, finetuned_tenant),
        { 0 }
    };

    study_run(study, one, tuned);

    const struct contender *best = best_of(study, one, tuned);
    const struct contender cold[] = {
        { .policy = "fleetio" },
        with_alpha("fleetio, α 0.01", FLEETIO_COMMON_ALPHA, NULL),
        with_alpha("fleetio, the tuned α", best->options.alpha, NULL),
        with_alpha("fleetio, wrong cluster", 0, NULL), /* that of bandwidth tenants */
        { "fleetio", "fleetio, untrained", .untrained = true },
        { 0 },
    };

    put_gaps(study, sheets, one, cold, best);
}

static void try_weir(struct study *study, const struct sheets *sheets, const struct scenes *one,
                     const struct tenant *finetuned_tenant)
{
    const struct contender tuned[] = {
        { "weir", "weir, tuned", .lessons = LESSONS, .finetuned_tenant = finetuned_tenant }, { 0 }
    };
    static const struct contender cold[] = { { .policy = "weir" },
                                             { "weir", "weir, untrained", .untrained = true },
                                             { .policy = "rule" },
                                             { 0 } };

    study_run(study, one, tuned);
    put_gaps(study, sheets, one, cold, tuned);
}

static void put_kind(struct study *study, struct sheet *sheet, const struct scene *scene)
{
    const struct model *model = study_model(study, MODEL_FLEETIO);
    struct series radii = { .count = study->seeds };
    int parts = scene->scenario.channels / 2 * CHANNEL_PARTS, flagged = 0;
    char text[32];

    for (int seed = 0; model && seed < study->seeds; seed++) {
        struct source_setup setup = profile_setup(parts, seed + 1);
        struct tenant tenant = scene->scenario.tenants[STRANGER];
        struct traits traits;

        tenant.parts = parts;
        profile_windows(&tenant, &setup, 1, &traits, 1);
        flagged += clusters_find(&model->clusters, &traits, &radii.at[seed]) < 0;
    }
    snprintf(text, sizeof(text), "%d of %d", flagged, study->seeds);
    sheet_put_text(sheet, "Tenants", scene->name);
    sheet_put_text(sheet, "Flagged as new", text);
    sheet_put(sheet, "Radii from a centre", UNIT_NUMBER, &radii);
}

void cold_start_run(struct study *study)
{
    struct scenes scenes = { 0 };
    struct sheets sheets;

    sheets.gaps = evidence_add(
        &study->evidence,
        (struct sheet){ "Cold start",
                        "4 channels, after a warm-up of 30 windows of 2 s. A tuned agent was first "
                        "trained on that lender for 4 iterations; the best is the better of it and "
                        "the shipped one, and rule is held against weir's. "
                        "Windows are those until utilisation stays within 5% of the best "
                        "agent's; the whole run's 60 means never.",
                        "P99", .y = "Utilisation" });
    sheets.stages = evidence_add(
        &study->evidence,
        (struct sheet){ "Closing the gap",
                        .note = "Utilisation over the best agent's, in each sixth of the run." });
    sheets.kinds = evidence_add(
        &study->evidence,
        (struct sheet){ "Is it flagged as new?",
                        .note =
                            "By fleetio's clusters, from the lender's first 10,000 requests." });
    for (int i = 0; i < WEIR_COUNT_OF(strangers); i++) {
        struct scenario scenario = scenario_builder_pool(SCENARIO_BUILDER_SMALL_CHANNELS);

        scenario_builder_add(study, &scenario, "terasort");
        scenario_builder_add_workload(&scenario, strangers[i].summary, strangers[i].workload);
        study_stage(study, &scenes, strangers[i].name, &scenario, MISCHIEF_NONE);
    }
    for (int i = 0; i < scenes.count; i++) {
        struct scenes one = scenes_one(&scenes, i);

        try_fleetio(study, &sheets, &one, &one.at[0]->scenario.tenants[STRANGER]);
        try_weir(study, &sheets, &one, &one.at[0]->scenario.tenants[STRANGER]);
        if (study_wants(study, "fleetio"))
            put_kind(study, sheets.kinds, one.at[0]);
    }
}
