#include "cmd/logs/request.h"

#include <errno.h>
#include <limits.h>
#include <time.h>

#include "cmd/command.h"
#include "common/fail.h"
#include "common/memory.h"
#include "common/units.h"
#include "logs/advice/forms.h"
#include "logs/dump/dump.h"

#define ON(action) (1U << LOGS_##action)
#define CLUSTERS (ON(ANALYZE) | ON(CLUSTER) | ON(REPORT) | ON(DEMO))
#define REPORTS (ON(ANALYZE) | ON(REPORT) | ON(DEMO))
#define SELECTS (CLUSTERS | ON(QUERY) | ON(ADVISE) | ON(COMPARE))
#define TYPED(field) offsetof(struct typed, field)
#define AT(field) TYPED(request.field)
#define NUMBER(name, field, fallback, low, high)                                                   \
    name, WEIR_OPT_NUMBER, AT(field), fallback, NULL, low, high

enum {
    PART_FLAGS = 5
};

/* The request, and the options that have yet to become a part of it. */
struct typed {
    struct logs_request request;
    const char *since, *until, *change, *method, *jobid;
    bool parts[PART_FLAGS]; /* in the order of enum dump_part */
    bool all_parts, ignored;
};

static const char *const METHODS[] = { [METHOD_WEIR] = "weir", [METHOD_LION] = "lion", NULL };
static const char *const ADVICE_FORMS[] = {
    [ADVICE_AS_PROFILE] = "profile", [ADVICE_AS_ROMIO] = "romio", [ADVICE_AS_LFS] = "lfs", NULL
};

/* clang-format off */
/* Where -o may stand for the word DIR, that word is not required here. */
static const struct grammar_form FORMS[] = {
    [LOGS_ANALYZE] = { "analyze", "PATH... -o DIR", 1, INT_MAX, "Collect, cluster and report" },
    [LOGS_COLLECT] = { "collect", "PATH... -o DIR", 1, INT_MAX,
                       "Read logs, parser text, archives, folders and lists of paths" },
    [LOGS_CLUSTER] = { "cluster", "DIR", 0, 1, "Find behaviours, slow runs, incidents and findings" },
    [LOGS_REPORT] = { "report", "DIR", 0, 1, "Write DIR/report.html, or -o PAGE" },
    [LOGS_EXPLAIN] = { "explain", "LOG..., or --job ID DIR", 0, INT_MAX, "Say what cost a run time, and what to do" },
    [LOGS_ADVISE] = { "advise", "DIR, or PATH...", 1, INT_MAX, "Print a profile of settings for 'weir run', with their evidence" },
    [LOGS_COMPARE] = { "compare", "BEFORE AFTER, or --change DATE DIR", 1, 2,
                       "Say whether a change helped, from two collections or folders of logs" },
    [LOGS_QUERY] = { "query", "DIR SQL", 1, 2, "Run a query on the tables" },
    [LOGS_DUMP] = { "dump", "LOG", 1, 1, "Print darshan-parser's lines" },
    [LOGS_DEMO] = { "demo", "-o DIR", 0, 0, "Make up a centre's logs, and analyze them" },
    { 0 },
};

