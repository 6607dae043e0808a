/* A setting as the log and the results show it. */
#ifndef WEIR_TUNE_SETTING_JSON_H
#define WEIR_TUNE_SETTING_JSON_H

#include "document/document.h"
#include "tune/client/reading.h"

/* A new object, with a member for each knob that is known. */
json_t *setting_json(const struct setting *setting);

#endif
