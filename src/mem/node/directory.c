#include "mem/node/directory.h"

#include <errno.h>

static struct record *add_claims(struct session_ref *ref, uint32_t block)
{
    return table_add(&ref->node->table, RECORD_CLAIMS, ref->session->name, block, ref->session);
}

int directory_claim(struct session_ref *ref, uint32_t block, const uint16_t *wishes,
                    struct place *places, struct weir_error *err)
{
    static const uint16_t none[BLOCK_FRAGMENTS];
    const struct table *table = &ref->node->table;
    bool only_asks = memcmp(wishes, none, sizeof(none)) == 0;

    table_lock(table);
    struct record *record = only_asks ? table_find(table, RECORD_CLAIMS, ref->session->name, block)
                                      : add_claims(ref, block);

    for (int i = 0; i < BLOCK_FRAGMENTS; i++) {
        if (record && !record->claims[i].owner)
            record->claims[i].owner = wishes[i];
        places[i] = record ? record->claims[i] : (struct place){ 0 };
    }
    table_unlock(table);
    return record || only_asks ? 0 : node_fail_table(ref->node, err);
}

int directory_publish(struct session_ref *ref, const struct published *entries, int64_t count,
                      struct weir_error *err)
{
    int rc = 0;

    table_lock(&ref->node->table);
    for (const struct published *entry = entries; count-- > 0 && rc == 0; entry++) {
        struct record *record = add_claims(ref, entry->index / BLOCK_FRAGMENTS);

        if (record)
            record->claims[entry->index % BLOCK_FRAGMENTS] = entry->place;
        else
            rc = node_fail_table(ref->node, err);
    }
    ref->session->session.epoch++;
    table_unlock(&ref->node->table);
    return rc;
}

void directory_cut(struct session_ref *ref, uint32_t first)
{
    TABLE_EACH_CHILD (record, &ref->node->table, ref->session)
        for (int i = 0; i < BLOCK_FRAGMENTS; i++)
            if (record->name * BLOCK_FRAGMENTS + i >= first)
                record->claims[i] = (struct place){ 0 };
}

int64_t directory_grow(struct session_ref *ref, int64_t size)
{
    table_lock(&ref->node->table);
    size = ref->session->session.size = max64(ref->session->session.size, size);
    table_unlock(&ref->node->table);
    return size;
}

int directory_take_latch(struct node *node, uint64_t name, struct latch_value *value,
                         struct weir_error *err)
{
    table_lock(&node->table);
    struct record *record = table_add(&node->table, RECORD_LATCH, node->options.job, name, NULL);
    int rc = !record ? node_fail_table(node, err) : record->latch.held ? -EAGAIN : 0;

    if (record && rc == 0) {
        record->latch.held = true;
        *value = record->latch.value;
    }
    table_unlock(&node->table);
    return rc;
}

void directory_give_latch(struct node *node, uint64_t name, const struct latch_value *value)
{
    static const struct latch_value nothing;

    table_lock(&node->table);
    struct record *record = table_find(&node->table, RECORD_LATCH, node->options.job, name);

    if (record && memcmp(value, &nothing, sizeof(nothing)) == 0)
        table_remove(&node->table, record);
    else if (record)
        record->latch = (struct latch_record){ false, *value };
    table_unlock(&node->table);
}
