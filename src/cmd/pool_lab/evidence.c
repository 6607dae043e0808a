#include "cmd/pool_lab/evidence.h"

#include <errno.h>

#include "cmd/grammar.h"
#include "cmd/pool/models.h"
#include "common/fail.h"
#include "common/replace.h"
#include "common/text.h"
#include "pool_lab/evidence/evaluation.h"
#include "pool_lab/evidence/experiments.h"

#define AT(field) offsetof(struct evidence_request, field)

enum {
    EVALUATE,
    EXPERIMENT,
    ON_BOTH = 1 << EVALUATE | 1 << EXPERIMENT
};

struct evidence_request {
    struct command_line line;
    struct weir_option_list policies;
    const char *traces, *models, *only, *output;
    int64_t seeds, jobs;
    bool quick, json;
};

/* clang-format off */
static const struct grammar_form FORMS[] = {
    [EVALUATE] = { "evaluate", "[--traces DIR]", 0, 0, POOL_EVALUATE_SUMMARY },
    [EXPERIMENT] = { "experiments", "[alpha-beta|scale|collection|cold-start|wear|parasites|necessity]...",
                     0, EXPERIMENTS, POOL_EXPERIMENTS_SUMMARY },
    { 0 },
};

static const struct grammar_option OPTIONS[] = {
    { ON_BOTH, 0, "DIR", { "traces", WEIR_OPT_WORD, AT(traces),
      .help = "Holds the public traces, without which evaluate leaves out their pairs" } },
    { ON_BOTH, 0, "DIR", { "models", WEIR_OPT_WORD, AT(models), .help = POOL_MODELS_HELP } },
    { ON_BOTH, 'p', "A,B", { "policy", WEIR_OPT_LIST, AT(policies), .help = "Only these, instead of all" } },
    { ON_BOTH, 0, "PATTERN", { "only", WEIR_OPT_WORD, AT(only),
      .help = "Only the tenants whose name in the tables matches, such as '*+vdi'" } },
    { ON_BOTH, 0, "N", { "seeds", WEIR_OPT_NUMBER, AT(seeds), NULL, NULL, 1, SERIES_SEEDS,
      .help = "Random streams, if not 5" } },
    { ON_BOTH, 'j', "N", { "jobs", WEIR_OPT_NUMBER, AT(jobs), NULL, NULL, 1, 1024,
      .help = "Threads, if not one on each core" } },
    { ON_BOTH, 0, NULL, { "quick", WEIR_OPT_FLAG, AT(quick),
      .help = "One seed, short runs and no training: a check that it runs, and no evidence" } },
    { ON_BOTH, 0, NULL, { "json", WEIR_OPT_FLAG, AT(json), .help = "Print JSON instead of Markdown" } },
    { ON_BOTH, 'o', "FILE", { "output", WEIR_OPT_WORD, AT(output), .help = "Also write an HTML page with charts" } },
    { 0 },
};
/* clang-format on */

static const struct grammar GRAMMAR = { "weir pool", POOL_EVALUATE_SUMMARY, FORMS,
                                        .options = OPTIONS };

static int choose_policies(const struct evidence_request *r, struct study *study)
{
    for (struct weir_option_cursor at = { 0 }; weir_option_list_next(&r->policies, &at);)
        study_choose(study, at.name, r->line.form == EXPERIMENT);
    return study->rc;
}

static int choose_experiments(const struct command_line *line, bool *chosen, struct weir_error *err)
{
    for (int i = 0; i < EXPERIMENTS; i++)
        chosen[i] = line->word_count == 0;
    for (char **word = line->words; word < line->words + line->word_count; word++) {
        const char *nearest = weir_text_nearest(*word, experiment_names);

        if (strcmp(*word, nearest) != 0)
            return weir_fail(err, -EDOM, "there is no experiment named '%.60s'; did you mean %s?",
                             *word, nearest);
        for (int i = 0; i < EXPERIMENTS; i++)
            chosen[i] |= experiment_names[i] == nearest;
    }
    return 0;
}

