#include "logs/store/ledger.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/hash.h"
#include "common/memory.h"
#include "common/replace.h"

#define CHUNK_NS INT64_C(5000000000)

enum {
    /* Early chunks are small, so that a collection that is always killed soon still advances. */
    FIRST_CHUNK_ROWS = 1024,
    MOST_CHUNK_ROWS = 32768,
    STALE_DRAFT_SECONDS = 3600
};

struct ledger {
    struct store *store;
    struct weir_index known;
    WEIR_ARRAY(int64_t) row_counts;
    int64_t opened_us;

    struct appender *pending;
    int64_t pending_rows, chunk_rows, chunk_start_ns;
};

typedef WEIR_ARRAY(char *) name_list;

static name_list list_folder(const struct store *store, const char *folder, const char *pattern)
{
    char *path = store_path(store, folder);
    DIR *listing = opendir(path);
    name_list names = { 0 };

    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, FNM_EXTMATCH) == 0)
            *weir_push(&names) = weir_print("%s/%s", folder, entry->d_name);
    if (listing)
        closedir(listing);
    free(path);
    return names;
}

static name_list list_chunks(const struct store *store)
{
    return list_folder(store, "chunks", "+([0-9a-f]).parquet");
}

static void release_names(name_list *names)
{
    WEIR_EACH (name, names)
        free(*name);
    free(names->at);
}

/* The view `held` has all rows so far, some perhaps twice. */
static void view_held(struct ledger *ledger, const name_list *chunks)
{
    struct store *store = ledger->store;
    bool has_runs = store_has(store, "runs", NULL);
    char *files = NULL;
    size_t length;
    FILE *out = weir_need(open_memstream(&files, &length));

    if (has_runs)
        fprintf(out, "'/proc/self/fd/%d/runs.parquet',", store->fd);
    WEIR_EACH (chunk, chunks)
        fprintf(out, "'/proc/self/fd/%d/%s',", store->fd, *chunk);
    weir_need(fclose(out) == 0 ? files : NULL);
    if (length > 0)
        db_run(store->db,
               "CREATE OR REPLACE VIEW held AS FROM read_parquet([%s]) UNION ALL FROM pending",
               files);
    else
        db_run(store->db, "CREATE OR REPLACE VIEW held AS FROM pending");
    free(files);
}

static void start_chunk(struct ledger *ledger)
{
    ledger->pending = table_create(ledger->store->db, "pending", run_columns());
    ledger->pending_rows = 0;
    ledger->chunk_start_ns = weir_clock_ns();
}

static uint64_t key_of(int64_t source, int64_t stamp)
{
    return weir_mix(source) ^ stamp;
}

struct ledger *ledger_open(struct store *store)
{
    struct ledger *ledger = weir_new(struct ledger, 1);
    name_list chunks = list_chunks(store);
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    ledger->store = store;
    ledger->opened_us = now.tv_sec * 1000000 + now.tv_nsec / 1000;
    ledger->chunk_rows = FIRST_CHUNK_ROWS;
    start_chunk(ledger);
    if (chunks.count > 0 || store_has(store, "runs", NULL)) {
        view_held(ledger, &chunks);
        for (struct rows *rows = db_query(store->db, "SELECT source, stamp, bool_or(ends_source), "
                                                     "max(ordinal) + 1 FROM held GROUP BY ALL");
             rows_next(rows);)
            if (weir_index_add(&ledger->known,
                               key_of(rows_number(rows, 0), rows_number(rows, 1))) ==
                ledger->row_counts.count)
                *weir_push(&ledger->row_counts) =
                    rows_number(rows, 2) ? LEDGER_COMPLETE : rows_number(rows, 3);
        db_run(store->db, "DROP VIEW held");
    }
    release_names(&chunks);
    return ledger;
}

void ledger_close(struct ledger *ledger)
{
    if (ledger->pending)
        appender_close(ledger->pending);
    db_run(ledger->store->db, "DROP VIEW IF EXISTS held; DROP TABLE pending");
    free(ledger->known.slots);
    free(ledger->row_counts.at);
    free(ledger);
}

int64_t ledger_rows_of(const struct ledger *ledger, int64_t source, int64_t stamp)
{
    int64_t at = weir_index_find(&ledger->known, key_of(source, stamp));

    return at < 0 ? 0 : ledger->row_counts.at[at];
}

