/* Which inputs a store holds, and adding more.
 *
 * A source is a file on disk: a log, or an archive of any number. Its stamp changes with its size
 * and time. Its rows are recorded in order, so their number says where to go on.
 */
#ifndef WEIR_LOGS_STORE_LEDGER_H
#define WEIR_LOGS_STORE_LEDGER_H

#include "logs/run.h"
#include "logs/store/store.h"

enum {
    LEDGER_COMPLETE = -1,
    LEDGER_UNREAD = 0 /* the stamp of a row that says why its source could not be read */
};

struct ledger;

struct ledger *ledger_open(struct store *store);
void ledger_close(struct ledger *ledger);

/* The rows that it held at opening, or LEDGER_COMPLETE. */
int64_t ledger_rows_of(const struct ledger *ledger, int64_t source, int64_t stamp);

/* Writes a chunk whenever enough rows or time have gathered. The caller serialises its threads. */
void ledger_add(struct ledger *ledger, struct run *run);

/* Writes a chunk of what is left, for another process to merge. */
void ledger_checkpoint(struct ledger *ledger);

/* Merges all chunks and what is left into runs.parquet, and marks the duplicates. */
void ledger_merge(struct ledger *ledger);

#endif
