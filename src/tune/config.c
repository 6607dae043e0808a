#include "tune/config.h"

#include <fnmatch.h>

#include "common/units.h"

struct tuner_config config_default(void)
{
    struct tuner_config config = { 0 };

    weir_duration_parse(TUNER_INTERVAL, &config.interval_ns);
    weir_duration_parse(TUNER_LATENCY_LIMIT, &config.latency_limit_ns);
    weir_size_parse(TUNER_BUDGET, &config.budget_bytes);
    weir_size_parse(TUNER_RPC_BUDGET, &config.budget_rpcs);
    return config;
}

const struct site_bounds *config_bounds(const struct tuner_config *config, const char *filesystem)
{
    for (const struct scope *s = config->scopes; s < config->scopes + config->scope_count; s++)
        if (fnmatch(s->pattern, filesystem, 0) == 0)
            return s->excluded ? NULL : &s->bounds;
    return config->scope_count ? NULL : &config->bounds;
}
