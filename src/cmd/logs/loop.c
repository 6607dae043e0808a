#include "cmd/logs/loop.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "common/fail.h"
#include "common/replace.h"
#include "logs/advice/forms.h"
#include "logs/collect.h"
#include "logs/compare/compare.h"

/* Close the store even if this fails. */
static int open_runs(struct store *store, char *const *paths, int count,
                     const struct logs_request *request, int threads, struct weir_error *err)
{
    const char *path = paths[0];
    struct collect_outcome outcome;
    int rc;

    *store = (struct store){ .fd = -1 };
    for (int i = 0; i < count && count > 1; i++)
        if (store_exists(paths[i]))
            return weir_fail(err, -EINVAL,
                             "%.240s is a collection, and must be the only input; add the other "
                             "logs to it with 'weir logs collect'",
                             paths[i]);
    if (count == 1 && store_exists(path)) {
        if ((rc = store_open(store, path, false, threads, err)) == 0)
            rc = store_check_complete(store, err);
    } else if ((rc = store_open_temporary(store, threads, err)) == 0) {
        rc = collect(store, paths, count, threads, &ranks_alone, &outcome, err);
    }
    if (rc < 0 || (rc = analysis_check_selection(store, &request->analysis, err)) < 0)
        return rc;
    analysis_view_runs(store, &request->analysis);
    if (db_value(store->db, "SELECT count(*) FROM runs WHERE app IS NOT NULL") == 0)
        return weir_fail(err, -ENOENT, "%.240s holds no Darshan log, and no collection of any",
                         path);
    double damaged = db_value(store->db, "SELECT count(*) FROM runs WHERE status = 'damaged'");

    if (damaged > 0)
        weir_warn("%.240s: leaving out %.0f damaged log%s", count == 1 ? path : "the inputs",
                  damaged, damaged == 1 ? "" : "s");
    return store_check(store, err);
}

static int put_advice(const struct advice *advice, const struct logs_request *request,
                      struct weir_error *err)
{
    enum advice_form form = request->json ? ADVICE_AS_JSON : request->form;
    struct weir_replacement file;
    int rc;

    if (!request->output || strcmp(request->output, "-") == 0)
        return forms_put(stdout, advice, form, request->with_memory, err);
    if (fnmatch("*.parquet", request->output, 0) == 0)
        return weir_fail(err, -EINVAL, "%.240s: advice is text, and must not replace a table",
                         request->output);
    if ((rc = weir_replace_begin(&file, request->output, err)) < 0)
        return rc;
    if ((rc = forms_put(file.stream, advice, form, request->with_memory, err)) == 0)
        return weir_replace_commit(&file, true, err);
    weir_replace_abandon(&file);
    return rc;
}

int logs_loop_advise(const struct logs_request *request, int threads, struct weir_error *err)
{
    struct advice advice = { 0 };
    struct store store;
    int rc = open_runs(&store, request->words, request->word_count, request, threads, err);

    if (rc == 0) {
        advice_gather(store.db, &advice);
        rc = store_check(&store, err);
    }
    store_close(&store);
    if (rc == 0)
        rc = put_advice(&advice, request, err);
    advice_release(&advice);
    return rc;
}

int logs_loop_compare(const struct logs_request *request, int threads, struct weir_error *err)
{
    struct comparison comparison = { 0 };
    int rc = 0;

    for (int side = 0; side < request->word_count && rc == 0; side++) {
        int64_t change = request->change >= 0 ? request->change : side == 0 ? INT64_MAX : 0;
        struct store store;

        if ((rc = open_runs(&store, &request->words[side], 1, request, threads, err)) == 0) {
            comparison_add(&comparison, store.db, change);
            rc = store_check(&store, err);
        }
        store_close(&store);
    }
    if (rc == 0) {
        comparison_judge(&comparison);
        if (comparison.on_both_sides > 0)
            weir_warn("%" PRId64 " runs are on both sides, which hides a change; keep them apart, "
                      "or cut one collection with --change",
                      comparison.on_both_sides);
        if (request->change >= 0 && comparison.cases.count > 0)
            weir_warn("these verdicts cover all that differs between the two periods, such as "
                      "load and incidents, and not your change alone");
        comparison_print(&comparison, request->json);
    }
    comparison_release(&comparison);
    return rc;
}
