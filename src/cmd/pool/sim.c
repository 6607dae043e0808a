#include "cmd/pool/sim.h"

#include <errno.h>

#include "cmd/command.h"
#include "cmd/grammar.h"
#include "cmd/pool/models.h"
#include "common/fail.h"
#include "common/replace.h"
#include "pool/sim/comparison.h"

#define AT(field) offsetof(struct sim_request, field)
#define DAY_NS (86400 * SECOND_NS)

struct sim_request {
    struct weir_option_list tenants, policies;
    int64_t channels, segments, seed, duration_ns, warm_up_ns, reclaim_ns;
    const char *fill, *slack, *output, *models;
    int guard;
    bool json, list;
};

static const char *const GUARDS[] = { "auto", "on", "off", NULL };

/* clang-format off */
static const struct grammar_form FORMS[] = {
    { "sim", "--tenant TRACE|PRESET...", 0, SCENARIO_TENANTS, POOL_SIM_SUMMARY },
    { 0 },
};

static const struct grammar_option OPTIONS[] = {
    { 1, 't', "TRACE|PRESET", { "tenant", WEIR_OPT_LIST, AT(tenants),
      .help = "Add a tenant. After commas may follow kind=latency|bandwidth, speed=X, depth=N, "
              "channels=N, target=TIME, count=N, format=NAME and phases=time|work" } },
    { 1, 'p', "A,B", { "policy", WEIR_OPT_LIST, AT(policies), .help = "Only these, instead of all" } },
    { 1, 0, "DIR", { "models", WEIR_OPT_WORD, AT(models), .help = POOL_MODELS_HELP } },
    { 1, 0, NULL, { "list", WEIR_OPT_FLAG, AT(list), .help = "Show the presets and the policies" } },
    { 1, 0, "N", { "channels", WEIR_OPT_NUMBER, AT(channels), "16", NULL, 1, POOL_CHANNELS,
      .help = "Of the pool" } },
    { 1, 0, "N", { "segments", WEIR_OPT_NUMBER, AT(segments), NULL, NULL, 32, 4096,
      .help = "Of 4 MiB in each channel, if not 128, or more for small guarantees" } },
    { 1, 0, "SHARE", { "fill", WEIR_OPT_WORD, AT(fill), "50%", .help = "Of each volume, that holds data" } },
    { 1, 0, "TIME", { "duration", WEIR_OPT_DURATION, AT(duration_ns), "60s", NULL, 10 * MILLISECOND_NS,
      DAY_NS, .help = "Simulated time to measure" } },
    { 1, 0, "TIME", { "warm-up", WEIR_OPT_DURATION, AT(warm_up_ns), "60s", NULL, 0, DAY_NS,
      .help = "Simulated time before that" } },
    { 1, 0, "auto|on|off", { "guard", WEIR_OPT_CHOICE, AT(guard), "auto", GUARDS,
      .help = "auto runs the baselines without it, as they were published" } },
    { 1, 0, "TIME", { "reclaim", WEIR_OPT_DURATION, AT(reclaim_ns), "1m", NULL, 100 * MILLISECOND_NS,
      DAY_NS, .help = "Borrowed data is home so long after its loan ends" } },
    { 1, 0, "X", { "slack", WEIR_OPT_WORD, AT(slack), "1.2",
      .help = "A latency tenant's default target is its isolated P99 times this" } },
    { 1, 0, "N", { "seed", WEIR_OPT_NUMBER, AT(seed), "1", NULL, 0, INT32_MAX, .help = "Of the random numbers" } },
    { 1, 0, NULL, { "json", WEIR_OPT_FLAG, AT(json), .help = "Print JSON instead of tables" } },
    { 1, 'o', "FILE", { "output", WEIR_OPT_WORD, AT(output), .help = "Also write an HTML page with charts" } },
    { 0 },
};
/* clang-format on */

static const struct grammar GRAMMAR = { "weir pool", POOL_SIM_SUMMARY, FORMS, .options = OPTIONS };

static int print_list(void)
{
    puts("Presets:");
    for (const struct preset *preset = presets; preset->name; preset++)
        printf("  %-9s %-10s %s\n", preset->name,
               preset->workload.closed_loop ? "bandwidth" : "latency", preset->summary);
    fputs("Policies:", stdout);
    for (const char *const *name = policy_names; *name; name++)
        printf(" %s", *name);
    putchar('\n');
    return command_finish_output();
}

