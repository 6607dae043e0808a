/* Runs and jobs on standard output. */
#ifndef WEIR_LOGS_EXPLAIN_PRINT_H
#define WEIR_LOGS_EXPLAIN_PRINT_H

#include "logs/explain/job.h"

void print_run(const struct run *run);
void print_run_json(const struct run *run);

/* The totals of a job of several runs. */
void print_job(const struct job *job);

/* A member `totals`, after a comma. */
void print_job_json(const struct job *job);

/* One line. The caller frees it. */
char *print_describe_wait(const struct job *job);

#endif
