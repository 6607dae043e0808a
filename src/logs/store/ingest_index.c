#include "logs/store/ingest_index.h"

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

struct ingest_index {
    struct store *store;
    struct weir_index known;
    WEIR_ARRAY(int64_t) row_counts;
    int64_t opened_us;
    bool any_healed;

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
static void view_held(struct ingest_index *index, const name_list *chunks)
{
    struct store *store = index->store;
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
               "CREATE OR REPLACE VIEW held AS FROM read_parquet([%s], union_by_name = true) "
               "UNION ALL BY NAME FROM pending",
               files);
    else
        db_run(store->db, "CREATE OR REPLACE VIEW held AS FROM pending");
    free(files);
}

static void start_chunk(struct ingest_index *index)
{
    index->pending = table_create(index->store->db, "pending", run_columns());
    index->pending_rows = 0;
    index->chunk_start_ns = weir_clock_ns();
}

static uint64_t key_of(int64_t source, int64_t stamp)
{
    return weir_mix(source) ^ stamp;
}

/* Fills the table `healed` with the rows that call a source unreadable which no longer is. */
static void find_healed(struct ingest_index *index)
{
    struct db *db = index->store->db;
    struct appender *healed = db_append(db, "healed");

    for (struct rows *rows = db_query(db,
                                      "SELECT source, collected, path FROM held "
                                      "WHERE stamp = %d AND own_status = 'damaged'",
                                      INGEST_UNREAD);
         rows_next(rows);) {
        if (access(rows_text(rows, 2), R_OK) < 0)
            continue;
        for (int i = 0; i < 2; i++)
            appender_put(healed, COLUMN_NUMBER, &(int64_t){ rows_number(rows, i) });
        appender_end_row(healed);
        index->any_healed = true;
    }
    appender_close(healed);
}

struct ingest_index *ingest_index_open(struct store *store)
{
    struct ingest_index *index = weir_new(struct ingest_index, 1);
    name_list chunks = list_chunks(store);

    index->store = store;
    index->opened_us = weir_clock_wall_ns() / 1000;
    index->chunk_rows = FIRST_CHUNK_ROWS;
    db_run(store->db, "CREATE TABLE healed (source BIGINT, collected BIGINT)");
    start_chunk(index);
    if (chunks.count > 0 || store_has(store, "runs", NULL)) {
        view_held(index, &chunks);
        /* A source is read anew if that tells more than an earlier format could hold. */
        for (struct rows *rows =
                 db_query(store->db, "SELECT source, stamp, bool_or(ends_source), "
                                     "max(ordinal) + 1 FROM held GROUP BY source, stamp "
                                     "HAVING NOT coalesce(bool_or(" RUN_IS_OLD "), false)");
             rows_next(rows);)
            if (weir_index_add(&index->known, key_of(rows_number(rows, 0), rows_number(rows, 1))) ==
                index->row_counts.count)
                *weir_push(&index->row_counts) =
                    rows_number(rows, 2) ? INGEST_COMPLETE : rows_number(rows, 3);
        find_healed(index);
        db_run(store->db, "DROP VIEW held");
    }
    release_names(&chunks);
    return index;
}

void ingest_index_close(struct ingest_index *index)
{
    if (index->pending)
        appender_close(index->pending);
    db_run(index->store->db, "DROP VIEW IF EXISTS held; DROP TABLE pending");
    free(index->known.slots);
    free(index->row_counts.at);
    free(index);
}

int64_t ingest_index_rows_of(const struct ingest_index *index, int64_t source, int64_t stamp)
{
    int64_t at = weir_index_find(&index->known, key_of(source, stamp));

    return at < 0 ? 0 : index->row_counts.at[at];
}

void ingest_index_checkpoint(struct ingest_index *index)
{
    uint64_t token = 0;

    if (index->pending_rows == 0)
        return;
    weir_need(getrandom(&token, sizeof(token), 0) > 0 ? index : NULL);
    char *name = weir_print("chunks/%016" PRIx64, token);

    appender_close(index->pending);
    mkdirat(index->store->fd, "chunks", 0700);
    store_save(index->store, name, "FROM pending");
    free(name);
    start_chunk(index);
}

