/* Drives that die, and an administrator who looks after a pool whose volumes have two copies. */
#ifndef WEIR_TESTS_POOL_ENGINE_UPKEEP_H
#define WEIR_TESTS_POOL_ENGINE_UPKEEP_H

#include "pool/engine/rig.h"

struct upkeep {
    int64_t deaths, returns, replacements, drains, scrubs;
    int64_t cuts_in_rebuilds, cuts_in_drains, cuts_in_scrubs;
};

/* Kills a drive if every volume can do without any one. */
void upkeep_kill(struct upkeep *upkeep, struct rig *rig);

/* Replaces a dead drive or a sound one, or starts a scrub. True if `done` is to follow. */
bool upkeep_act(struct upkeep *upkeep, struct rig *rig, engine_done *done, void *waiter);

/* With the power off: counts what was under way, and may kill a drive or bring one back. */
void upkeep_at_cut(struct upkeep *upkeep, struct rig *rig);

#endif
