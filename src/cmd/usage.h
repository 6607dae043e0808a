/* Telling a user what is wrong with an option. */
#ifndef WEIR_CMD_USAGE_H
#define WEIR_CMD_USAGE_H

#include <argp.h>

#include <weir/error.h>

/* For a word that argp refused. The first option has a name. Returns -EINVAL. */
int usage_refuse_option(const struct argp_option *options, const char *word,
                        struct weir_error *err);

#endif
