/* A node's table: records in a shared file, found by hash and hung in a tree.
 *
 * A file's children are its fragments, parities, manifest and sessions; a fragment's is its
 * bitmap, a session's are its claims, and a job's its watches.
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
    int64_t held_bytes; /* the pages of fragments and parities */
    uint32_t slot_count;
    uint32_t first_warm, first_cold; /* free slots with all their pages, and with few or none */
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

/* A free slot for a record that has none; if possible a warm one, or else a cold one. */
void table_take_slot(const struct table *table, struct record *record, bool warm);
void table_set_backed(const struct table *table, const struct record *record, int64_t bytes);
void table_free_slot(const struct table *table, struct record *record);

/* Calls `release` on every free slot that has pages. */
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

/* The pages that a record's first `length` bytes need. Only a file's start may be small. */
static inline int64_t slot_bytes_for(const struct record *record, int64_t length)
{
    int64_t bytes = record->kind == RECORD_BITMAP || record->name == 0 ? 4 * KIB : FRAGMENT_BYTES;

    while (bytes < length)
        bytes *= 2;
    return bytes;
}

static inline int64_t table_backed_bytes(const struct table *table, const struct record *record)
{
    return record->slot ? table_slot(table, record->slot)->backed_bytes : 0;
}

/* The body may remove `child`. */
#define TABLE_EACH_CHILD(child, table, parent)                                                     \
    for (struct record * (child), *following = table_at(table, (parent)->first_child);             \
         ((child) = following) && (following = table_at(table, (child)->next), true);)

#define TABLE_EACH_SESSION(each, table, file)                                                      \
    TABLE_EACH_CHILD (each, table, file)                                                           \
        if ((each)->kind == RECORD_SESSION)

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
