/* Fitting trees with XGBoost. Only the program that trains links this. */
#ifndef WEIR_TUNE_LEARN_BOOST_H
#define WEIR_TUNE_LEARN_BOOST_H

#include "tune/samples.h"

/* Fills that direction's forest, which is empty, from the runs that are not held out. */
int boost_fit(struct model *model, const sample_list *samples, enum way way,
              struct weir_error *err);

#endif
