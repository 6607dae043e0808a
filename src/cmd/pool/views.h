/* A pool's report (pool/serve/report.h) as people read it. */
#ifndef WEIR_CMD_POOL_VIEWS_H
#define WEIR_CMD_POOL_VIEWS_H

#include <jansson.h>

typedef void pool_view(const char *pool, const json_t *report);

pool_view view_channels, view_volumes, view_status, view_top;

/* Of check_pool's findings. */
pool_view view_findings;

#endif
