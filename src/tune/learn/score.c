#include "tune/learn/score.h"

#include <inttypes.h>
#include <math.h>

#include "common/units.h"

struct prediction {
    double probability;
    bool gained;
};

typedef WEIR_ARRAY(struct prediction) prediction_list;

static int by_probability(const void *a, const void *b)
{
    const struct prediction *x = a, *y = b;

    return weir_order(x->probability, y->probability);
}

static double share(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

/* The share of pairs of a gain and a non-gain that are in the right order; a tie is half. */
static double area_under_curve(prediction_list *list)
{
    double pairs = 0, below = 0, tied[2] = { 0 };

    weir_sort(list, by_probability);
    WEIR_EACH (p, list) {
        tied[p->gained]++;
        if (p + 1 < list->at + list->count && p[1].probability == p->probability)
            continue;
        pairs += tied[true] * (below + tied[false] / 2);
        below += tied[false];
        tied[false] = tied[true] = 0;
    }
    return share(pairs, below * ((double)list->count - below));
}

static void finish_bins(struct score *score)
{
    double error = 0;

    for (struct calibration_bin *bin = score->bins; bin < score->bins + CALIBRATION_BINS; bin++) {
        error += fabs(bin->predicted - bin->observed);
        bin->predicted = share(bin->predicted, (double)bin->samples);
        bin->observed = share(bin->observed, (double)bin->samples);
    }
    score->calibration_error = share(error, (double)score->samples);
}

struct score score_of(const struct model *model, const sample_list *samples, enum way way,
                      bool held_out_only)
{
    prediction_list list = { 0 };
    struct score score = { 0 };
    double chosen = 0, hits = 0, loss = 0;

    WEIR_EACH (s, samples) {
        if ((way != WAYS && s->features.way != way) || (held_out_only && !s->held_out))
            continue;
        double p = model_probability(model, &s->features);
        struct calibration_bin *bin =
            &score.bins[min64((int)(p * CALIBRATION_BINS), CALIBRATION_BINS - 1)];

        *weir_push(&list) = (struct prediction){ p, s->gained };
        score.gains += s->gained;
        chosen += p > MODEL_THRESHOLD;
        hits += p > MODEL_THRESHOLD && s->gained;
        loss -= log(fmax(s->gained ? p : 1 - p, 1e-9));
        bin->samples++;
        bin->predicted += p;
        bin->observed += s->gained;
    }
    score.samples = list.count;
    score.precision = share(hits, chosen);
    score.recall = share(hits, (double)score.gains);
    score.log_loss = share(loss, (double)list.count);
    score.auc = area_under_curve(&list);
    finish_bins(&score);
    free(list.at);
    return score;
}

static json_t *describe(const struct score *s)
{
    json_t *bins = json_array();

    for (const struct calibration_bin *bin = s->bins; bin < s->bins + CALIBRATION_BINS; bin++)
        json_array_append_new(bins, json_pack("{sI so so}", "samples", (json_int_t)bin->samples,
                                              "predicted", document_real(bin->predicted),
                                              "observed", document_real(bin->observed)));
    return json_pack("{sI sI so so so so so so}", "samples", (json_int_t)s->samples, "gains",
                     (json_int_t)s->gains, "precision", document_real(s->precision), "recall",
                     document_real(s->recall), "auc", document_real(s->auc), "log_loss",
                     document_real(s->log_loss), "calibration_error",
                     document_real(s->calibration_error), "calibration", bins);
}

static const char *name_of(int way)
{
    return way == WAYS ? "both" : way_names[way];
}

json_t *score_describe(const struct model *model, const sample_list *samples)
{
    json_t *all =
        json_pack("{sI}", "simulated_or_emulated", (json_int_t)samples_count_artificial(samples));

    for (int held_out = 1; held_out >= 0; held_out--) {
        json_t *ways = json_object();

        for (int way = 0; way <= WAYS; way++) {
            struct score score = score_of(model, samples, way, held_out);

            json_object_set_new(ways, name_of(way), describe(&score));
        }
        json_object_set_new(all, held_out ? "held_out" : "all", ways);
    }
    return all;
}

static void put_figure(int width, double value)
{
    if (isnan(value))
        printf(" %*s", width, "-");
    else
        printf(" %*.3f", width, value);
}

void score_print(const struct model *model, const sample_list *samples)
{
    puts("RUNS      WAY    SAMPLES   GAINS  PRECISION AT 0.8  RECALL    AUC  LOG LOSS  "
         "CALIBRATION ERROR");
    for (int held_out = 1; held_out >= 0; held_out--)
        for (int way = 0; way <= WAYS; way++) {
            struct score s = score_of(model, samples, way, held_out);

            printf("%-9s %-5s %8" PRId64 " %7" PRId64, held_out ? "held out" : "all", name_of(way),
                   s.samples, s.gains);
            put_figure(17, s.precision);
            put_figure(7, s.recall);
            put_figure(6, s.auc);
            put_figure(9, s.log_loss);
            put_figure(18, s.calibration_error);
            putchar('\n');
        }
    struct score held = score_of(model, samples, WAYS, true);

    puts("\nHELD OUT    SAMPLES  PREDICTED  OBSERVED");
    for (int i = 0; i < CALIBRATION_BINS; i++) {
        printf("%.1f to %.1f %8" PRId64, (double)i / CALIBRATION_BINS,
               (double)(i + 1) / CALIBRATION_BINS, held.bins[i].samples);
        put_figure(10, held.bins[i].predicted);
        put_figure(9, held.bins[i].observed);
        putchar('\n');
    }
}
