/* weir pool */
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "cmd/command.h"
#include "cmd/pool/models.h"
#include "cmd/pool/request.h"
#include "cmd/pool/views.h"
#include "common/clock.h"
#include "common/fail.h"
#include "common/units.h"
#include "document/document.h"
#include "pool/serve/check.h"
#include "pool/serve/control.h"
#include "pool/serve/report.h"

/* Takes the answer over. `view` may be NULL. */
static void show(const struct pool_request *r, pool_view *view, json_t *answer)
{
    if (r->json)
        document_print(stdout, json_incref(answer));
    else if (view)
        view(r->pool, answer);
    json_decref(answer);
}

static int submit(const struct pool_request *r, pool_view *view, struct weir_error *err)
{
    json_t *answer;
    int rc = control_submit(r->pool, &r->order, r->waits, &answer, err);

    if (rc < 0)
        return rc;
    if (r->order.borrow == 1 && report_number(report_volume(answer, r->order.name), "copies") < 2)
        weir_warn("any data of '%s' may move out on a loan, and then shares the fate of the "
                  "lender's drive: if that fails before the data is home, it is lost",
                  r->order.name);
    if (*report_string(answer, "notice"))
        weir_warn("%s", report_string(answer, "notice"));
    show(r, view, answer);
    return 0;
}

static void view_export(const char *pool, const json_t *answer)
{
    (void)pool;
    puts(report_string(answer, "export"));
}

static int create(const struct pool_request *r, struct weir_error *err)
{
    int rc = live_create(r->pool, &r->recipe, err);

    return rc < 0 ? rc : submit(r, view_channels, err);
}

static int serve(const struct pool_request *r, struct weir_error *err)
{
    char plugin[PATH_MAX], models[PATH_MAX];
    struct launch launch = r->launch;
    int rc = command_locate(2, "lib/weir/nbdkit-weir-plugin.so", plugin, err);

    launch.server.model_folder = pool_models_folder(launch.server.model_folder, models);
    return rc < 0 ? rc : launch_server(&launch, plugin, err);
}

static int top(const struct pool_request *r, struct weir_error *err)
{
    bool redraws = isatty(STDOUT_FILENO) && !r->json;
    int64_t frames = r->frames ? r->frames : isatty(STDOUT_FILENO) ? INT64_MAX : 1;
    struct timespec interval = weir_timespec(r->interval_ns);

    for (int64_t frame = 0; frame < frames && fflush(stdout) == 0; frame++) {
        json_t *report;

        if (frame > 0)
            nanosleep(&interval, NULL);
        int rc = control_ask_server(r->pool, &r->order, &report, err);

        if (rc < 0)
            return rc;
        fputs(redraws ? "\033[H\033[J" : frame > 0 && !r->json ? "\n" : "", stdout);
        show(r, view_top, report);
    }
    return 0;
}

static int check(const struct pool_request *r, struct weir_error *err)
{
    json_t *findings;
    int rc = check_pool(r->pool, &findings, err);

    if (rc < 0)
        return rc;
    bool sound = report_number(findings, "sound") > 0;

    show(r, view_findings, findings);
    fflush(stdout);
    return sound ? 0 : weir_fail(err, -EIO, "%.200s: the pool is damaged", r->pool);
}

static int run(const struct pool_request *r, struct weir_error *err)
{
    switch (r->form) {
    case FORM_CREATE:
        return create(r, err);
    case FORM_SERVE:
        return serve(r, err);
    case FORM_TOP:
        return top(r, err);
    case FORM_CHECK:
        return check(r, err);
    case FORM_ADD_CHANNEL:
    case FORM_DRAIN:
    case FORM_RM_CHANNEL:
    case FORM_REPLACE:
    case FORM_STATUS:
        return submit(r, view_status, err);
    case FORM_LS:
        return submit(r, view_volumes, err);
    case FORM_TOKEN:
        return submit(r, view_export, err);
    default:
        return submit(r, NULL, err);
    }
}

int main(int argc, char **argv)
{
    struct pool_request r;
    struct weir_error err;
    int exit_status = pool_request_parse(argc, argv, &r);

    if (exit_status != GRAMMAR_PARSED)
        return exit_status;
    if (run(&r, &err) == 0)
        return command_finish_output();
    weir_warn("%s", err.text);
    return EXIT_FAILURE;
}
