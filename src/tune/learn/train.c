#include "tune/learn/train.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "common/fail.h"
#include "tune/learn/boost.h"
#include "tune/learn/score.h"

enum {
    FEWEST_TAUGHT = 50,
    FEWEST_HELD_OUT = 10
};

static bool has_enough(const struct training_way *t)
{
    return t->taught >= FEWEST_TAUGHT && t->held_out >= FEWEST_HELD_OUT;
}

static int train_way(struct model *model, const sample_list *samples, enum way way,
                     struct training_way *t, struct weir_error *err)
{
    struct model fresh = { 0 };
    forest old = model->forests[way];
    int rc = boost_fit(&fresh, samples, way, err);

    if (rc == 0) {
        t->old_loss = old.count ? score_of(model, samples, way, true).log_loss : NAN;
        t->new_loss = score_of(&fresh, samples, way, true).log_loss;
        t->replaced = old.count == 0 || t->new_loss < t->old_loss;
    }
    if (t->replaced) {
        model->forests[way] = fresh.forests[way];
        fresh.forests[way] = old;
    }
    model_release(&fresh);
    return rc;
}

int train_model(struct model *model, const sample_list *samples, struct training *training,
                struct weir_error *err)
{
    struct training_way *ways = training->ways;
    int rc = 0;

    ways[WAY_READ] = ways[WAY_WRITE] = (struct training_way){ .old_loss = NAN, .new_loss = NAN };
    WEIR_EACH (sample, samples) {
        ways[sample->features.way].taught += !sample->held_out;
        ways[sample->features.way].held_out += sample->held_out;
    }
    bool any = has_enough(&ways[WAY_READ]) || has_enough(&ways[WAY_WRITE]);

    for (int way = 0; way < WAYS && rc == 0; way++)
        if (has_enough(&ways[way]))
            rc = train_way(model, samples, way, &ways[way], err);
        else if (!any || model->forests[way].count == 0)
            rc = weir_fail(err, -ENODATA,
                           "too few samples: %" PRId64 " reads and %" PRId64
                           " writes, of which %" PRId64 " and %" PRId64
                           " are in held-out runs; a direction needs %d of those and %d others",
                           ways[WAY_READ].taught + ways[WAY_READ].held_out,
                           ways[WAY_WRITE].taught + ways[WAY_WRITE].held_out,
                           ways[WAY_READ].held_out, ways[WAY_WRITE].held_out, FEWEST_HELD_OUT,
                           FEWEST_TAUGHT);
    return rc;
}
