#include "mem/node/session_ref.h"

#include <errno.h>

#include "common/fail.h"

int session_ref_check(const struct session_ref *ref, struct weir_error *err)
{
    if (ref->session && !ref->session->session.ousted)
        return 0;
    return weir_fail(err, -ESTALE,
                     "the memory file was replaced or removed while it was open; open it again");
}

int session_ref_take(struct node *node, uint64_t file, uint64_t session, struct session_ref *ref,
                     struct weir_error *err)
{
    table_lock(&node->table);
    *ref = (struct session_ref){ node, table_find(&node->table, RECORD_FILE, file, 0),
                                 table_find(&node->table, RECORD_SESSION, file, session), NULL };
    table_unlock(&node->table);
    return session_ref_check(ref, err);
}

uint32_t session_ref_touch(const struct session_ref *ref)
{
    struct file_record *file = &ref->file->file;
    uint32_t round = file->head.round;

    if (file->touched && file->touched_round == round)
        return round;
    table_lock(&ref->node->table);
    file->touched = true;
    round = file->touched_round = file->head.round;
    record_seal(ref->file);
    table_unlock(&ref->node->table);
    return round;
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

int session_ref_lock(struct session_ref *ref, enum record_kind kind, uint32_t name, bool create,
                     struct record **out, struct weir_error *err)
{
    const struct table *table = &ref->node->table;
    uint64_t scope = ref->file->scope;
    int rc;

    *out = NULL;
    while (!lock_if(ref->last, kind, scope, name)) {
        table_lock(table);
        rc = session_ref_check(ref, err);
        ref->last = create && rc == 0 ? table_add(table, kind, scope, name, ref->file)
                                      : table_find(table, kind, scope, name);
        table_unlock(table);
        if (rc < 0 || !ref->last)
            return rc == 0 && create ? node_fail_table(ref->node, err) : rc;
    }
    if ((rc = session_ref_check(ref, err)) < 0)
        record_unlock(ref->last);
    else
        *out = ref->last;
    return rc;
}

static bool is_data(const struct record *record)
{
    return record->kind == RECORD_FRAGMENT || record->kind == RECORD_PARITY;
}

int records_each(struct node *node, struct record *file, const struct record_walk *walk,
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
            records.at[(i + (int64_t)(walk->share * (double)records.count)) % records.count];

        if (!walk->idle_only)
            record_lock(record);
        else if (!record_try_lock(record))
            continue;
        if (is_data(record) && record->scope == scope)
            rc = walk->visit(node, file, record, walk->context);
        record_unlock(record);
    }
    free(records.at);
    return rc;
}
