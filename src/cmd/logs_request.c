#include "cmd/logs_request.h"

#include <argp.h>
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "cmd/usage.h"
#include "common/fail.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/units.h"
#include "logs/dump/dump.h"

static const char *const ACTIONS[] = { "analyze", "collect", "cluster", "report", "dump",
                                       "query",   "explain", "demo",    NULL };
static const char *const METHODS[] = { "weir", "lion", NULL };

/* A key holds the actions that take the option. Those of dump come in the order of its parts. */
#define ON(action) (1 << LOGS_##action)
#define KEY(number, actions) ((actions) << 8 | (number))
#define CLUSTERS (ON(ANALYZE) | ON(CLUSTER) | ON(REPORT) | ON(DEMO))
#define REPORTS (ON(ANALYZE) | ON(REPORT) | ON(DEMO))
#define SELECTS (CLUSTERS | ON(QUERY))

enum {
    KEY_BASE = KEY(128, ON(DUMP)),
    KEY_TOTAL,
    KEY_PERF,
    KEY_FILE,
    KEY_DXT,
    KEY_ALL,
    KEY_INCOMPLETE,
    KEY_METHOD = KEY(140, CLUSTERS),
    KEY_MIN_RUNS,
    KEY_USER = KEY(150, SELECTS),
    KEY_APP,
    KEY_SINCE,
    KEY_UNTIL,
    KEY_ZONE,
    KEY_ANONYMIZE = KEY(160, REPORTS),
    KEY_JOBS = KEY(161, 0xff & ~ON(DUMP)),
    KEY_CSV = KEY(162, ON(QUERY)),
    KEY_JSON = KEY(163, ON(QUERY) | ON(EXPLAIN) | ON(COLLECT) | ON(ANALYZE) | ON(DEMO)),
    KEY_JOB = KEY(164, ON(EXPLAIN)),
    KEY_RUNS = KEY(170, ON(DEMO)),
    KEY_DISTINCT,
    KEY_DAYS,
    KEY_SEED,
};

static const struct argp_option options[] = {
    { "output", 'o', "DIR", .doc = "The folder of the collection" },
    { "jobs", KEY_JOBS, "N", .doc = "Threads of each process (all cores)" },
    { "json", KEY_JSON, .doc = "Print JSON instead of tables" },
    { "csv", KEY_CSV, .doc = "Give the result of query as CSV" },
    { "job", KEY_JOB, "ID", .doc = "Explain this batch job of a collection" },
    { .doc = "Clustering and reporting:" },
    { "method", KEY_METHOD, "weir|lion", .doc = "By relative tolerance, or exactly as LION does" },
    { "min-runs", KEY_MIN_RUNS, "N", .doc = "Fewest runs of a behaviour (10; with lion, 40)" },
    { "user", KEY_USER, "NAME|UID", .doc = "Only this user's runs" },
    { "app", KEY_APP, "NAME", .doc = "Only this program's runs" },
    { "since", KEY_SINCE, "DATE", .doc = "Only runs that started from YYYY-MM-DD[ HH:MM[:SS]] on" },
    { "until", KEY_UNTIL, "DATE",
      .doc = "Only runs that started up to the end of that day, or before that time" },
    { "timezone", KEY_ZONE, "ZONE", .doc = "For dates and figures, such as America/Chicago (UTC)" },
    { "anonymize", KEY_ANONYMIZE, .doc = "Leave all names, paths and job ids out of the report" },
    { .doc = "What dump prints:" },
    { "base", KEY_BASE, .doc = "Every field of every record (the default)" },
    { "total", KEY_TOTAL, .doc = "Each module's totals" },
    { "perf", KEY_PERF, .doc = "Each module's time and speed" },
    { "file", KEY_FILE, .doc = "Each module's counts of files" },
    { "dxt", KEY_DXT, .doc = "The traces" },
    { "all", KEY_ALL, .doc = "All but the traces" },
    { "show-incomplete", KEY_INCOMPLETE, .doc = "No effect: partial modules are always shown" },
    { .doc = "The synthetic centre of demo:" },
    { "runs", KEY_RUNS, "N", .doc = "Runs (20000)" },
    { "distinct", KEY_DISTINCT, "N", .doc = "Further runs that all differ (0)" },
    { "days", KEY_DAYS, "N", .doc = "Days (30)" },
    { "seed", KEY_SEED, "N", .doc = "Seed of its random numbers (1)" },
    { "help", 'h', .doc = "Show this help", .group = -1 },
    { "version", 'V', .doc = "Show the version", .group = -1 },
    { 0 },
};

