/* One device under the tuner: what it has done lately, and whose its settings are. */
#ifndef WEIR_TUNE_TARGET_H
#define WEIR_TUNE_TARGET_H

#include "tune/policy/recorder.h"
#include "tune/policy/sampler.h"
#include "tune/policy/steering.h"

/* What must outlast a kill, for the settings to be restored. */
struct claim {
    struct device device;
    struct setting original, current;
    unsigned yielded; /* a bit for each knob that someone else changed */
    bool changing;    /* a write may be under way, so `current` may be out of date */
};

struct target {
    struct claim claim;
    struct reading last;
    int64_t last_ns, busy_ns;
    int64_t adopting_until_ns; /* a new mount still gets its site's settings */
    bool known, busy, faulty, warned, refused;
    int quiet_probes; /* since an RPC finished */
    struct traffic now, previous;
    struct guard guard;
    struct sampler sampler;
    struct recorder recorder;
};

struct observation {
    bool busy;         /* `now` holds a whole interval with work in it */
    unsigned yielded;  /* the knobs that it has just yielded */
    const char *lapse; /* why the interval was dropped, if that is worth telling */
};

/* An OSC that is not is read only now and then. */
bool target_is_awake(const struct target *target);

/* A mount is given its OSCs' reads. */
int target_observe(struct target *target, const struct node *node, int64_t now_ns,
                   const struct traffic *reads, struct observation *seen, struct weir_error *err);

/* Forgets what the policies have seen. */
void target_reset(struct target *target);

/* Yields every knob that has changed since it was last read or written, and returns those. */
unsigned claim_notice(struct claim *claim, const struct setting *found);
bool claim_has_changes(const struct claim *claim);

/* Gives back every knob that still holds our value. A device that is gone needs nothing. */
int claim_restore(struct claim *claim, const struct node *node, struct weir_error *err);

#endif
