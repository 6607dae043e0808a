/* The page of one job, which stands alone. */
#ifndef WEIR_LOGS_EXPLAIN_JOB_PAGE_H
#define WEIR_LOGS_EXPLAIN_JOB_PAGE_H

#include "logs/explain/job.h"

/* Reads the job's logs again, where they still are, for the figures. */
int job_page_write(const struct job *job, const char *path, const char *zone,
                   struct weir_error *err);

#endif
