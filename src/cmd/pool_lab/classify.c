#include "cmd/pool_lab/classify.h"

#include <errno.h>

#include "cmd/command.h"
#include "cmd/grammar.h"
#include "cmd/pool/models.h"
#include "cmd/pool/table.h"
#include "common/fail.h"
#include "document/document.h"
#include "pool/engine/settings.h"
#include "pool/engine/spread.h"
#include "pool/policy/fleetio.h"
#include "pool/policy/model.h"
#include "pool_lab/train/profile.h"

enum {
    MOST_WORKLOADS = 1000,
    PRESET_WINDOWS = 20,
    DEFAULT_PARTS = 8 * CHANNEL_PARTS, /* one of a pair, in `weir pool sim` */
    NEW = CLUSTERS
};

struct classify_request {
    const char *models;
    bool json;
};

/* clang-format off */
static const struct grammar_form FORMS[] = {
    { "classify", "TRACE|PRESET...", 1, MOST_WORKLOADS, POOL_CLASSIFY_SUMMARY },
    { 0 },
};

static const struct grammar_option OPTIONS[] = {
    { 1, 0, "DIR", { "models", WEIR_OPT_WORD, offsetof(struct classify_request, models),
      .help = POOL_MODELS_HELP } },
    { 1, 0, NULL, { "json", WEIR_OPT_FLAG, offsetof(struct classify_request, json),
      .help = "Print JSON instead of a table" } },
    { 0 },
};
/* clang-format on */

static const struct grammar GRAMMAR = { "weir pool", POOL_CLASSIFY_SUMMARY, FORMS,
                                        .options = OPTIONS };

static const struct column COLUMNS[] = {
    { "WORKLOAD", "name", CELL_TEXT },
    { "TYPE", "type", CELL_TEXT },
    { "ALPHA", "alpha", CELL_REAL },
    { "WINDOWS", "windows", CELL_COUNT },
    { "AGREE", "agreeing_share", CELL_SHARE },
    { "READS", "read_use", CELL_SHARE },
    { "WRITES", "write_use", CELL_SHARE },
    { "ENTROPY", "address_entropy", CELL_REAL },
    { "REQUEST", "request_bytes", CELL_SIZE },
    { "REPLAYED AS", "replayed_as", CELL_TEXT },
    { 0 },
};

/* The type of most windows, and the means of their traits. */
static json_t *verdict(const struct clusters *clusters, const char *name,
                       const struct traits *windows, int64_t count)
{
    int64_t votes[NEW + 1] = { 0 };
    struct traits sum = { 0 };
    double all = (double)count;
    int type = 0;

    for (const struct traits *window = windows; window < windows + count; window++) {
        int cluster = clusters_find(clusters, window, NULL);

        votes[cluster < 0 ? NEW : cluster]++;
        sum.read_use += window->read_use;
        sum.write_use += window->write_use;
        sum.address_entropy += window->address_entropy;
        sum.request_bytes += window->request_bytes;
    }
    for (int other = 1; other <= NEW; other++)
        type = votes[other] > votes[type] ? other : type;
    return json_pack("{ss ss sf sI sf sf sf sf sf}", "name", name, "type",
                     type == NEW ? "new" : clusters->at[type].name, "alpha",
                     type == NEW ? FLEETIO_COMMON_ALPHA : clusters->at[type].alpha, "windows",
                     (json_int_t)count, "agreeing_share", (double)votes[type] / all, "read_use",
                     sum.read_use / all, "write_use", sum.write_use / all, "address_entropy",
                     sum.address_entropy / all, "request_bytes", round(sum.request_bytes / all));
}

static int classify(const struct clusters *clusters, const char *word, json_t *rows,
                    struct weir_error *err)
{
    struct tenant tenant;
    int copies, rc = tenant_parse(word, &tenant, &copies, err);

    if (rc < 0)
        return rc;

    int64_t requests =
        tenant.trace ? tenant.trace->accesses.count : PRESET_WINDOWS * TRAIT_REQUESTS;
    int64_t count = max64(requests / TRAIT_REQUESTS, 1);

    /* A shorter trace would meet its own addresses again, and pass for one with hot spots. */
    if (requests < SPREAD_REQUESTS) {
        rc = weir_fail(err, -EINVAL,
                       "%s: %lld requests are too few to tell its type; record %d or more",
                       tenant.name, (long long)requests, SPREAD_REQUESTS);
    } else {
        struct source_setup setup = profile_setup(tenant.parts ? tenant.parts : DEFAULT_PARTS, 1);
        struct traits *windows = weir_new(struct traits, count);

        profile_windows(&tenant, &setup, 1, windows, count);

        json_t *row = verdict(clusters, tenant.name, windows, count);

        json_object_set_new(row, "replayed_as",
                            json_string(tenant_kind_names[tenant_kind(&tenant)]));
        json_array_append_new(rows, row);
        free(windows);
    }
    trace_destroy(tenant.trace);
    return rc;
}

static int load_clusters(const char *given, struct model **model, struct weir_error *err)
{
    char shipped[PATH_MAX];
    const char *folder = pool_models_folder(given, shipped);
    int rc = folder ? model_load(folder, MODEL_FLEETIO, model, err) : -ENOENT;

    if (rc != -ENOENT)
        return rc;
    return weir_fail(err, rc,
                     "%.160s/fleetio.json is missing, and classify needs it: the types of workload "
                     "are that model's clusters; %s, or make one with 'weir pool train -p fleetio "
                     "-o DIR' and give --models DIR",
                     folder ? folder : "share/weir/pool",
                     given ? "leave out --models for the shipped one" : "install Weir again");
}

static int run(const struct classify_request *r, const struct command_line *line,
               struct weir_error *err)
{
    struct model *model = NULL;
    json_t *rows = json_array();
    int rc = load_clusters(r->models, &model, err);

    /* One bad trace does not cost the verdicts on the others. */
    for (int i = 0; i < line->word_count && model; i++) {
        struct weir_error failure;
        int outcome = classify(&model->clusters, line->words[i], rows, rc == 0 ? err : &failure);

        if (outcome < 0 && rc < 0)
            weir_warn("%s", failure.text);
        rc = rc < 0 ? rc : outcome;
    }
    if (json_array_size(rows) > 0 && r->json)
        document_print(stdout, json_pack("{sO}", "workloads", rows));
    else if (json_array_size(rows) > 0)
        table_print(COLUMNS, rows);
    json_decref(rows);
    free(model);
    return rc;
}

int pool_classify_main(int argc, char **argv)
{
    struct classify_request request;
    struct command_line line;
    struct weir_error err;
    int rc = grammar_parse(&GRAMMAR, argc, argv, &request, &line);

    if (rc != GRAMMAR_PARSED)
        return rc;
    return command_conclude("pool", "classify", run(&request, &line, &err), &err);
}
