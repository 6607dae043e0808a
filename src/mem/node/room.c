#include "mem/node/room.h"

#include <errno.h>

#include "common/fail.h"
#include "mem/base/backoff.h"
#include "mem/base/codec.h"
#include "mem/node/backing_io.h"

enum {
    CANDIDATES = 64
};

int room_bytes(struct node *node, const struct record *record, char **bytes, struct weir_error *err)
{
    if ((*bytes = arena_bytes(node->arena, record->slot)))
        return 0;
    weir_fail_errno(err, -ENOMEM, node->options.folder, "map the fragments");
    return -ENOMEM;
}

void room_sum(struct record *fragment, const char *bytes)
{
    struct fragment_record *f = &fragment->fragment;

    f->sum = codec_sum(f->sum, bytes + f->summed, f->length - f->summed);
    f->summed = f->length;
    record_seal(fragment);
}

void room_drop(struct node *node, struct record *record)
{
    table_lock(&node->table);
    table_remove(&node->table, record);
    table_unlock(&node->table);
}

void room_vacate(struct node *node, struct record *record)
{
    table_lock(&node->table);
    table_free_slot(&node->table, record);
    table_unlock(&node->table);
}

static bool is_abandoned(const struct record *file)
{
    return file->file.touched && !file->written;
}

static enum evict_cost cost_of(const struct record *record, const struct record *file)
{
    if (is_abandoned(file))
        return EVICT_FREE;
    if (record->kind == RECORD_PARITY)
        return file->spills ? EVICT_PARITY : EVICT_TOO_HIGH;
    if (!fragment_is_dirty(record, file) || record->fragment.spill_round)
        return EVICT_FREE;
    return file->spills ? EVICT_SPILL : EVICT_TOO_HIGH;
}

/* Of the next few candidates, the cheapest, and then that of the file that was opened longest ago,
 * with the taker's own last. It is locked. *busy says that one was passed over as it is in use. */
static struct record *choose_victim(const struct table *table, const struct record *taker,
                                    enum evict_cost most, bool *busy)
{
    struct table_header *header = table->header;
    struct record *best = NULL;
    enum evict_cost best_cost = EVICT_TOO_HIGH;
    int64_t best_used_s = 0;

    *busy = false;
    for (uint32_t step = 0, seen = 0; step < header->capacity && seen < CANDIDATES; step++) {
        struct record *record = &table->records[++header->hand & (header->capacity - 1)];

        if (record == table->records || record->kind == RECORD_FREE || !record->slot)
            continue;
        const struct record *file = &table->records[record->parent];
        enum evict_cost cost = cost_of(record, file);
        int64_t used_s = record->parent == taker->parent ? INT64_MAX : file->used_s;

        seen += cost <= most && cost != EVICT_PARITY && best;
        if (cost > most || cost > best_cost || (cost == best_cost && used_s >= best_used_s))
            continue;
        if (!record_try_lock(record)) {
            *busy = true;
            continue;
        }
        if (best)
            record_unlock(best);
        best = record;
        best_cost = cost;
        best_used_s = used_s;
    }
    /* A file's records tend to lie together, so the next victim is likely near. */
    if (best && best->parent != taker->parent)
        header->hand = (uint32_t)(best - table->records);
    return best;
}

static int evict(struct node *node, struct record *victim, enum evict_cost most,
                 struct weir_error *err)
{
    const struct record *file = &node->table.records[victim->parent];
    /* A write may have ended between the choice and the lock. */
    enum evict_cost cost = cost_of(victim, file);
    char *bytes;
    int rc;

    if (cost > most)
        return 0;
    if (victim->kind == RECORD_PARITY || is_abandoned(file) || !fragment_is_dirty(victim, file)) {
        room_drop(node, victim);
        return 0;
    }
    if (cost == EVICT_SPILL) {
        if ((rc = room_bytes(node, victim, &bytes, err)) < 0)
            return rc;
        room_sum(victim, bytes);
        if ((rc = backing_spill(node, file, victim, bytes, err)) < 0)
            return rc;
    }
    room_vacate(node, victim);
    return 0;
}

enum reach {
    REACH_WARM,     /* a free slot that has its pages */
    REACH_NEW,      /* or new pages */
    REACH_OVERDRAFT /* or those past the budget, and within the margin of free memory */
};

/* With the table's lock, which it gives up while it makes pages. */
static bool take_free(struct node *node, struct record *record, enum reach reach)
{
    const struct table *table = &node->table;
    bool overdraws = reach == REACH_OVERDRAFT;

    if ((!overdraws &&
         table->header->slots_in_use >= node->options.budget_bytes / FRAGMENT_BYTES) ||
        (!table->header->first_warm && reach == REACH_WARM))
        return false;
    table_take_slot(table, record);
    if (table_slot(table, record->slot)->backed)
        return true;
    table_unlock(table);
    bool backed =
        (overdraws || arena_has_room(node->arena)) && arena_back(node->arena, record->slot) == 0;
    table_lock(table);
    table_slot(table, record->slot)->backed = backed;
    if (!backed)
        table_free_slot(table, record);
    return backed;
}

static int fail_full(const struct node *node, struct weir_error *err)
{
    int64_t held_bytes = node->table.header->slots_in_use * FRAGMENT_BYTES;
    bool at_budget = held_bytes + FRAGMENT_BYTES > node->options.budget_bytes;

    return weir_fail(err, -ENOSPC,
                     "%.160s: cannot hold more than %s, %s, and all of it is unflushed; use 'weir "
                     "mem flush' or 'weir mem rm', or turn write-back on",
                     node->options.folder, weir_size_format(held_bytes).text,
                     at_budget ? "which is WEIR_MEM_BUDGET" : "for want of free memory or space");
}

int room_take(struct node *node, struct record *record, enum evict_cost most, char **bytes,
              struct weir_error *err)
{
    int64_t waiting_ns = 0;
    int rc = 0;

    while (rc == 0) {
        bool busy = false;

        table_lock(&node->table);
        /* A slot may come free while the first attempt is without the lock. */
        bool taken = take_free(node, record, REACH_NEW) || take_free(node, record, REACH_WARM);
        struct record *victim = taken ? NULL : choose_victim(&node->table, record, most, &busy);

        /* A write needs one slot on its way to the staging file. That is the next one's victim,
         * so a node never overdraws a second. */
        if (!taken && !victim && !busy && most == EVICT_PARITY &&
            node->table.records[record->parent].spills)
            taken = take_free(node, record, REACH_OVERDRAFT);
        table_unlock(&node->table);
        if (taken)
            break;
        if (victim) {
            rc = evict(node, victim, most, err);
            record_unlock(victim);
        } else if (busy) {
            backoff_pause(&waiting_ns);
        } else {
            rc = fail_full(node, err);
        }
    }
    if (rc == 0 && (rc = room_bytes(node, record, bytes, err)) < 0)
        room_vacate(node, record);
    return rc;
}