static char *caption_of(const struct evidence_request *r, const struct study *study)
{
    char *only = r->only ? weir_print(" With --only '%s', groups hold only the tenants that match, "
                                      "so there are no verdicts.",
                                      r->only)
                         : NULL;
    char *caption = weir_print(
        "Emulated NAND, in virtual time. Medians of %d seed%s, with ranges; ratios are to hardware "
        "isolation, and P99 and lateness are those of the worst latency tenant, whose target is "
        "%g times its isolated P99.%s%s%s",
        study->seeds, study->seeds == 1 ? "" : "s", SUITE_SLACK, only ? only : "",
        r->line.form == EVALUATE && !r->traces
            ? " The pairs with public traces are left out, since --traces was not given."
            : "",
        r->quick ? " With --quick, pools are smaller and runs shorter than the notes say, and no "
                   "model is fine-tuned: these figures are no evidence."
                 : "");

    free(only);
    return caption;
}

/* Warns of each chosen policy that it leaves out, unless --only left it no tenants at all. */
static void run_experiment(struct study *study, int index)
{
    char subjects[256];

    memset(study->offered, 0, sizeof(study->offered));
    experiment_run(study, index);
    weir_text_join(study->offered, ",", subjects, sizeof(subjects));
    for (const char *const *name = study->policies; *name && *subjects && study->rc == 0; name++)
        if (!study_was_offered(study, *name))
            weir_warn("experiment %s has no rows for policy %s, as it studies %s; add one of those "
                      "to --policy, or run experiment %s",
                      experiment_names[index], *name, subjects,
                      strcmp(*name, POLICY_ISOLATION) == 0 ? "wear" : "necessity");
}

static int gather(const struct evidence_request *r, const bool *chosen, struct study *study)
{
    /* A model that is missing should not show only after minutes. */
    for (int kind = 0; kind < MODEL_KINDS; kind++)
        if (study_wants(study, model_names[kind]))
            study_model(study, kind);
    if (r->line.form == EVALUATE)
        evaluation_run(study);
    for (int i = 0; r->line.form == EXPERIMENT && i < EXPERIMENTS; i++)
        if (chosen[i])
            run_experiment(study, i);
    if (study->rc == 0 && study->scenes.count == 0)
        return weir_fail(&study->err, -EDOM,
                         "--only: no tenants match '%.60s'; --quick shows their names", r->only);
    study->evidence.caption = caption_of(r, study);
    return study->rc;
}

static int write_page(const char *path, const struct evidence *evidence, struct weir_error *err)
{
    struct weir_replacement page;
    int rc = path ? weir_replace_begin_public(&page, path, err) : 0;

    if (!path || rc < 0)
        return rc;
    evidence_print_page(evidence, page.stream);
    return weir_replace_commit(&page, false, err);
}

/* The page's file is tried first, so that a wrong path does not cost a long run. */
static int run(const struct evidence_request *r, struct study *study)
{
    bool chosen[EXPERIMENTS];
    int rc;

    if ((rc = choose_policies(r, study)) < 0 ||
        (rc = choose_experiments(&r->line, chosen, &study->err)) < 0 ||
        (r->output && (rc = weir_replace_try(r->output, &study->err)) < 0) ||
        (rc = gather(r, chosen, study)) < 0)
        return rc;
    (r->json ? evidence_print_json : evidence_print_markdown)(&study->evidence, stdout);
    return write_page(r->output, &study->evidence, &study->err);
}

int pool_evidence_main(int argc, char **argv)
{
    struct evidence_request r;
    struct command_line line;
    char models[PATH_MAX];
    int exit_status = grammar_parse(&GRAMMAR, argc, argv, &r, &line);

    if (exit_status != GRAMMAR_PARSED)
        return exit_status;
    r.line = line;

    struct study study = { .trace_folder = r.traces,
                           .model_folder = pool_models_folder(r.models, models),
                           .only = r.only,
                           .seeds = r.seeds   ? (int)r.seeds
                                    : r.quick ? 1
                                              : SUITE_SEEDS,
                           .threads = (int)r.jobs,
                           .quick = r.quick };
    int rc = run(&r, &study);

    exit_status = command_conclude("pool", FORMS[line.form].name, rc, &study.err);
    study_release(&study);
    return exit_status;
}