void ledger_checkpoint(struct ledger *ledger)
{
    uint64_t token = 0;

    if (ledger->pending_rows == 0)
        return;
    weir_need(getrandom(&token, sizeof(token), 0) > 0 ? ledger : NULL);
    char *name = weir_print("chunks/%016" PRIx64, token);

    appender_close(ledger->pending);
    mkdirat(ledger->store->fd, "chunks", 0700);
    store_save(ledger->store, name, "FROM pending");
    free(name);
    start_chunk(ledger);
}

void ledger_add(struct ledger *ledger, struct run *run)
{
    run->own_status = weir_copy(run->status);
    run->own_reason = run->reason ? weir_copy(run->reason) : NULL;
    run->collected = ledger->opened_us;
    table_append(ledger->pending, run_columns(), run);
    if (++ledger->pending_rows >= ledger->chunk_rows ||
        weir_clock_ns() - ledger->chunk_start_ns > CHUNK_NS) {
        ledger_checkpoint(ledger);
        ledger->chunk_rows *= ledger->chunk_rows < MOST_CHUNK_ROWS ? 2 : 1;
    }
}

/* Finds the few rows that are to be dropped or marked, so that the wide rows need no sorting.
 * When a source has changed, its old rows stay only if they are sound runs that it holds no more.
 * Of a run's copies the original is the binary one, then the one with the first path. */
static const char VERDICTS[] =
    "CREATE OR REPLACE TABLE verdicts AS WITH "
    "keys AS (SELECT source, stamp, ordinal, collected, fingerprint, own_status, from_text, path, "
    "    count(*) AS copies FROM held GROUP BY ALL), "
    "aged AS (SELECT *, stamp <> arg_max(stamp, collected) OVER (PARTITION BY source) AS outdated, "
    "    collected < max(collected) OVER (PARTITION BY source, stamp, ordinal) AS repeated FROM "
    "keys), "
    "judged AS (SELECT *, repeated OR (outdated AND (fingerprint IS NULL OR collected < "
    "    max(collected) OVER (PARTITION BY source, fingerprint))) AS dropped FROM aged), "
    "ranked AS (SELECT *, first(path) OVER same AS original, NOT dropped AND fingerprint IS NOT "
    "NULL "
    "    AND row_number() OVER same > 1 AS duplicate FROM judged WINDOW same AS "
    "    (PARTITION BY fingerprint ORDER BY dropped, from_text, path, ordinal)) "
    "SELECT source, stamp, ordinal, collected, dropped, duplicate, original, copies FROM ranked "
    "WHERE dropped OR duplicate OR copies > 1";

#define MARKED(rows)                                                                               \
    "SELECT r.* REPLACE (if(duplicate, '" STATUS_DUPLICATE "', own_status) AS status, "            \
    "if(duplicate, 'the same run as ' || original, own_reason) AS reason) FROM " rows " r "        \
    "LEFT JOIN verdicts USING (source, stamp, ordinal, collected) WHERE dropped IS NOT true"

static void remove_stale_drafts(const struct store *store, const char *folder)
{
    name_list drafts = list_folder(store, folder, WEIR_DRAFT_PREFIX "??????");
    struct stat status;

    WEIR_EACH (draft, &drafts)
        if (fstatat(store->fd, *draft, &status, 0) == 0 &&
            time(NULL) - status.st_mtime > STALE_DRAFT_SECONDS)
            unlinkat(store->fd, *draft, 0);
    release_names(&drafts);
}

void ledger_merge(struct ledger *ledger)
{
    struct store *store = ledger->store;
    name_list chunks = list_chunks(store);

    appender_close(ledger->pending);
    ledger->pending = NULL;
    if (chunks.count > 0 || ledger->pending_rows > 0 || !store_has(store, "runs", NULL)) {
        view_held(ledger, &chunks);
        db_run(store->db, "%s", VERDICTS);
        /* A kill between the rename and the removal of the chunks leaves their rows twice. */
        bool twice = db_value(store->db, "SELECT count(*) FROM verdicts WHERE copies > 1") > 0;

        store_save(
            store, "runs",
            twice ? MARKED("(SELECT DISTINCT ON (source, stamp, ordinal, collected) * FROM held)")
                  : MARKED("held"));
    }
    WEIR_EACH (chunk, &chunks)
        if (!db_failure(store->db))
            unlinkat(store->fd, *chunk, 0);
    remove_stale_drafts(store, ".");
    remove_stale_drafts(store, "chunks");
    unlinkat(store->fd, "chunks", AT_REMOVEDIR);
    release_names(&chunks);
}