struct parser {
    struct logs_request *request;
    struct weir_error *err;
    int next_word;
    const char *since, *until;
    WEIR_ARRAY(int) keys;
};

static const char *name_of(int key)
{
    const struct argp_option *option = options;

    while (option->key != key)
        option++;
    return option->name;
}

static error_t take_number(struct parser *p, int key, const char *text, int64_t low, int64_t high,
                           int64_t *number)
{
    char *end;

    *number = strtoll(text, &end, 10);
    if (end == text || *end || *number < low || *number > high)
        return weir_fail(p->err, EINVAL, "--%s: '%.60s' is not a number from %lld to %lld",
                         name_of(key), text, (long long)low, (long long)high);
    return 0;
}

static error_t take_choice(struct parser *p, const char *what, const char *word,
                           const char *const *choices, int *index)
{
    for (*index = 0; choices[*index]; ++*index)
        if (strcmp(word, choices[*index]) == 0)
            return 0;
    return weir_fail(p->err, EINVAL, "unknown %s '%.60s'; the nearest is '%s'", what, word,
                     weir_text_nearest(word, choices));
}

static error_t take_value(struct parser *p, int key, char *value)
{
    struct logs_request *r = p->request;
    const struct {
        int key;
        const char **text;
    } texts[] = {
        { 'o', &r->output },           { KEY_ZONE, &r->zone },   { KEY_USER, &r->analysis.user },
        { KEY_APP, &r->analysis.app }, { KEY_SINCE, &p->since }, { KEY_UNTIL, &p->until }
    };
    const struct {
        int key;
        int64_t *number, low, high;
    } numbers[] = { { KEY_JOBS, &r->jobs, 1, 1024 },
                    { KEY_JOB, &r->jobid, 0, INT64_MAX - 1 },
                    { KEY_MIN_RUNS, &r->analysis.min_runs, 1, GIB },
                    { KEY_RUNS, &r->demo.runs, 1, GIB },
                    { KEY_DISTINCT, &r->demo.distinct, 0, GIB },
                    { KEY_DAYS, &r->demo.days, 1, 3660 },
                    { KEY_SEED, &r->demo.seed, 0, INT64_MAX - 1 } };

    for (int i = 0; i < WEIR_COUNT_OF(texts); i++)
        if (texts[i].key == key)
            *texts[i].text = value;
    for (int i = 0; i < WEIR_COUNT_OF(numbers); i++)
        if (numbers[i].key == key)
            return take_number(p, key, value, numbers[i].low, numbers[i].high, numbers[i].number);
    return key == KEY_METHOD ? take_choice(p, "method", value, METHODS, &r->analysis.method) : 0;
}

static error_t take_key(int key, char *value, struct argp_state *state)
{
    struct parser *p = state->input;
    struct logs_request *r = p->request;

    if (key >= ARGP_KEY_END)
        return ARGP_ERR_UNKNOWN;
    p->next_word = state->next;
    if (key == ARGP_KEY_ARG && r->action == LOGS_ACTIONS)
        return take_choice(p, "command", value, ACTIONS, (int *)&r->action);
    if (key == ARGP_KEY_ARG) {
        r->words[r->word_count++] = value;
        return 0;
    }
    *weir_push(&p->keys) = key;
    r->help |= key == 'h';
    r->version |= key == 'V';
    r->csv |= key == KEY_CSV;
    r->json |= key == KEY_JSON;
    r->analysis.anonymous |= key == KEY_ANONYMIZE;
    r->parts |= key == KEY_ALL                      ? DUMP_DXT - 1
                : key >= KEY_BASE && key <= KEY_DXT ? 1 << (key - KEY_BASE)
                                                    : 0;
    return value ? take_value(p, key, value) : 0;
}

