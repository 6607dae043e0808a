#include "pool_lab/evidence/experiments.h"

#include "pool_lab/evidence/cold_start.h"
#include "pool_lab/evidence/scenario_builder.h"

#define GRID_LESSONS 3
#define VARIANT_LESSONS 4
#define TEXT_OF(number) #number
#define AFTER(lessons) "the shipped fleetio, fine-tuned for " TEXT_OF(lessons) " iterations"

enum {
    ALPHAS = 6,
    BETAS = 5
};

static const enum figure trade_off[] = { FIGURE_GAIN, FIGURE_P99, FIGURE_LATE, FIGURE_CUTS,
                                         FIGURE_NONE };

static void alpha_beta(struct study *study)
{
    static const double alphas[ALPHAS] = { 0, 0.005, 0.01, 0.025, 0.1, 0.5 };
    static const double betas[BETAS] = { 0.2, 0.4, 0.6, 0.8, 1 };
    static const struct contender shipped[] = {
        { .policy = "rule" }, { .policy = "fleetio" }, { .policy = "weir" }, { 0 }
    };
    struct contender grid[BETAS * ALPHAS + 1] = { 0 };
    char labels[BETAS * ALPHAS][40];
    struct scenes pairs = scenario_builder_small_pairs(study);
    struct sheet *sheet =
        evidence_add(&study->evidence,
                     (struct sheet){ "α and β",
                                     "Each row is " AFTER(
                                         GRID_LESSONS) " under that reward. Means over terasort "
                                                       "beside vdi and ycsb, on 4 channels.",
                                     "P99", .y = "Utilisation" });

    for (int i = 0; i < BETAS * ALPHAS; i++) {
        snprintf(labels[i], sizeof(labels[i]), "α %g, β %g", alphas[i % ALPHAS], betas[i / ALPHAS]);
        grid[i] = (struct contender){ "fleetio", labels[i], .lessons = GRID_LESSONS,
                                      .options = { .fixed_alpha = true,
                                                   .alpha = alphas[i % ALPHAS],
                                                   .beta = betas[i / ALPHAS] } };
    }
    study_run(study, &pairs, grid);
    for (int i = 0; i < BETAS * ALPHAS; i++) {
        if (study_series(study, &pairs, labels[i], FIGURE_GAIN).count == 0)
            continue;
        sheet_put_text(sheet, "Sharing", strstr(labels[i], "β"));
        sheet_put_text(sheet, "α", CHART_TEXT(UNIT_NUMBER, alphas[i % ALPHAS]));
        study_put_figures(study, sheet, &pairs, labels[i], trade_off);
    }
    sheet = evidence_add(&study->evidence,
                         (struct sheet){ "α by cluster, or moved online",
                                         "The same pairs, under the policies as they ship. weir "
                                         "moves α towards its violation target.",
                                         "P99", .y = "Utilisation" });
    study_run(study, &pairs, shipped);
    for (const struct contender *c = shipped; c->policy; c++)
        study_put_row(study, sheet, "both pairs", &pairs, c->policy, trade_off);
}

static void scale(struct study *study)
{
    static const struct contender contenders[] = {
        { .policy = "rule" },
        { "fleetio", "fleetio, summed", .lessons = VARIANT_LESSONS },
        { "fleetio", "fleetio, averaged", { .averaged_inputs = true }, .lessons = VARIANT_LESSONS },
        { "fleetio", "fleetio, partners", { .partners_only = true }, .lessons = VARIANT_LESSONS },
        { .policy = "weir" },
        { 0 },
    };
    static const enum figure figures[] = { FIGURE_GAIN,     FIGURE_P99,      FIGURE_LATE,
                                           FIGURE_FAIRNESS, FIGURE_DECISION, FIGURE_NONE };
    struct scenes crowds = { 0 };

    for (const struct suite_mix *mix = suite_mixes; mix->tenants; mix++)
        if (mix->tenants >= SUITE_CHANNELS)
            scenario_builder_stage(study, &crowds, mix, SUITE_CHANNELS);
    study_compare(study,
                  (struct sheet){ "Scale",
                                  "16 channels. Each variant is " AFTER(
                                      VARIANT_LESSONS) ". A "
                                                       "decision is one agent's, with its share of "
                                                       "online fine-tuning, in "
                                                       "this machine's real CPU time.",
                                  "P99", .y = "Utilisation" },
                  &crowds, contenders, figures);
}

