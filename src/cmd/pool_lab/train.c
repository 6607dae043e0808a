#include "cmd/pool_lab/train.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#include "cmd/command.h"
#include "cmd/grammar.h"
#include "common/fail.h"
#include "common/text.h"
#include "pool_lab/train/course.h"

#define AT(field) offsetof(struct train_request, field)

struct train_request {
    struct weir_option_list policies;
    const char *folder;
    int64_t seed, iterations, jobs;
    bool resume;
};

/* clang-format off */
static const struct grammar_form FORMS[] = {
    { "train", "-o DIR [TRACE...]", 0, SCENARIO_TENANTS, POOL_TRAIN_SUMMARY },
    { 0 },
};

static const struct grammar_option OPTIONS[] = {
    { 1, 'o', "DIR", { "output", WEIR_OPT_WORD, AT(folder), .help = "For the models and their learning curves" } },
    { 1, 'p', "A,B", { "policy", WEIR_OPT_LIST, AT(policies), .help = "Only these, instead of all" } },
    { 1, 0, "N", { "iterations", WEIR_OPT_NUMBER, AT(iterations), "150", NULL, 1, 100000,
      .help = "Of four simulated episodes each" } },
    { 1, 0, "N", { "seed", WEIR_OPT_NUMBER, AT(seed), "1", NULL, 0, INT32_MAX,
      .help = "Of the random numbers; the defaults give the shipped models" } },
    { 1, 'j', "N", { "jobs", WEIR_OPT_NUMBER, AT(jobs), NULL, NULL, 1, 1024, .help = "Threads, if not one on each core" } },
    { 1, 0, NULL, { "resume", WEIR_OPT_FLAG, AT(resume), .help = "Go on where the same command was stopped" } },
    { 0 },
};
/* clang-format on */

static const struct grammar GRAMMAR = { "weir pool", POOL_TRAIN_SUMMARY, FORMS,
                                        .options = OPTIONS };

static int want(const char *name, bool wanted[MODEL_KINDS], struct weir_error *err)
{
    for (int kind = 0; model_names[kind]; kind++) {
        if (strcasecmp(name, model_names[kind]) == 0) {
            wanted[kind] = true;
            return 0;
        }
    }
    return weir_fail(err, -EDOM, "'%.60s' is no policy that learns; did you mean %s?", name,
                     weir_text_nearest(name, model_names));
}

static int choose(const struct weir_option_list *lists, bool wanted[MODEL_KINDS],
                  struct weir_error *err)
{
    int rc = 0;

    for (int kind = 0; kind < MODEL_KINDS; kind++)
        wanted[kind] = lists->count == 0;
    for (struct weir_option_cursor at = { 0 }; rc == 0 && weir_option_list_next(lists, &at);)
        rc = want(at.name, wanted, err);
    return rc;
}

static int train(const struct train_request *r, const struct command_line *line,
                 struct tenant *tenants, struct weir_error *err)
{
    struct training training = { .seed = r->seed,
                                 .iterations = r->iterations,
                                 .threads = (int)r->jobs,
                                 .tenants = tenants,
                                 .tenant_count = line->word_count };
    bool wanted[MODEL_KINDS];
    int copies, rc = choose(&r->policies, wanted, err);

    if (rc == 0 && !r->folder)
        return weir_fail(err, -EDOM, "train needs -o DIR");
    for (int i = 0; i < line->word_count && rc == 0; i++)
        rc = tenant_parse(line->words[i], &tenants[i], &copies, err);
    if (rc < 0)
        return rc;
    if (!r->resume && mkdir(r->folder, 0777) < 0 && errno != EEXIST)
        return weir_fail_errno(err, -errno, r->folder, "write models there");
    for (int kind = 0; kind < MODEL_KINDS && !r->resume; kind++) {
        if (wanted[kind] && (rc = course_enrol(kind, r->folder, err)) < 0)
            return rc;
    }
    puts("Simulated; each line has the means of the iterations since the last.");
    for (int kind = 0; kind < MODEL_KINDS && rc == 0; kind++) {
        if (wanted[kind])
            rc = course_run(&training, kind, r->folder, r->resume, err);
    }
    return rc;
}

int pool_train_main(int argc, char **argv)
{
    struct tenant tenants[SCENARIO_TENANTS] = { 0 };
    struct train_request request;
    struct command_line line;
    struct weir_error err;
    int rc, exit_status = grammar_parse(&GRAMMAR, argc, argv, &request, &line);

    if (exit_status != GRAMMAR_PARSED)
        return exit_status;
    rc = train(&request, &line, tenants, &err);
    for (int i = 0; i < line.word_count; i++)
        trace_destroy(tenants[i].trace);
    return command_conclude("pool", "train", rc, &err);
}
