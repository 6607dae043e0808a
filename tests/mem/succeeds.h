/* For the unit tests of weir mem: a call that must succeed, and that explains itself in `err`. */
#ifndef WEIR_TESTS_MEM_SUCCEEDS_H
#define WEIR_TESTS_MEM_SUCCEEDS_H

#include "unit.h"

#include <weir/error.h>

#define SUCCEEDS(call) succeeds(call, #call)

static struct weir_error err;

static inline void succeeds(int rc, const char *call)
{
    if (rc != 0)
        fail_msg("%s: %s", call, err.text);
}

#endif
