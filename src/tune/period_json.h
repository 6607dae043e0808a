/* A period as the log holds it. */
#ifndef WEIR_TUNE_PERIOD_JSON_H
#define WEIR_TUNE_PERIOD_JSON_H

#include "document/document.h"
#include "tune/period.h"

#define PERIOD_ACTION "period"

/* A new object. */
json_t *period_json(const struct period *period);

/* False unless the entry holds a sound one. */
bool period_from_json(json_t *entry, struct period *period);

#endif
