/* One device under the tuner: what it has done lately, and whose its settings are. */
#ifndef WEIR_TUNE_TARGET_H
#define WEIR_TUNE_TARGET_H

#include "tune/claim.h"
#include "tune/policy/recorder.h"
#include "tune/policy/sampler.h"
#include "tune/policy/steering.h"

struct target {
    struct claim claim;
    int filesystem; /* its index among the tuner's */
    struct reading last;
    int64_t last_ns, busy_ns;
    int64_t adopting_until_ns; /* a new mount still gets its site's settings */
    bool known, busy, warned, refused;
    bool has_data_on_mdt; /* even if its counters were cleared since */
    unsigned unbounded;   /* a bit for each knob that could not be brought within its bounds */
    int quiet_probes;     /* since an RPC finished */
    int failed_probes;    /* in a row; a target that fails is not busy */
    struct traffic now, previous;
    struct trial trial;
    struct sampler sampler;
    struct recorder recorder;
};

struct observation {
    bool busy;            /* `now` holds a whole interval with work in it */
    unsigned yielded;     /* the knobs that it has just yielded */
    struct traffic moved; /* since the last probe, busy or not; zero if that is not known */
    const char *lapse;    /* why the interval was dropped, if that is worth telling */
};

/* An OSC or MDC that is not is read only now and then. */
bool target_is_awake(const struct target *target);

/* A mount is given the traffic of its other devices. */
int target_observe(struct target *target, const struct node *node, int64_t now_ns,
                   const struct traffic *parts, struct observation *seen, struct weir_error *err);

/* Forgets what the policies have seen. */
void target_reset(struct target *target);

#endif