static const struct grammar_option OPTIONS[] = {
    { ~(ON(DUMP) | ON(COMPARE)), 'o', "PATH", { "output", WEIR_OPT_WORD, AT(output),
      .help = "The folder of the collection; for advise, explain and report, the file to write" } },
    { ~ON(DUMP), 0, "N", { NUMBER("jobs", jobs, NULL, 1, 1024), .help = "Threads of each process (all cores)" } },
    { ~(ON(CLUSTER) | ON(REPORT) | ON(DUMP)), 0, NULL, { "json", WEIR_OPT_FLAG, AT(json),
      .help = "Print JSON instead of text" } },
    { ON(QUERY), 0, NULL, { "csv", WEIR_OPT_FLAG, AT(csv), .help = "Print CSV, with a header line" } },
    { ON(EXPLAIN), 0, "ID", { "job", WEIR_OPT_WORD, TYPED(jobid),
      .help = "Explain this batch job of a collection" } },

    { CLUSTERS, 0, "weir|lion", { "method", WEIR_OPT_WORD, TYPED(method),
      .help = "By relative tolerance, or exactly as LION does" } },
    { CLUSTERS, 0, "N", { NUMBER("min-runs", analysis.min_runs, NULL, 1, GIB),
      .help = "Fewest runs of a behaviour (10; with lion, 40)" } },
    { SELECTS | ON(EXPLAIN), 0, "NAME|UID", { "user", WEIR_OPT_TEXT, AT(user), .help = "Only this user's runs" } },
    { SELECTS, 0, "NAME", { "app", WEIR_OPT_TEXT, AT(app), .help = "Only this program's runs" } },
    { SELECTS, 0, "DATE", { "since", WEIR_OPT_WORD, TYPED(since),
      .help = "Only runs that started from YYYY-MM-DD[ HH:MM[:SS]] on" } },
    { SELECTS | ON(EXPLAIN), 0, "DATE", { "until", WEIR_OPT_WORD, TYPED(until),
      .help = "Only runs that started up to the end of that day, or before that time" } },
    { SELECTS | ON(EXPLAIN), 0, "ZONE", { "timezone", WEIR_OPT_WORD, AT(zone), "UTC",
      .help = "For dates and figures, such as America/Chicago" } },
    { REPORTS, 0, NULL, { "anonymize", WEIR_OPT_FLAG, AT(analysis.anonymous),
      .help = "Leave all names, paths and job ids out of the report" } },

    { ON(ADVISE), 0, "profile|romio|lfs", { "format", WEIR_OPT_CHOICE, AT(form), "profile", ADVICE_FORMS,
      .help = "For 'weir run', as a file for ROMIO_HINTS, or as lfs setstripe lines" } },
    { ON(ADVISE), 0, NULL, { "mem", WEIR_OPT_FLAG, AT(with_memory),
      .help = "Switch on the advised memory files, which reach the disk only after their close" } },
    { ON(COMPARE), 0, "DATE", { "change", WEIR_OPT_WORD, TYPED(change),
      .help = "Compare one collection's runs before and after this moment" } },

    { ON(DUMP), 0, NULL, { "base", WEIR_OPT_FLAG, TYPED(parts[0]), .help = "Every field of every record (the default)" } },
    { ON(DUMP), 0, NULL, { "total", WEIR_OPT_FLAG, TYPED(parts[1]), .help = "Each module's totals" } },
    { ON(DUMP), 0, NULL, { "perf", WEIR_OPT_FLAG, TYPED(parts[2]), .help = "Each module's time and speed" } },
    { ON(DUMP), 0, NULL, { "file", WEIR_OPT_FLAG, TYPED(parts[3]), .help = "Each module's counts of files" } },
    { ON(DUMP), 0, NULL, { "dxt", WEIR_OPT_FLAG, TYPED(parts[4]), .help = "The traces" } },
    { ON(DUMP), 0, NULL, { "all", WEIR_OPT_FLAG, TYPED(all_parts), .help = "All but the traces" } },
    { ON(DUMP), 0, NULL, { "show-incomplete", WEIR_OPT_FLAG, TYPED(ignored),
      .help = "No effect: partial modules are always shown" } },

    { ON(DEMO), 0, "N", { NUMBER("runs", demo.runs, "20000", 1, GIB), .help = "Runs" } },
    { ON(DEMO), 0, "N", { NUMBER("distinct", demo.distinct, "0", 0, GIB), .help = "Further runs that all differ" } },
    { ON(DEMO), 0, "N", { NUMBER("days", demo.days, "30", 1, 3660), .help = "Days" } },
    { ON(DEMO), 0, "N", { NUMBER("seed", demo.seed, "1", 0, INT64_MAX - 1), .help = "Seed of its random numbers" } },
    { 0 },
};
/* clang-format on */

static const struct grammar GRAMMAR = { "weir logs",
                                        "From Darshan logs to slow runs, their causes and fixes.",
                                        FORMS, OPTIONS, NULL };

static int set_zone(const char *zone, struct weir_error *err)
{
    char *path =
        weir_print("%s/%s", getenv("TZDIR") ? getenv("TZDIR") : "/usr/share/zoneinfo", zone);
    struct stat status;
    bool known = strcmp(zone, "UTC") == 0 || (stat(path, &status) == 0 && S_ISREG(status.st_mode));

    free(path);
    if (!known || setenv("TZ", zone, 1) < 0)
        return weir_fail(err, -EINVAL, "--timezone: '%.60s' is not a zone such as Europe/Paris",
                         zone);
    tzset();
    return 0;
}

static int parse_date(const char *text, const char *option, int64_t *seconds,
                      struct weir_error *err)
{
    static const char *const forms[] = { "%F", "%F %R", "%FT%R", "%F %T", "%FT%T" };

