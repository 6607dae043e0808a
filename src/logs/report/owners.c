#include "logs/report/owners.h"

#include <math.h>

#include "logs/run.h"

static uint64_t key_of(const char *app, const char *mount)
{
    return weir_hash_text(weir_hash_text(app != NULL, app ? app : ""), mount ? mount : "");
}

static struct owner *owner_called(struct owners *o, const char *app, const char *user,
                                  const char *mount)
{
    int64_t at = weir_index_add(&o->index, key_of(app, mount));

    if (at == o->all.count)
        *weir_push(&o->all) =
            (struct owner){ -1, app ? weir_copy(app) : NULL, user ? weir_copy(user) : NULL,
                            .mount = weir_copy(mount ? mount : "") };
    return &o->all.at[at];
}

static void add_load(const struct owners *o, struct owner *owner, int measure, double amount,
                     double start, double end)
{
    double first = (start - o->start) / o->step, last = (end + 1 - o->start) / o->step;

    if (!(amount > 0))
        return;
    owner->totals[measure] += amount;
    for (int slot = (int)fmin(fmax(first, 0), o->slot_count); slot < o->slot_count && slot < last;
         slot++)
        owner->slots[measure][slot] +=
            (float)(amount * (fmin(last, slot + 1) - fmax(first, slot)) / (last - first));
}

static void store_owners(const struct owners *o, struct db *db)
{
    static const struct column columns[] = {
        TABLE_COLUMN(struct owner, id),
        TABLE_COLUMN(struct owner, app),
        TABLE_COLUMN(struct owner, user),
        TABLE_COLUMN(struct owner, mount),
        { "bytes", COLUMN_REAL, offsetof(struct owner, totals[0]) },
        { "calls", COLUMN_REAL, offsetof(struct owner, totals[1]) },
        { "meta_calls", COLUMN_REAL, offsetof(struct owner, totals[2]) },
        { .name = "" },
    };
    struct appender *table = table_create(db, "loads", columns);

    WEIR_EACH (owner, &o->all)
        table_append(table, columns, owner);
    appender_close(table);
    db_run(db, "CREATE OR REPLACE VIEW owners AS FROM loads WHERE id >= 0");
}

/* Sets the slots, and returns the applications that the selection holds. */
static struct weir_index survey_runs(struct owners *o, struct db *db)
{
    struct weir_index chosen = { 0 };
    double first = NAN, last = NAN;

    for (struct rows *rows =
             db_query(db, "SELECT app, if(method = 'lion', lion_app, NULL), min(\"user\"), "
                          "coalesce(mount, 'unknown'), "
                          "epoch(min(start_time)), epoch(max(greatest(end_time, start_time))) "
                          "FROM runs, analysis WHERE " RUN_IS_SOUND " GROUP BY ALL ORDER BY ALL");
         rows_next(rows);) {
        for (int i = 0; i < 2 && rows_text(rows, i); i++) {
            weir_index_add(&chosen, key_of(rows_text(rows, i), NULL));
            owner_called(o, rows_text(rows, i), rows_text(rows, 2), rows_text(rows, 3));
        }
        first = fmin(first, rows_real(rows, 4));
        last = fmax(last, rows_real(rows, 5));
    }
    o->step = 60 * ceil((last + 1 - first) / (LOAD_SLOTS - 2) / 60);
    o->start = o->step * floor(first / o->step);
    o->slot_count = isnan(o->step) ? 0 : (int)ceil((last + 1 - o->start) / o->step);
    return chosen;
}

struct owners owners_gather(struct db *db)
{
    struct owners o = { 0 };
    struct weir_index chosen = survey_runs(&o, db);
    int64_t ids = 0;

    /* Without an order of its own, DuckDB keeps that of the rows by passing them on one by one. */
    for (struct rows *rows = db_query(db, "SELECT app, \"user\", mount, epoch(start_time), "
                                          "epoch(greatest(end_time, start_time)), "
                                          "bytes, calls, meta_calls FROM run_mounts ORDER BY app");
         rows_next(rows);) {
        struct owner *owner =
            owner_called(&o, rows_text(rows, 0), rows_text(rows, 1), rows_text(rows, 2));

        for (int measure = 0; measure < LOAD_MEASURES; measure++)
            add_load(&o, owner, measure, rows_real(rows, 5 + measure), rows_real(rows, 3),
                     rows_real(rows, 4));
    }
    for (int64_t i = 0; i < o.all.count; i++)
        if (!o.all.at[i].app || weir_index_find(&chosen, key_of(o.all.at[i].app, NULL)) >= 0) {
            o.all.at[i].id = ids++;
            owner_called(&o, NULL, NULL, o.all.at[i].mount);
        }
    free(chosen.slots);
    store_owners(&o, db);
    return o;
}

int64_t owners_id(const struct owners *owners, const char *app, const char *mount)
{
    int64_t at = weir_index_find(&owners->index, key_of(app, mount));

    return at < 0 ? -1 : owners->all.at[at].id;
}

void owners_release(struct owners *owners)
{
    WEIR_EACH (owner, &owners->all) {
        free(owner->app);
        free(owner->user);
        free(owner->mount);
    }
    free(owners->all.at);
    free(owners->index.slots);
}
