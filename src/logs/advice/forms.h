/* Advice, written out for whoever is to act on it. */
#ifndef WEIR_LOGS_ADVICE_FORMS_H
#define WEIR_LOGS_ADVICE_FORMS_H

#include "logs/advice/advice.h"

enum advice_form {
    ADVICE_AS_PROFILE,
    ADVICE_AS_ROMIO,
    ADVICE_AS_LFS,
    ADVICE_AS_JSON
};

/* Without `with_memory`, a profile has its memory files only as comments. Fails, before it writes,
 * if ROMIO's hints would have to serve several programs. */
int forms_put(FILE *out, const struct advice *advice, enum advice_form form, bool with_memory,
              struct weir_error *err);

#endif