static int take_numbers(const struct sim_request *r, struct scenario *s, struct weir_error *err)
{
    *s = (struct scenario){ (int)r->channels,
                            (int)r->segments,
                            .warm_up_ns = r->warm_up_ns,
                            .duration_ns = r->duration_ns,
                            .seed = r->seed,
                            .guard = r->guard,
                            .reclaim_ns = r->reclaim_ns };
    int rc = tenant_parse_real("--fill", r->fill, 0.01, 1, &s->fill, err);

    return rc < 0 ? rc : tenant_parse_real("--slack", r->slack, 1, 100, &s->slack, err);
}

static int enter_policies(const struct weir_option_list *lists, struct comparison *comparison,
                          struct weir_error *err)
{
    int rc = 0;

    for (const char *const *name = policy_names; lists->count == 0 && *name && rc == 0; name++)
        rc = comparison_enter(comparison, *name, err);
    for (struct weir_option_cursor at = { 0 }; rc == 0 && weir_option_list_next(lists, &at);)
        rc = comparison_enter(comparison, at.name, err);
    return rc;
}

static int add_tenant(struct scenario *s, const char *text, struct weir_error *err)
{
    struct tenant tenant;
    int copies, rc = tenant_parse(text, &tenant, &copies, err);

    if (rc < 0)
        return rc;
    if (s->tenant_count + copies > SCENARIO_TENANTS) {
        trace_destroy(tenant.trace);
        return weir_fail(err, -EDOM, "more than %d tenants", SCENARIO_TENANTS);
    }
    while (copies-- > 0)
        s->tenants[s->tenant_count++] = tenant;
    return 0;
}

/* In the order of `typed`, whether they came as options or as the words between them. */
static int add_tenants(struct scenario *s, char *const *typed, const struct weir_option_list *given,
                       const struct command_line *line, struct weir_error *err)
{
    int option = 0, word = 0, rc = 0;

    for (; *typed && rc == 0; typed++)
        if (word < line->word_count && line->words[word] == *typed)
            rc = add_tenant(s, line->words[word++], err);
        else if (option < given->count &&
                 strchr(given->at[option], '\0') == strchr(*typed, '\0')) /* --tenant=X too */
            rc = add_tenant(s, given->at[option++], err);
    if (rc == 0 && s->tenant_count == 0)
        return weir_fail(err, -EDOM,
                         "no tenant; say, for example: --tenant terasort --tenant ycsb");
    return rc;
}

/* The page's file is tried first, so that a wrong path does not cost a long run. */
static int compare(const struct sim_request *r, struct comparison *comparison,
                   struct weir_error *err)
{
    struct weir_replacement page;
    int rc;

    if (r->output && (rc = weir_replace_try(r->output, err)) < 0)
        return rc;
    if ((rc = comparison_run(comparison, err)) < 0)
        return rc;
    (r->json ? comparison_print_json : comparison_print_tables)(comparison, stdout);
    if (!r->output || (rc = weir_replace_begin_public(&page, r->output, err)) < 0)
        return rc;
    comparison_print_page(comparison, page.stream);
    return weir_replace_commit(&page, false, err);
}

static int run(const struct sim_request *r, char *const *typed, const struct command_line *line)
{
    char models[PATH_MAX];
    struct comparison comparison = { .model_folder = pool_models_folder(r->models, models) };
    struct scenario *s = &comparison.scenario;
    struct weir_error err;
    int rc;

    if (take_numbers(r, s, &err) < 0 || enter_policies(&r->policies, &comparison, &err) < 0)
        rc = -EDOM;
    else if ((rc = add_tenants(s, typed, &r->tenants, line, &err)) == 0)
        rc = scenario_complete(s, &err) < 0 ? -EDOM : compare(r, &comparison, &err);
    for (int i = 0; i < s->tenant_count; i++)
        if (i == 0 || s->tenants[i].trace != s->tenants[i - 1].trace)
            trace_destroy(s->tenants[i].trace);
    comparison_release(&comparison);
    return command_conclude("pool", "sim", rc, &err);
}

int pool_sim_main(int argc, char **argv)
{
    char **typed = memcpy(weir_new(char *, argc), argv, argc * sizeof(*argv));
    struct sim_request request;
    struct command_line line;
    int exit_status = grammar_parse(&GRAMMAR, argc, argv, &request, &line);

    if (exit_status == GRAMMAR_PARSED)
        exit_status = request.list ? print_list() : run(&request, typed, &line);
    free(typed);
    return exit_status;
}