static const struct argp grammar = {
    .options = options,
    .parser = take_key,
    .args_doc = "analyze PATH... -o DIR\ncollect PATH... -o DIR\ncluster DIR\nreport DIR\n"
                "explain LOG\nexplain --job ID DIR\nquery DIR SQL\ndump LOG\ndemo -o DIR",
    .doc =
        "From Darshan logs to slow runs, their causes and fixes. analyze is collect, cluster and "
        "report in one. A PATH is a log, darshan-parser text, an archive, a folder or a list of "
        "paths.",
};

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

static int parse_date(const char *text, int key, int64_t *seconds, struct weir_error *err)
{
    static const char *const forms[] = { "%F", "%F %R", "%FT%R", "%F %T", "%FT%T" };

    for (int i = 0; text && i < WEIR_COUNT_OF(forms); i++) {
        struct tm parts = { .tm_isdst = -1 }, settled;
        const char *end = strptime(text, forms[i], &parts);

        settled = parts;
        if (!end || *end || mktime(&settled) < 0 || settled.tm_mday != parts.tm_mday)
            continue;
        parts.tm_mday += i == 0 && key == KEY_UNTIL;
        *seconds = mktime(&parts);
        return 0;
    }
    return text ? weir_fail(err, -EINVAL,
                            "--%s: '%.60s' is not a date such as 2024-03-31 or '2024-03-31 18:00'",
                            name_of(key), text)
                : 0;
}

static int check(struct parser *p, struct weir_error *err)
{
    static const char *const needs[] = {
        "PATH... -o DIR", "PATH... -o DIR",       "DIR",   "DIR", "LOG",
        "DIR SQL",        "LOG, or --job ID DIR", "-o DIR"
    };
    struct logs_request *r = p->request;
    bool collects = r->action <= LOGS_COLLECT, writes = collects || r->action == LOGS_DEMO;
    int words = r->action == LOGS_QUERY ? 2 : r->action == LOGS_DEMO ? 0 : 1;

    if (r->action == LOGS_ACTIONS)
        return weir_fail(err, -EINVAL, "no command; say: weir logs analyze LOGS -o DIR");
    if (!writes && r->output && (r->action != LOGS_EXPLAIN || r->jobid >= 0) &&
        r->word_count == words - 1) {
        memmove(r->words + 1, r->words, r->word_count++ * sizeof(*r->words));
        r->words[0] = (char *)r->output;
        r->output = NULL;
    }
    WEIR_EACH (key, &p->keys)
        if (*key >> 8 && !(*key >> 8 & 1 << r->action))
            return weir_fail(err, -EINVAL, "--%s does not go with %s", name_of(*key),
                             ACTIONS[r->action]);
    if ((collects ? r->word_count < 1 : r->word_count != words) || writes != (r->output != NULL))
        return weir_fail(err, -EINVAL, "%s takes %s", ACTIONS[r->action], needs[r->action]);
    if (r->csv && r->json)
        return weir_fail(err, -EINVAL, "give --csv or --json, not both");
    int rc = r->action == LOGS_DUMP ? 0 : set_zone(r->zone, err);

    if (rc == 0 && (rc = parse_date(p->since, KEY_SINCE, &r->analysis.since, err)) == 0)
        rc = parse_date(p->until, KEY_UNTIL, &r->analysis.until, err);
    return rc;
}

int logs_request_parse(int argc, char **argv, struct logs_request *request, struct weir_error *err)
{
    struct parser parser = { request, err, .next_word = 1 };
    int rc;

    *request = (struct logs_request){
        .action = LOGS_ACTIONS,
        .words = weir_new(char *, argc),
        .zone = "UTC",
        .jobid = -1,
        .analysis = { .method = -1, .user = "", .app = "", .since = -1, .until = -1 },
        .demo = { .runs = 20000, .days = 30, .seed = 1 },
    };
    err->text[0] = '\0';
    if (argp_parse(&grammar, argc, argv, ARGP_IN_ORDER | ARGP_SILENT, NULL, &parser) != 0)
        rc = err->text[0] ? -EINVAL : usage_refuse_option(options, argv[parser.next_word], err);
    else
        rc = request->help || request->version ? 0 : check(&parser, err);
    free(parser.keys.at);
    return rc;
}

void logs_request_print_help(void)
{
    argp_help(&grammar, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG,
              "weir logs");
}
