/* What the environment says about the parallel job that this process is part of. */
#ifndef WEIR_RUN_JOB_H
#define WEIR_RUN_JOB_H

#include <stdbool.h>

#include "common/fail.h"
#include "common/option.h"

/* True outside a job too. */
bool job_is_first_rank(void);

/* Whether it should fail rather than run without Weir. */
bool job_requires_weir(void);

/* A warning that every rank would give alike. */
#define job_warn(...) (job_is_first_rank() ? weir_warn(__VA_ARGS__) : (void)0)

enum {
    JOB_VARIABLE_BYTES = 64
};

/* The environment variable that sets `option`. False if it is only a hint. */
bool job_variable_of(const struct weir_option *option, char variable[JOB_VARIABLE_BYTES]);

/* Warns of WEIR_* variables that nearly name a setting. Others may belong to the user. */
void job_warn_of_misspelt_variables(void);

#endif
