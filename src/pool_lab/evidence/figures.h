/* What is read off a run. Factors are against the same seed under `hardware`. */
#ifndef WEIR_POOL_FIGURES_H
#define WEIR_POOL_FIGURES_H

#include "chart/format.h"
#include "pool_lab/evidence/trial.h"

/* A lender is a latency tenant, and a figure of lenders is that of the worst off. */
enum figure {
    FIGURE_NONE, /* ends a list */
    FIGURE_UTILIZATION,
    FIGURE_GAIN, /* in utilisation */
    FIGURE_P99,
    FIGURE_P99_TIME,
    FIGURE_LATE,
    FIGURE_P999_COLLECTING,
    FIGURE_P999_CALM,
    FIGURE_CUTS,
    FIGURE_FAIRNESS, /* Jain's index of the bandwidth tenants' gains */
    FIGURE_DECISION,
    FIGURE_COLLECTION, /* these three are in blocks for each that tenants wrote */
    FIGURE_HOMECOMING,
    FIGURE_METADATA,
    FIGURE_ADDED_AMPLIFICATION,
    FIGURE_LENDER_AMPLIFICATION,
    FIGURE_UNEVEN_WEAR, /* the most erases of a channel, over the mean */
    FIGURE_GUESTS_WEAR, /* their share of the erases on a lender's channels */
    FIGURE_POOL_LIFE,
    FIGURE_LENDER_LIFE,
    FIGURE_FIRST_GAIN, /* in the bandwidth of the first two tenants */
    FIGURE_SECOND_GAIN,
    FIGURE_FIRST_LOANS, /* its share of all borrowed traffic */
    FIGURE_STAGE,       /* the first of the bytes moved in each of the trial's stages */
    FIGURES = FIGURE_STAGE + TRIAL_STAGES
};

struct figure_kind {
    const char *heading;
    enum chart_unit unit;
};

extern const struct figure_kind figure_kinds[FIGURES];

/* NaN for one that does not exist. */
void figures_take(const struct record *record, const struct outcome *isolated,
                  double figures[FIGURES]);

#endif