    *seconds = -1;
    for (int i = 0; text && i < WEIR_COUNT_OF(forms); i++) {
        struct tm parts = { .tm_isdst = -1 }, settled;
        const char *end = strptime(text, forms[i], &parts);

        settled = parts;
        if (!end || *end || mktime(&settled) < 0 || settled.tm_mday != parts.tm_mday)
            continue;
        parts.tm_mday += i == 0 && strcmp(option, "until") == 0;
        *seconds = mktime(&parts);
        return 0;
    }
    return text ? weir_fail(err, -EINVAL,
                            "--%s: '%.60s' is not a date such as 2024-03-31 or '2024-03-31 18:00'",
                            option, text)
                : 0;
}

/* For these two, zero is a value. */
static int parse_optional(struct typed *t, struct weir_error *err)
{
    static const struct weir_option method = { "--method", WEIR_OPT_CHOICE, AT(analysis.method),
                                               .choices = METHODS };
    static const struct weir_option job = { NUMBER("--job", jobid, NULL, 0, INT64_MAX - 1),
                                            .help = NULL };

    t->request.analysis.method = -1;
    t->request.jobid = -1;
    int rc = t->method ? weir_option_parse(&method, t->method, t, err) : 0;

    return rc == 0 && t->jobid ? weir_option_parse(&job, t->jobid, t, err) : rc;
}

static int check_words(struct logs_request *r, struct weir_error *err)
{
    bool collects = r->action <= LOGS_COLLECT, writes = collects || r->action == LOGS_DEMO;
    bool has_pair = r->action == LOGS_QUERY || (r->action == LOGS_COMPARE && r->change < 0);
    int words = has_pair ? 2 : r->action == LOGS_DEMO ? 0 : 1;

    /* The form's name and -o have left room for the word. */
    if (!writes && r->output && (r->action != LOGS_EXPLAIN || r->jobid >= 0) &&
        r->word_count == words - 1) {
        memmove(r->words + 1, r->words, r->word_count++ * sizeof(*r->words));
        r->words[0] = (char *)r->output;
        r->output = NULL;
    }
    if (r->action == LOGS_EXPLAIN || r->action == LOGS_REPORT) {
        r->page = r->output;
        r->output = NULL;
    }
    if (r->action == LOGS_EXPLAIN && r->jobid < 0 && (*r->user || r->analysis.until >= 0))
        return weir_fail(err, -EINVAL, "--user and --until choose among the jobs of one --job");
    bool takes_several =
        collects || r->action == LOGS_ADVISE || (r->action == LOGS_EXPLAIN && r->jobid < 0);

    if ((takes_several ? r->word_count < 1 : r->word_count != words) ||
        (r->action != LOGS_ADVISE && writes != (r->output != NULL)))
        return weir_fail(err, -EINVAL, "%s takes %s", FORMS[r->action].name,
                         FORMS[r->action].synopsis);
    return 0;
}

static int settle(struct typed *t, struct weir_error *err)
{
    struct logs_request *r = &t->request;
    int rc;

    r->parts = t->all_parts ? DUMP_DXT - 1 : 0;
    for (int i = 0; i < PART_FLAGS; i++)
        r->parts |= (unsigned)t->parts[i] << i;
    if (r->json && (r->csv || r->form != ADVICE_AS_PROFILE))
        return weir_fail(err, -EINVAL, "give --%s or --json, not both", r->csv ? "csv" : "format");
    if ((r->action != LOGS_DUMP && (rc = set_zone(r->zone, err)) < 0) ||
        (rc = parse_date(t->since, "since", &r->analysis.since, err)) < 0 ||
        (rc = parse_date(t->until, "until", &r->analysis.until, err)) < 0 ||
        (rc = parse_date(t->change, "change", &r->change, err)) < 0 ||
        (rc = parse_optional(t, err)) < 0)
        return rc;
    return check_words(r, err);
}

int logs_request_parse(int argc, char **argv, struct logs_request *request)
{
    struct typed typed = { 0 };
    struct command_line line;
    struct weir_error err;
    int status = grammar_parse(&GRAMMAR, argc, argv, &typed, &line);

    if (status != GRAMMAR_PARSED)
        return status;
    typed.request.action = line.form;
    typed.request.words = line.words;
    typed.request.word_count = line.word_count;
    if (settle(&typed, &err) < 0)
        return command_refuse("logs", FORMS[line.form].name, &err);
    *request = typed.request;
    request->analysis.user = request->user;
    request->analysis.app = request->app;
    return GRAMMAR_PARSED;
}