void ingest_index_add(struct ingest_index *index, struct run *run)
{
    run->own_status = weir_copy(run->status);
    run->own_reason = run->reason ? weir_copy(run->reason) : NULL;
    run->collected = index->opened_us;
    table_append(index->pending, run_columns(), run);
    if (++index->pending_rows >= index->chunk_rows ||
        weir_clock_ns() - index->chunk_start_ns > CHUNK_NS) {
        ingest_index_checkpoint(index);
        index->chunk_rows *= index->chunk_rows < MOST_CHUNK_ROWS ? 2 : 1;
    }
}

/* Finds the few rows that are to be dropped or marked, so that the wide rows need no sorting. */
static const char VERDICTS[] =
    "CREATE OR REPLACE TABLE verdicts AS WITH "
    "keys AS (SELECT source, stamp, ordinal, collected, fingerprint, from_text, path, own_status, "
    "posix_partial, " RUN_IS_OLD " AS is_old, "
    "    hash(app, jobid, nprocs, start_time, end_time) AS job, "
    "    hash(path, uid, jobid, start_time) AS launch, count(*) AS copies FROM held GROUP BY ALL), "
    /* A row is outdated once its source has changed. That it was unreadable is no change. */
    "aged AS (SELECT *, "
    "    stamp <> arg_max(stamp, collected) FILTER (stamp <> 0) OVER own AS outdated, "
    "    max(collected) OVER own AS latest FROM keys WINDOW own AS (PARTITION BY source)), "
    /* An outdated row stays only for a sound run that the source holds no more, in any state. */
    "judged AS (SELECT *, CASE "
    "    WHEN stamp = 0 THEN collected < latest OR EXISTS (FROM healed h "
    "        WHERE h.source = aged.source AND h.collected = aged.collected) "
    "    WHEN outdated THEN fingerprint IS NULL "
    "        OR collected < max(collected) OVER (PARTITION BY source, fingerprint) "
    "        OR collected < max(collected) OVER (PARTITION BY source, launch) "
    "    ELSE collected < max(collected) OVER (PARTITION BY source, stamp, ordinal) "
    "    END AS dropped FROM aged), "
    /* Of a run's copies the original is the binary one, then one that this release read, then the
     * one with the first path. Text that lacks the figures is known by its job alone. */
    "binaries AS (SELECT job, min(path) AS log FROM judged "
    "    WHERE NOT dropped AND NOT from_text AND own_status <> 'damaged' GROUP BY job), "
    "ranked AS (SELECT *, CASE "
    "    WHEN fingerprint IS NULL THEN if(from_text AND (own_status <> 'damaged' OR "
    "posix_partial), log, NULL) "
    "    WHEN row_number() OVER same > 1 THEN first(path) OVER same END AS original "
    "    FROM judged LEFT JOIN binaries USING (job) "
    "    WINDOW same AS (PARTITION BY fingerprint ORDER BY dropped, from_text, is_old, path, "
    "ordinal)) "
    "SELECT source, stamp, ordinal, collected, dropped, original IS NOT NULL AS duplicate, "
    "    original, copies FROM ranked WHERE dropped OR original IS NOT NULL OR copies > 1";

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

int ingest_index_merge(struct ingest_index *index, struct claim *claim, struct weir_error *err)
{
    struct store *store = index->store;
    name_list chunks = list_chunks(store);
    int rc = 0;

    appender_close(index->pending);
    index->pending = NULL;
    if (chunks.count > 0 || index->pending_rows > 0 || index->any_healed ||
        !store_has(store, "runs", NULL)) {
        view_held(index, &chunks);
        db_run(store->db, "%s", VERDICTS);
        /* A kill between the rename and the removal of the chunks leaves their rows twice. */
        bool twice = db_value(store->db, "SELECT count(*) FROM verdicts WHERE copies > 1") > 0;

        db_write(
            store->db,
            twice ? MARKED("(SELECT DISTINCT ON (source, stamp, ordinal, collected) * FROM held)")
                  : MARKED("held"),
            claim_draft(claim), store->path);
        if (!db_failure(store->db))
            rc = claim_publish(claim, "runs.parquet", err);
    }
    WEIR_EACH (chunk, &chunks)
        if (rc == 0 && !db_failure(store->db))
            unlinkat(store->fd, *chunk, 0);
    remove_stale_drafts(store, ".");
    remove_stale_drafts(store, "chunks");
    unlinkat(store->fd, "chunks", AT_REMOVEDIR);
    release_names(&chunks);
    return rc < 0 ? rc : store_check(store, err);
}
