/* The folder that holds a collection and its analysis.
 *
 *     format           "weir-logs 3"
 *     runs.parquet     a row for each input
 *     chunks/          rows that are not yet merged into it
 *     collecting/      the claim of a collection that is under way
 *     *.parquet        the analysis
 *
 * Every file appears whole, by a rename, so it needs no locks and survives a kill at any moment.
 */
#ifndef WEIR_LOGS_STORE_STORE_H
#define WEIR_LOGS_STORE_STORE_H

#include <sys/stat.h>

#include "common/folder.h"
#include "logs/store/db.h"

struct store {
    const char *path;
    int fd;
    struct db *db;
    struct weir_workplace workplace; /* of a temporary store */
};

/* Whether the folder holds a collection, of whatever format. */
bool store_exists(const char *path);

/* Close the store even if this fails. */
int store_open(struct store *store, const char *path, bool creates, int threads,
               struct weir_error *err);
/* In a new folder, which its close removes. */
int store_open_temporary(struct store *store, int threads, struct weir_error *err);
void store_close(struct store *store);

/* Fails if no collection into it has ever ended. */
int store_check_complete(const struct store *store, struct weir_error *err);

/* For a file in the folder. The caller frees it. */
char *store_path(const struct store *store, const char *name);

/* Whether TABLE.parquet is there. `status` may be NULL. */
bool store_has(const struct store *store, const char *table, struct stat *status);

/* Makes a view of TABLE.parquet. */
void store_view(struct store *store, const char *table, const char *view);
void store_save(struct store *store, const char *table, const char *query);

/* As db_check, with the store's path in place of the one that DuckDB was given. */
int store_check(const struct store *store, struct weir_error *err);

#endif
