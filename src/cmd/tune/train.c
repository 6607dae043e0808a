/* weir tune train, in a program of its own so that the daemon never loads XGBoost. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "cmd/command.h"
#include "cmd/tune/request.h"
#include "common/fail.h"
#include "document/document.h"
#include "tune/learn/train.h"

static void print_json(const struct training *training, bool written)
{
    json_t *fields = json_pack("{sb}", "written", written);

    for (int way = 0; way < WAYS; way++) {
        const struct training_way *t = &training->ways[way];

        json_object_set_new(fields, way_names[way],
                            json_pack("{sI sI so so sb}", "taught", (json_int_t)t->taught,
                                      "held_out", (json_int_t)t->held_out, "old_log_loss",
                                      document_real(t->old_loss), "new_log_loss",
                                      document_real(t->new_loss), "replaced", t->replaced));
    }
    document_print(stdout, fields);
}

static void print_text(const struct training *training, bool written)
{
    for (int way = 0; way < WAYS; way++) {
        const struct training_way *t = &training->ways[way];

        printf("%ss: %" PRId64 " samples to learn from, and %" PRId64 " in held-out runs: ",
               way_names[way], t->taught, t->held_out);
        if (isnan(t->new_loss))
            puts("too few, so the old trees stay");
        else if (isnan(t->old_loss))
            printf("log loss %.4f\n", t->new_loss);
        else
            printf("log loss %.4f against the old %.4f, so the %s\n", t->new_loss, t->old_loss,
                   t->replaced ? "new trees are taken" : "old trees stay");
    }
    if (written && !training->ways[0].replaced && !training->ways[1].replaced)
        puts("Wrote the model, but it has only the old trees.");
    else
        puts(written ? "Wrote the model. A daemon takes it on SIGHUP." : "The model is unchanged.");
}

/* A new model from a site's samples has the default one to beat. The default model itself comes
 * from its own samples, and has none. */
static int load_incumbent(const struct tune_request *r, struct model *model, bool *exists,
                          struct weir_error *err)
{
    struct weir_error cause;
    int rc = model_load(model, r->output, &cause);

    *exists = rc != -ENOENT;
    if (*exists)
        return rc < 0
                   ? weir_fail(err, rc, "%.330s; it is left as it is, so move it away", cause.text)
                   : 0;
    return r->line.word_count > 0 ? model_load(model, r->default_model, err) : 0;
}

static int train(const struct tune_request *r, struct model *model, sample_list *samples,
                 struct weir_error *err)
{
    struct training training;
    bool exists;
    int rc;

    if ((rc = load_incumbent(r, model, &exists, err)) < 0 ||
        (rc = tune_request_load_samples(r, samples, err)) < 0 ||
        (rc = train_model(model, samples, &training, err)) < 0)
        return rc;
    bool writes = !exists || training.ways[WAY_READ].replaced || training.ways[WAY_WRITE].replaced;

    if (writes && (rc = model_save(model, r->output, err)) < 0)
        return rc;
    (r->json ? print_json : print_text)(&training, writes);
    return 0;
}

int main(int argc, char **argv)
{
    struct tune_request request;
    struct model model = { 0 };
    sample_list samples = { 0 };
    struct weir_error err;
    int status = tune_request_parse(argc, argv, &request);

    if (status != GRAMMAR_PARSED)
        return status;
    int rc = request.line.form == TUNE_TRAIN ? train(&request, &model, &samples, &err)
                                             : weir_fail(&err, -EINVAL, "this program only trains");

    if (rc < 0)
        weir_warn("%s", err.text);
    model_release(&model);
    free(samples.at);
    return rc < 0 ? EXIT_FAILURE : command_finish_output();
}
