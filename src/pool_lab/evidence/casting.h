/* From names to tenants and scenes. */
#ifndef WEIR_POOL_CASTING_H
#define WEIR_POOL_CASTING_H

#include "pool_lab/evidence/study.h"

enum {
    /* The experiments' pairs have this many, in place of 16, which takes a quarter of the time. */
    CASTING_SMALL_CHANNELS = 4
};

struct scenario casting_pool(int channels);

/* Adds a preset, or the trace of that name in the study's folder. */
void casting_add(struct study *study, struct scenario *scenario, const char *name);
void casting_add_workload(struct scenario *scenario, const char *name, struct workload workload);

/* Such as "terasort+vdi" or "crowd-16". The caller frees it. */
char *casting_name(const struct suite_mix *mix);

/* Stages it under that name, with the bandwidth tenants first. */
void casting_stage(struct study *study, struct scenes *scenes, const struct suite_mix *mix,
                   int channels);

/* On the small pool, terasort beside a lender that idles and beside one that does not. */
struct scenes casting_small_pairs(struct study *study);

#endif
