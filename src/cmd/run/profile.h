/* Which profile a job gets. */
#ifndef WEIR_CMD_RUN_PROFILE_H
#define WEIR_CMD_RUN_PROFILE_H

#include <weir/error.h>

/* Names it in the environment: `asked`, unless that is NULL; else the one that is named there
 * already; else the site's. Only a fault in `asked` is an error. */
int run_profile_choose(const char *asked, struct weir_error *err);

#endif
