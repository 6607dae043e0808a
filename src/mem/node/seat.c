#include "mem/node/seat.h"

#include <errno.h>

#include "common/fail.h"

int seat_check(const struct seat *seat, struct weir_error *err)
{
    if (seat->session && !seat->session->session.ousted)
        return 0;
    return weir_fail(err, -ESTALE,
                     "the memory file was replaced or removed while it was open; open it again");
}

int seat_take(struct node *node, uint64_t file, uint64_t session, struct seat *seat,
              struct weir_error *err)
{
    table_lock(&node->table);
    *seat = (struct seat){ node, table_find(&node->table, RECORD_FILE, file, 0),
                           table_find(&node->table, RECORD_SESSION, file, session), NULL };
    table_unlock(&node->table);
    return seat_check(seat, err);
}

void seat_touch(const struct seat *seat)
{
    if (seat->file->file.touched)
        return;
    table_lock(&seat->node->table);
    seat->file->file.touched = true;
    record_seal(seat->file);
    table_unlock(&seat->node->table);
}

/* Only the holder of its lock removes a record, so one that has the key then keeps it. */
static bool lock_if(struct record *record, enum record_kind kind, uint64_t scope, uint64_t name)
{
    if (!record || !record_is(record, kind, scope, name))
        return false;
    record_lock(record);
    if (__atomic_load_n(&record->kind, __ATOMIC_ACQUIRE) == kind &&
        record_is(record, kind, scope, name))
        return true;
    record_unlock(record);
    return false;
}

int seat_lock(struct seat *seat, enum record_kind kind, uint32_t name, bool create,
              struct record **out, struct weir_error *err)
{
    const struct table *table = &seat->node->table;
    uint64_t scope = seat->file->scope;
    int rc;

    *out = NULL;
    while (!lock_if(seat->last, kind, scope, name)) {
        table_lock(table);
        rc = seat_check(seat, err);
        seat->last = create && rc == 0 ? table_add(table, kind, scope, name, seat->file)
                                       : table_find(table, kind, scope, name);
        table_unlock(table);
        if (rc < 0 || !seat->last)
            return rc == 0 && create ? node_fail_table(seat->node, err) : rc;
    }
    if ((rc = seat_check(seat, err)) < 0)
        record_unlock(seat->last);
    else
        *out = seat->last;
    return rc;
}

static bool is_data(const struct record *record)
{
    return record->kind == RECORD_FRAGMENT || record->kind == RECORD_PARITY;
}

int seat_tour(struct node *node, struct record *file, const struct tour *tour,
              struct weir_error *err)
{
    record_list records = { 0 };
    uint64_t scope = file->scope;
    int rc = 0;

    table_lock(&node->table);
    TABLE_EACH_CHILD (child, &node->table, file)
        if (is_data(child))
            list_add(&records, child);
    table_unlock(&node->table);
    if (records.failed)
        rc = weir_fail_errno(err, -ENOMEM, node->options.folder, "list a file's fragments");
    for (int64_t i = 0; i < records.count && rc == 0; i++) {
        struct record *record =
            records.at[(i + (int64_t)(tour->share * (double)records.count)) % records.count];

        if (!tour->idle_only)
            record_lock(record);
        else if (!record_try_lock(record))
            continue;
        if (is_data(record) && record->scope == scope)
            rc = tour->visit(node, file, record, tour->context);
        record_unlock(record);
    }
    free(records.at);
    return rc;
}
