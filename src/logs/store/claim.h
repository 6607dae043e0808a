/* The right to replace a folder's runs.parquet, which one process has at a time, without file
 * locks.
 *
 * It is the folder `collecting`, put in place by a rename that fails unless there is none or an
 * empty one. It holds a file that its owner keeps touching, and the draft of the next table. A
 * claim that looks dead is broken by emptying the folder. Should its owner be alive after all, its
 * draft is gone and cannot be published, so no row is lost by a wrong guess.
 */
#ifndef WEIR_LOGS_STORE_CLAIM_H
#define WEIR_LOGS_STORE_CLAIM_H

#include <stdio.h>

#include <weir/error.h>

struct claim;

/* Fails if another collection is under way. `path` is for messages, and is borrowed. */
int claim_take(int folder_fd, const char *path, struct claim **claim, struct weir_error *err);

/* The claim's own. */
FILE *claim_draft(const struct claim *claim);

/* Makes the draft the folder's file `name`. */
int claim_publish(struct claim *claim, const char *name, struct weir_error *err);
void claim_release(struct claim *claim);

#endif
