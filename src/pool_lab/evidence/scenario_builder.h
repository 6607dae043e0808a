/* From names to tenants and scenes. */
#ifndef WEIR_POOL_SCENARIO_BUILDER_H
#define WEIR_POOL_SCENARIO_BUILDER_H

#include "pool_lab/evidence/study.h"

enum {
    /* The experiments' pairs have this many, in place of 16, which takes a quarter of the time. */
    SCENARIO_BUILDER_SMALL_CHANNELS = 4
};

struct scenario scenario_builder_pool(int channels);

/* Adds a preset, or the trace of that name in the study's folder. */
void scenario_builder_add(struct study *study, struct scenario *scenario, const char *name);
void scenario_builder_add_workload(struct scenario *scenario, const char *name,
                                   struct workload workload);

/* Such as "terasort+vdi" or "crowd-16". The caller frees it. */
char *scenario_builder_name(const struct suite_mix *mix);

/* Stages it under that name, with the bandwidth tenants first. */
void scenario_builder_stage(struct study *study, struct scenes *scenes, const struct suite_mix *mix,
                            int channels);

/* On the small pool, terasort beside a lender that idles and beside one that does not. */
struct scenes scenario_builder_small_pairs(struct study *study);

#endif