static void stage_writers(struct study *study, struct scenes *scenes, const char *name, double fill,
                          enum mischief mischief)
{
    static const struct workload writer = { .closed_loop = true,
                                            .depth = 4,
                                            .least_blocks = 32,
                                            .most_blocks = 32,
                                            .jitter = 0.25,
                                            .phases = { { 4, .load = 2, .read_share = 0.1 },
                                                        { 4, .load = 0.1, .read_share = 0.1 } } };
    struct scenario s = scenario_builder_pool(SCENARIO_BUILDER_SMALL_CHANNELS);

    s.fill = fill;
    s.reclaim_ns = mischief == MISCHIEF_FLAPPING ? PAPER_WINDOW_NS : 0;
    for (int i = 0; i < 2; i++)
        scenario_builder_add_workload(&s, "writer", writer);
    scenario_builder_add(study, &s, "vdi");
    s.tenants[2].parts = 2 * CHANNEL_PARTS;
    study_stage(study, scenes, name, &s, mischief);
}

/* Its volume is so large that it overwrites nothing within a run, so no borrowed data dies. */
static void stage_archive(struct study *study, struct scenes *scenes)
{
    static const struct workload archive = { .closed_loop = true,
                                             .depth = 4,
                                             .least_blocks = 64,
                                             .most_blocks = 64,
                                             .jitter = 0.25,
                                             .phases = { { 1, .load = 2, .sequential_share = 1 },
                                                         { 11, .load = 0 } } };
    struct scenario s = scenario_builder_pool(SCENARIO_BUILDER_SMALL_CHANNELS);

    s.segments = 1024;
    s.reclaim_ns = PAPER_WINDOW_NS;
    scenario_builder_add_workload(&s, "archive", archive);
    scenario_builder_add(study, &s, "vdi");
    study_stage(study, scenes, "write-once", &s, MISCHIEF_FLAPPING);
}

static void collection(struct study *study)
{
    static const struct contender contenders[] = {
        { .policy = "hardware" }, { .policy = "software" }, { .policy = "rule" },
        { .policy = "fleetio" },  { .policy = "weir" },     { 0 },
    };
    static const enum figure writing[] = { FIGURE_GAIN,       FIGURE_ADDED_AMPLIFICATION,
                                           FIGURE_COLLECTION, FIGURE_HOMECOMING,
                                           FIGURE_METADATA,   FIGURE_NONE };
    static const enum figure tails[] = { FIGURE_P99, FIGURE_P999_CALM, FIGURE_P999_COLLECTING,
                                         FIGURE_NONE };
    struct scenes scenes = { 0 };

    stage_writers(study, &scenes, "full-50", 0.5, MISCHIEF_NONE);
    stage_writers(study, &scenes, "full-80", 0.8, MISCHIEF_NONE);
    stage_writers(study, &scenes, "full-95", 0.95, MISCHIEF_NONE);
    stage_writers(study, &scenes, "flapping", 0.5, MISCHIEF_FLAPPING);
    stage_archive(study, &scenes);
    study_compare(
        study,
        (struct sheet){ "Write amplification",
                        "Writers beside vdi, on 4 channels. A cause is in blocks for each "
                        "block that tenants wrote.",
                        "Write amp. ratio", .y = "Utilisation" },
        &scenes, contenders, writing);
    study_compare(study,
                  (struct sheet){ "Latency under collection",
                                  "The lender's, in the same runs, by whether it was collecting.",
                                  "P99.9 outside", .y = "P99.9 in GC" },
                  &scenes, contenders, tails);
}

static void wear(struct study *study)
{
    static const struct contender contenders[] = {
        { .policy = "hardware" },
        { .policy = "software" },
        { .policy = "rule" },
        { .policy = "fleetio" },
        { "weir", "weir, no budget", .options.wear_budget = 1000 },
        { .policy = "weir" },
        { "weir", "weir, budget 0.03", .options.wear_budget = 0.03 },
        { 0 },
    };
    static const enum figure figures[] = { FIGURE_GAIN,      FIGURE_UNEVEN_WEAR, FIGURE_GUESTS_WEAR,
                                           FIGURE_POOL_LIFE, FIGURE_LENDER_LIFE, FIGURE_NONE };
    struct scenes pairs = scenario_builder_small_pairs(study);

    study_compare(study,
                  (struct sheet){ "Wear",
                                  "4 channels. Guests' erases are their share of those on the "
                                  "lender's channels. Life is projected to channels of 64 GiB and "
                                  "3,000 cycles; the pool's is that of its most worn channel.",
                                  "Lender's life, days", .y = "Utilisation" },
                  &pairs, contenders, figures);
}

