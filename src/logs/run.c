#include "logs/run.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "common/memory.h"
#include "common/text.h"

const char *const run_directions[2] = { "read", "write" };

#define RUN(field) TABLE_COLUMN(struct run, field)
#define SIDE(field) TABLE_COLUMN(struct run_side, field)

/* clang-format off */
static const struct column leading[] = {
    RUN(file), RUN(status), RUN(app), RUN(reason), RUN(path), RUN(user), RUN(uid), RUN(jobid),
    RUN(nprocs), TABLE_TIME("start_time", struct run, start),
    TABLE_TIME("end_time", struct run, end), RUN(run_seconds), RUN(exe), RUN(lion_app),
    RUN(version), RUN(modules), RUN(mount), RUN(bad_timers), RUN(from_text), RUN(posix_partial),
    RUN(mean_times), RUN(synthetic),
};
static const struct column of_each_side[] = {
    SIDE(bytes), SIDE(calls), SIDE(seconds), SIDE(transfer_seconds), SIDE(shared_files),
    SIDE(unique_files), SIDE(random_calls), SIDE(repeated_bytes), SIDE(shared_small_calls),
    SIDE(independent_calls), SIDE(collective_calls), SIDE(nonblocking_calls), SIDE(posix_bytes),
    SIDE(posix_summed_seconds), SIDE(mpiio_bytes), SIDE(mpiio_seconds),
};
static const struct column trailing[] = {
    RUN(io_seconds), RUN(meta_seconds), RUN(stdio_seconds), RUN(files), RUN(meta_calls),
    RUN(stdio_bytes), RUN(unaligned_calls), RUN(unaligned_buffers), RUN(straggler_seconds),
    RUN(straggler_rank), RUN(straggler_load), RUN(narrow_seconds), RUN(narrow_stripes),
    RUN(narrow_bytes), RUN(narrow_file), RUN(target), RUN(target_seconds), RUN(target_factor),
    RUN(target_files), RUN(costliest_file), RUN(costliest_seconds), RUN(own_status),
    RUN(own_reason), RUN(fingerprint), RUN(source), RUN(stamp), RUN(ordinal), RUN(collected),
    RUN(ends_source),
    RUN(unseen_bytes), RUN(fine_seconds), RUN(fine_sign), RUN(packed_groups),
    /* From format 3 on: */
    RUN(waited_seconds), RUN(mpiio_seconds), RUN(opens), RUN(syncs), RUN(packed_files),
    RUN(packed_findings), RUN(packed_mounts), { .name = "" },
};
static const char *const bin_names[DARSHAN_BINS] = {
    "0_100", "100_1k", "1k_10k", "10k_100k", "100k_1m", "1m_4m", "4m_10m", "10m_100m", "100m_1g",
    "1g_plus",
};
/* clang-format on */

static struct column columns[WEIR_COUNT_OF(leading) + WEIR_COUNT_OF(trailing) +
                             2 * (WEIR_COUNT_OF(of_each_side) + 2 * DARSHAN_BINS)];

static struct column *add_side_column(struct column *next, int way, const char *infix,
                                      const char *name, enum column_type type, size_t offset)
{
    next->type = type;
    next->offset = offsetof(struct run, sides) + way * sizeof(struct run_side) + offset;
    snprintf(next->name, sizeof(next->name), "%s_%s%.24s", run_directions[way], infix, name);
    return next + 1;
}

static void list_columns(void)
{
    struct column *next = mempcpy(columns, leading, sizeof(leading));

    for (int way = 0; way < 2; way++) {
        for (const struct column *c = of_each_side; c < of_each_side + WEIR_COUNT_OF(of_each_side);
             c++)
            next = add_side_column(next, way, "", c->name, c->type, c->offset);
        for (int bin = 0; bin < DARSHAN_BINS; bin++)
            next = add_side_column(next, way, "size_", bin_names[bin], COLUMN_NUMBER,
                                   offsetof(struct run_side, bins) + bin * sizeof(int64_t));
        for (int bin = 0; bin < DARSHAN_BINS; bin++)
            next = add_side_column(next, way, "posix_size_", bin_names[bin], COLUMN_NUMBER,
                                   offsetof(struct run_side, posix_bins) + bin * sizeof(int64_t));
    }
    memcpy(next, trailing, sizeof(trailing));
}

const struct column *run_columns(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, list_columns);
    return columns;
}

void run_view(struct store *store, const char *view)
{
    store_view(store, "runs", view);
    /* The union slows every query, so only an older table gets it. */
    struct rows *rows = db_query(store->db, "FROM %s LIMIT 0", view);
    bool is_older = rows_width(rows) < WEIR_COUNT_OF(columns) - 1;

    rows_close(rows);
    if (!is_older)
        return;
    store_view(store, "runs", "stored_runs");
    appender_close(table_create(store->db, "no_runs", run_columns()));
    db_run(store->db,
           "CREATE OR REPLACE VIEW %s AS FROM stored_runs UNION ALL BY NAME FROM no_runs", view);
}

char *run_text(const char *text, int length)
{
    char *copy = weir_need(strndup(text, length < 0 ? strlen(text) : (size_t)length));

    weir_text_defuse(copy);
    return copy;
}

void run_init(struct run *run, const char *path)
{
    run->mpiio_views = 0;
    table_clear_row(run_columns(), run);
    run->path = run_text(path, -1);
    run->file = weir_copy(basename(run->path));
}

void run_release(struct run *run)
{
    table_free_texts(run_columns(), run);
}

void run_set_status(struct run *run, const char *status, char *reason)
{
    free(run->status);
    free(run->reason);
    run->status = weir_copy(status);
    run->reason = reason;
    if (reason)
        weir_text_defuse(reason);
}

bool run_counts(const struct run *run)
{
    return strcmp(run->status, STATUS_USED) == 0 || strcmp(run->status, STATUS_PARTIAL) == 0;
}
