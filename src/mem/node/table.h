/* A node's table: records in a shared file, found by hash and hung in a tree.
 *
 * A file's children are its fragments, parities, manifest and sessions; a session's are its claims.
 * Records never move and their memory stays records, so a stale pointer may be locked and then
 * checked. A record's own lock is taken before the table's. Both survive the death of their holder.
 * Unless said otherwise, the caller holds the table's lock.
 */
#ifndef WEIR_MEM_NODE_TABLE_H
#define WEIR_MEM_NODE_TABLE_H

#include "mem/node/record.h"

struct table_header {
    char magic[8];
    uint32_t version, inverted_version; /* damage is no newer format */
    pthread_mutex_t mutex;
    uint32_t capacity, first_free;
    uint32_t slot_count, slots_in_use, warm_count;
    uint32_t first_warm, first_cold; /* free slots with and without pages */
    uint32_t hand;                   /* where the search for a victim goes on */
};

struct table {
    int fd;
    struct table_header *header;
    struct record *records; /* number 0 stands for none */
};

typedef LIST(struct record *) record_list;

/* These two take no lock. `first` says that no other process has the table: what is damaged or did
 * not outlive its job is then dropped, like all that lies beyond `slot_count` slots. */
int table_map(struct table *table, int fd, bool first, uint32_t slot_count, const char *folder,
              struct weir_error *err);
void table_unmap(struct table *table);

void table_lock(const struct table *table);
void table_unlock(const struct table *table);

struct record *table_find(const struct table *table, enum record_kind kind, uint64_t scope,
                          uint64_t name);

/* Finds, or adds a zeroed one. NULL with errno if the table cannot grow. `parent` may be NULL. */
struct record *table_add(const struct table *table, enum record_kind kind, uint64_t scope,
                         uint64_t name, struct record *parent);

/* With its children. Its slot, if any, becomes a warm one. */
void table_remove(const struct table *table, struct record *record);

/* A free slot for a record that has none: a warm one, or else one that needs pages. */
void table_take_slot(const struct table *table, struct record *record);
void table_free_slot(const struct table *table, struct record *record);

/* Moves every warm slot to the cold ones, after a call of `release` on it. */
void table_cool_slots(const struct table *table, void (*release)(void *context, uint32_t slot),
                      void *context);

static inline struct record *table_at(const struct table *table, uint32_t number)
{
    return number ? &table->records[number] : NULL;
}

static inline struct slot_entry *table_slot(const struct table *table, uint32_t slot)
{
    return &table->records[slot].slot_entry;
}

/* The body may remove `child`. */
#define TABLE_EACH_CHILD(child, table, parent)                                                     \
    for (struct record * (child), *following = table_at(table, (parent)->first_child);             \
         ((child) = following) && (following = table_at(table, (child)->next), true);)

#define TABLE_EACH(each, table)                                                                    \
    for (struct record * (each) = (table)->records + 1;                                            \
         (each) < (table)->records + (table)->header->capacity; (each)++)

/* The rest needs no table lock. */
void record_lock(struct record *record);
bool record_try_lock(struct record *record);
void record_unlock(struct record *record);

/* After a change that must outlive the job. */
void record_seal(struct record *record);

static inline bool record_is(const struct record *record, enum record_kind kind, uint64_t scope,
                             uint64_t name)
{
    return record->kind == kind && record->scope == scope && record->name == name;
}

#endif
