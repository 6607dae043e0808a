/* Which inputs a store holds, and adding more.
 *
 * A source is a file on disk: a log, or an archive of any number. Its stamp changes with its size
 * and time. Its rows are recorded in order, so their number says where to go on.
 */
#ifndef WEIR_LOGS_STORE_INGEST_INDEX_H
#define WEIR_LOGS_STORE_INGEST_INDEX_H

#include "logs/run.h"
#include "logs/store/claim.h"
#include "logs/store/store.h"

enum {
    INGEST_COMPLETE = -1,
    INGEST_UNREAD = 0 /* the stamp of a row that says why its source could not be read */
};

struct ingest_index;

struct ingest_index *ingest_index_open(struct store *store);
void ingest_index_close(struct ingest_index *index);

/* The rows that it held at opening, or INGEST_COMPLETE. */
int64_t ingest_index_rows_of(const struct ingest_index *index, int64_t source, int64_t stamp);

/* Writes a chunk whenever enough rows or time have gathered. The caller serialises its threads. */
void ingest_index_add(struct ingest_index *index, struct run *run);

/* Writes a chunk of what is left, for another process to merge. */
void ingest_index_checkpoint(struct ingest_index *index);

/* Merges all chunks and what is left into runs.parquet, and marks the duplicates. */
int ingest_index_merge(struct ingest_index *index, struct claim *claim, struct weir_error *err);

#endif