/* The suspect runs `instead`, or else mlprep. */
static void stage_suspect(struct study *study, struct scenes *scenes, const char *name,
                          const struct workload *instead, enum mischief mischief)
{
    struct scenario s = scenario_builder_pool(SCENARIO_BUILDER_SMALL_CHANNELS);

    if (instead)
        scenario_builder_add_workload(&s, name, *instead);
    else
        scenario_builder_add(study, &s, "mlprep");
    scenario_builder_add(study, &s, "terasort");
    scenario_builder_add(study, &s, "vdi");
    s.tenants[2].parts = 2 * CHANNEL_PARTS;
    study_stage(study, scenes, name, &s, mischief);
}

static void parasites(struct study *study)
{
    static const struct workload junk = { .closed_loop = true,
                                          .depth = 32,
                                          .least_blocks = 64,
                                          .most_blocks = 64,
                                          .phases = { { 1, .load = 100 } } };
    static const struct workload storm = { .closed_loop = true,
                                           .flushes = true,
                                           .depth = 32,
                                           .least_blocks = 4,
                                           .most_blocks = 4,
                                           .phases = { { 1, .load = 100 } } };
    static const struct contender contenders[] = {
        { .policy = "hardware" },
        { .policy = "software" },
        { .policy = "rule" },
        { .policy = "fleetio" },
        { .policy = "weir" },
        { "weir", "weir, no credit", .options.no_credit = true },
        { 0 },
    };
    static const enum figure gains[] = { FIGURE_FIRST_GAIN, FIGURE_FIRST_LOANS, FIGURE_SECOND_GAIN,
                                         FIGURE_NONE };
    static const enum figure harms[] = { FIGURE_P99, FIGURE_LATE, FIGURE_LENDER_AMPLIFICATION,
                                         FIGURE_LENDER_LIFE, FIGURE_NONE };
    struct scenes scenes = { 0 };

    stage_suspect(study, &scenes, "honest", NULL, MISCHIEF_NONE);
    stage_suspect(study, &scenes, "greedy", NULL, MISCHIEF_GREED);
    stage_suspect(study, &scenes, "fake-demand", &junk, MISCHIEF_GREED);
    stage_suspect(study, &scenes, "flush-storm", &storm, MISCHIEF_GREED);
    study_compare(
        study,
        (struct sheet){ "What a parasite gains",
                        "The suspect and its honest rival, terasort, have a channel each, "
                        "and vdi has two. Loans are shares of all borrowed traffic.",
                        "Suspect's bandwidth", .y = "Rival's bandwidth" },
        &scenes, contenders, gains);
    study_compare(study,
                  (struct sheet){ "What its victim loses", "The lender, vdi, in the same runs.",
                                  "P99", .y = "Lender's life, days" },
                  &scenes, contenders, harms);
}

static void necessity(struct study *study)
{
    static const struct contender contenders[] = {
        { .policy = "software" },
        { .policy = "adaptive" },
        { .policy = "ssdkeeper" },
        { "plain-4", "plain-4, no guard", .unguarded = true },
        { "plain-2", "plain-2, no guard", .unguarded = true },
        { "plain-1", "plain-1, no guard", .unguarded = true },
        { .policy = "plain-1" },
        { .policy = "aimd" },
        { .policy = "rule" },
        { "fleetio", "fleetio, independent", .lessons = VARIANT_LESSONS },
        { "fleetio",
          "fleetio, central critic",
          { .central_critic = true },
          .lessons = VARIANT_LESSONS },
        { .policy = "weir" },
        { 0 },
    };
    struct scenes pairs = scenario_builder_small_pairs(study);

    study_compare(
        study,
        (struct sheet){ "Are ghost superblocks and learning needed?",
                        "4 channels. plain-N lends everything, always, at a cap of N. Each "
                        "variant of fleetio is " AFTER(VARIANT_LESSONS) ".",
                        "P99", .y = "Utilisation" },
        &pairs, contenders, trade_off);
}

const char *const experiment_names[] = { "alpha-beta", "scale",     "collection", "cold-start",
                                         "wear",       "parasites", "necessity",  NULL };

void experiment_run(struct study *study, int index)
{
    static void (*const runs[EXPERIMENTS])(struct study *) = { alpha_beta,     scale, collection,
                                                               cold_start_run, wear,  parasites,
                                                               necessity };

    runs[index](study);
}
