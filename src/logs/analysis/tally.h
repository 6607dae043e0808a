/* What each kind of finding cost each application. */
#ifndef WEIR_LOGS_ANALYSIS_TALLY_H
#define WEIR_LOGS_ANALYSIS_TALLY_H

#include "logs/run.h"

struct tally;

/* An anonymous one keeps no file's name. */
struct tally *tally_create(bool anonymous);
void tally_add(struct tally *tally, const char *app, const struct run *run);

/* Makes the tables `findings` and `costliest_runs`, and frees the tally. */
void tally_finish(struct tally *tally, struct db *db);

#endif
