/* The power-cut test's administrator of snapshots. */
#ifndef WEIR_TESTS_HISTORY_H
#define WEIR_TESTS_HISTORY_H

#include "pool/engine/model.h"

struct history {
    int64_t snapshots, refusals, removals, rollbacks, clones;
    int64_t cuts_in_changes, cuts_in_merges, cuts_in_clones;
};

/* May take, remove or go back to a snapshot. True if `done` will be called. `version` is the last
 * that was sent. */
bool history_act(struct history *history, struct rig *rig, struct tenant *tenant, int64_t version,
                 engine_done *done, void *waiter);

/* Once a change is durable. */
void history_confirm(struct tenant *tenant, int64_t version);

/* Gives the clone that snapshot's blocks, as good as flushed. */
void history_inherit(struct tenant *clone, const struct snapshot_model *snapshot, int64_t version);

void history_at_cut(struct history *history, struct rig *rig, const struct tenant *tenant);

/* After a cut: what was in doubt has happened wholly or not at all, and no snapshot has changed. */
void history_check(struct rig *rig, struct tenant *tenant, int64_t version);

#endif
