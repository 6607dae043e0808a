#include "mem/node/room.h"

#include <errno.h>

#include "common/fail.h"
#include "mem/base/backoff.h"
#include "mem/node/backing_io.h"
#include "mem/node/dirty.h"

enum {
    CANDIDATES = 64
};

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
        return EVICT_NEVER;
    if (!fragment_is_dirty(record, file))
        return EVICT_FREE;
    return file->spills ? EVICT_SPILL : EVICT_NEVER;
}

/* Of the next few candidates, the cheapest, and then that of the file that was opened longest ago,
 * with the taker's own last. It is locked. *busy says that one was passed over as it is in use. */
static struct record *choose_victim(const struct table *table, const struct record *taker,
                                    const struct record *takers_file, enum evict_cost most,
                                    bool *busy)
{
    struct table_header *header = table->header;
    struct record *best = NULL;
    enum evict_cost best_cost = EVICT_NEVER;
    int64_t best_used_s = 0;

    *busy = false;
    for (uint32_t step = 0, seen = 0; step < header->capacity && seen < CANDIDATES; step++) {
        struct record *record = &table->records[++header->hand & (header->capacity - 1)];

        if (record == table->records || record == taker ||
            (record->kind != RECORD_FRAGMENT && record->kind != RECORD_PARITY) || !record->slot)
            continue;
        const struct record *file = &table->records[record->parent];
        enum evict_cost cost = cost_of(record, file);
        int64_t used_s = file == takers_file ? INT64_MAX : file->used_s;

        seen += cost <= most && best;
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
    if (best && &table->records[best->parent] != takers_file)
        header->hand = (uint32_t)(best - table->records);
    return best;
}

/* The session must remember the end of a file whose last fragment has gone. */
static void note_end(struct node *node, const struct record *file, const struct record *fragment)
{
    table_lock(&node->table);
    TABLE_EACH_SESSION (each, &node->table, file)
        each->session.size =
            max64(each->session.size, fragment_start(fragment->name) + fragment->fragment.length);
    table_unlock(&node->table);
}

static int evict(struct node *node, struct record *victim, enum evict_cost most,
                 struct weir_error *err)
{
    const struct record *file = &node->table.records[victim->parent];
    /* A write may have ended, or a write-back begun, between the choice and the lock. */
    enum evict_cost cost = cost_of(victim, file);
    int rc = cost == EVICT_SPILL && cost <= most ? backing_spill(node, file, victim, err) : 0;

    if (rc < 0 || cost > most)
        return rc;
    if (cost == EVICT_SPILL)
        note_end(node, file, victim);
    room_drop(node, victim);
    return 0;
}

enum reach {
    REACH_WARM,     /* a free slot that has its pages */
    REACH_NEW,      /* or new pages */
    REACH_OVERDRAFT /* or those past the budget, and within the margin of free memory */
};

/* With the table's lock, which it gives up while it makes pages. */
static bool take_free(struct node *node, struct record *record, int64_t bytes, enum reach reach)
{
    const struct table *table = &node->table;
    bool overdraws = reach == REACH_OVERDRAFT, is_new = !record->slot;

    if (!overdraws && record->kind != RECORD_BITMAP &&
        table->header->held_bytes + bytes - table_backed_bytes(table, record) >
            node->options.budget_bytes)
        return false;
    if (is_new)
        table_take_slot(table, record, bytes == FRAGMENT_BYTES || reach == REACH_WARM);
    int64_t before = table_backed_bytes(table, record);
    bool backed = before >= bytes;

    if (!backed && reach != REACH_WARM) {
        table_set_backed(table, record, bytes);
        table_unlock(table);
        backed = (overdraws || arena_has_room(node->arena)) &&
                 arena_back(node->arena, record->slot, before, bytes) == 0;
        table_lock(table);
        table_set_backed(table, record, backed ? bytes : before);
    }
    if (!backed && is_new)
        table_free_slot(table, record);
    return backed;
}

static int fail_full(const struct node *node, int64_t bytes, struct weir_error *err)
{
    int64_t held_bytes = node->table.header->held_bytes;

    return weir_fail(err, -ENOSPC,
                     "%.160s: cannot hold more than %s, %s, and all of it is unflushed; use 'weir "
                     "mem flush' or 'weir mem rm', or turn write-back on",
                     node->options.folder, weir_size_format(held_bytes).text,
                     held_bytes + bytes > node->options.budget_bytes
                         ? "which is WEIR_MEM_BUDGET"
                         : "for want of free memory or space");
}

int room_take(struct node *node, const struct record *file, struct record *record, int64_t length,
              enum evict_cost most, char **bytes, struct weir_error *err)
{
    int64_t needed = slot_bytes_for(record, length), waiting_ns = 0;
    const struct record *locked =
        record->kind == RECORD_BITMAP ? table_at(&node->table, record->parent) : record;
    int rc = 0;

    while (rc == 0 && table_backed_bytes(&node->table, record) < needed) {
        bool busy = false;

        table_lock(&node->table);
        /* A slot may come free while the first attempt is without the lock. */
        bool taken = take_free(node, record, needed, REACH_NEW) ||
                     take_free(node, record, needed, REACH_WARM);
        struct record *victim =
            taken ? NULL : choose_victim(&node->table, locked, file, most, &busy);

        /* A write needs one slot on its way to PATH. That is the next one's victim, so a node never
         * overdraws a second. */
        if (!taken && !victim && !busy &&
            (record->kind == RECORD_BITMAP || (most == EVICT_SPILL && file->spills)))
            taken = take_free(node, record, needed, REACH_OVERDRAFT);
        table_unlock(&node->table);
        if (victim) {
            rc = evict(node, victim, most, err);
            record_unlock(victim);
        } else if (busy) {
            backoff_pause(&waiting_ns);
        } else if (!taken) {
            rc = fail_full(node, needed, err);
        }
    }
    return rc < 0 ? rc : node_slot_bytes(node, record, bytes, err);
}
