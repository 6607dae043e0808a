#include "mem/node/table.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/hash.h"
#include "mem/base/codec.h"
#include "mem/base/own_calls.h"

#define MAGIC "WEIRMEMT"

enum {
    FEWEST_RECORDS = 64,
    MOST_RECORDS = 1 << 21,
    STORED_BYTES = offsetof(struct record, used_s)
};

_Static_assert(sizeof(struct table_header) <= sizeof(struct record), "it takes a record's room");

static int64_t bytes_for(uint32_t capacity)
{
    return (capacity + 1) * (int64_t)sizeof(struct record);
}

static void mutex_init(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

/* What a dead holder left half done fails its checksum, or is part of an incomplete file. */
static bool took(struct record *record, int outcome)
{
    if (outcome == EOWNERDEAD) {
        record->checked = false;
        pthread_mutex_consistent(&record->mutex);
    }
    return outcome == 0 || outcome == EOWNERDEAD;
}

void record_lock(struct record *record)
{
    took(record, pthread_mutex_lock(&record->mutex));
}

bool record_try_lock(struct record *record)
{
    return took(record, pthread_mutex_trylock(&record->mutex));
}

void record_unlock(struct record *record)
{
    pthread_mutex_unlock(&record->mutex);
}

static uint32_t seal_of(const struct record *record)
{
    return codec_sum(0, &record->kind, STORED_BYTES - sizeof(record->seal));
}

void record_seal(struct record *record)
{
    record->seal = seal_of(record);
}

static uint32_t number_of(const struct table *table, const struct record *record)
{
    return record ? (uint32_t)(record - table->records) : 0;
}

static uint32_t *bucket_of(const struct table *table, uint32_t kind, uint64_t scope, uint64_t name)
{
    return &table->records[weir_mix(scope + 8 * name + kind) & (table->header->capacity - 1)]
                .bucket;
}

struct record *table_find(const struct table *table, enum record_kind kind, uint64_t scope,
                          uint64_t name)
{
    struct record *record = table_at(table, *bucket_of(table, kind, scope, name));

    while (record && !record_is(record, kind, scope, name))
        record = table_at(table, record->next_in_bucket);
    return record;
}

static void hash(const struct table *table, struct record *record)
{
    uint32_t *first = record->kind == RECORD_FREE
                          ? &table->header->first_free
                          : bucket_of(table, record->kind, record->scope, record->name);

    record->next_in_bucket = *first;
    *first = number_of(table, record);
}

static void rehash(const struct table *table)
{
    table->header->first_free = 0;
    for (uint32_t number = 0; number < table->header->capacity; number++)
        table->records[number].bucket = 0;
    for (uint32_t number = table->header->capacity - 1; number > 0; number--)
        hash(table, &table->records[number]);
}

static void adopt(const struct table *table, struct record *parent, struct record *child)
{
    child->parent = number_of(table, parent);
    child->previous = 0;
    child->next = parent ? parent->first_child : 0;
    if (child->next)
        table->records[child->next].previous = number_of(table, child);
    if (parent)
        parent->first_child = number_of(table, child);
}

static void push_slot(const struct table *table, uint32_t slot)
{
    struct slot_entry *entry = table_slot(table, slot);
    uint32_t *first = entry->backed_bytes == FRAGMENT_BYTES ? &table->header->first_warm
                                                            : &table->header->first_cold;

    entry->next = *first;
    *first = slot;
}

/* Bitmaps are outside the budget, so that it holds a file however that is written. */
static void account(const struct table *table, const struct record *record, int sign)
{
    if (record->kind != RECORD_BITMAP)
        table->header->held_bytes += sign * table_backed_bytes(table, record);
}

static void list_free_slots(const struct table *table)
{
    enum {
        IN_USE = INT32_MAX
    };
    struct table_header *header = table->header;

    header->held_bytes = header->first_warm = header->first_cold = 0;
    for (uint32_t slot = 1; slot <= header->slot_count; slot++)
        table_slot(table, slot)->next = 0;
    TABLE_EACH (record, table) {
        if (record->kind == RECORD_FREE || !record->slot)
            continue;
        if (table_slot(table, record->slot)->next == IN_USE)
            record->kind = RECORD_FREE;
        else
            account(table, record, 1);
        table_slot(table, record->slot)->next = IN_USE;
    }
    for (uint32_t slot = header->slot_count; slot > 0; slot--)
        if (table_slot(table, slot)->next != IN_USE)
            push_slot(table, slot);
}

/* Makes every list anew, from the records' own keys and parents. */
static void relink(const struct table *table)
{
    list_free_slots(table);
    rehash(table);
    TABLE_EACH (record, table)
        record->first_child = 0;
    TABLE_EACH (record, table)
        if (record->kind != RECORD_FREE)
            adopt(table, table_at(table, record->parent), record);
}

/* A signal handler's POSIX call must not come back for the lock. */
void table_lock(const struct table *table)
{
    own_calls_depth++;
    if (pthread_mutex_lock(&table->header->mutex) == EOWNERDEAD) {
        relink(table);
        pthread_mutex_consistent(&table->header->mutex);
    }
}

void table_unlock(const struct table *table)
{
    pthread_mutex_unlock(&table->header->mutex);
    own_calls_depth--;
}

static bool grow(const struct table *table)
{
    uint32_t before = table->header->capacity;

    if ((errno = before == MOST_RECORDS ? ENOSPC
                                        : posix_fallocate(table->fd, 0, bytes_for(2 * before))))
        return false;
    for (uint32_t number = before; number < 2 * before; number++)
        mutex_init(&table->records[number].mutex);
    table->header->capacity = 2 * before;
    rehash(table);
    return true;
}

struct record *table_add(const struct table *table, enum record_kind kind, uint64_t scope,
                         uint64_t name, struct record *parent)
{
    struct record *record = table_find(table, kind, scope, name);

    if (record || (!table->header->first_free && !grow(table)))
        return record;
    record = &table->records[table->header->first_free];
    table->header->first_free = record->next_in_bucket;
    memset(record, 0, offsetof(struct record, mutex));
    record->first_child = 0;
    record->checked = record->damaged = record->written = record->spills = false;
    record->scope = scope;
    record->name = name;
    adopt(table, parent, record);
    /* A rank that still has a pointer to the record must see none of its past under the new key. */
    __atomic_store_n(&record->kind, kind, __ATOMIC_RELEASE);
    hash(table, record);
    return record;
}

void table_remove(const struct table *table, struct record *record)
{
    uint32_t *link = bucket_of(table, record->kind, record->scope, record->name);

    TABLE_EACH_CHILD (child, table, record)
        table_remove(table, child);
    while (*link != number_of(table, record))
        link = &table->records[*link].next_in_bucket;
    *link = record->next_in_bucket;
    if (record->previous)
        table->records[record->previous].next = record->next;
    else if (record->parent)
        table->records[record->parent].first_child = record->next;
    if (record->next)
        table->records[record->next].previous = record->previous;
    table_free_slot(table, record);
    record->kind = RECORD_FREE;
    hash(table, record);
}

/* A slot's entry lies in the record of its number, so there are never more slots than records. */
void table_take_slot(const struct table *table, struct record *record, bool warm)
{
    struct table_header *header = table->header;

    warm |= !header->first_cold && header->slot_count + 1 == header->capacity;
    uint32_t *first = warm && header->first_warm ? &header->first_warm : &header->first_cold;

    record->slot = *first ? *first : ++header->slot_count;
    if (*first)
        *first = table_slot(table, record->slot)->next;
    account(table, record, 1);
}

void table_set_backed(const struct table *table, const struct record *record, int64_t bytes)
{
    account(table, record, -1);
    table_slot(table, record->slot)->backed_bytes = (uint32_t)bytes;
    account(table, record, 1);
}

void table_free_slot(const struct table *table, struct record *record)
{
    uint32_t slot = record->slot;

    if (!slot)
        return;
    account(table, record, -1);
    record->slot = 0;
    record_seal(record);
    push_slot(table, slot);
}

void table_cool_slots(const struct table *table, void (*release)(void *context, uint32_t slot),
                      void *context)
{
    for (uint32_t slot; (slot = table->header->first_warm);) {
        table->header->first_warm = table_slot(table, slot)->next;
        table_slot(table, slot)->next = table->header->first_cold;
        table->header->first_cold = slot;
    }
    for (uint32_t slot = table->header->first_cold; slot; slot = table_slot(table, slot)->next) {
        if (table_slot(table, slot)->backed_bytes > 0)
            release(context, slot);
        table_slot(table, slot)->backed_bytes = 0;
    }
}

static bool is_sound(const struct record *record, uint32_t slot_count)
{
    if (record->seal != seal_of(record) || record->slot > slot_count)
        return false;
    if (record->kind == RECORD_FRAGMENT)
        return record->fragment.length <= FRAGMENT_BYTES &&
               record->fragment.summed == record->fragment.length &&
               record->fragment.range_count <= DIRTY_RANGES &&
               record->name < fragments_in(MEM_LIMIT_BYTES);
    if (record->kind == RECORD_PARITY)
        return record->slot && record->parity.length <= FRAGMENT_BYTES &&
               record->parity.group.count <= GROUP_MEMBERS;
    return record->kind == RECORD_MANIFEST ||
           (record->kind == RECORD_FILE && record->file.head.version != 0);
}

static void revive(const struct table *table, uint32_t capacity, uint32_t slot_count)
{
    *table->header =
        (struct table_header){ MAGIC, MEM_FORMAT_VERSION, ~MEM_FORMAT_VERSION, .capacity = capacity,
                               .slot_count = min64(slot_count, capacity - 1) };
    mutex_init(&table->header->mutex);
    TABLE_EACH (record, table) {
        if (!is_sound(record, table->header->slot_count))
            record->kind = RECORD_FREE;
        memset(&record->mutex, 0, sizeof(*record) - offsetof(struct record, mutex));
        mutex_init(&record->mutex);
        /* A job that was killed leaves its warm slots' pages. */
        record->slot_entry.backed_bytes =
            number_of(table, record) <= table->header->slot_count ? FRAGMENT_BYTES : 0;
    }
    rehash(table);
    TABLE_EACH (record, table) {
        if (record->kind == RECORD_FREE || record->kind == RECORD_FILE)
            continue;
        if (!(record->parent = number_of(table, table_find(table, RECORD_FILE, record->scope, 0))))
            record->kind = RECORD_FREE;
        else if (record->slot)
            table_set_backed(table, record,
                             slot_bytes_for(record, record->kind == RECORD_PARITY
                                                        ? record->parity.length
                                                        : record->fragment.length));
    }
    relink(table);
}

static int check_version(int fd, bool first, const char *folder, struct weir_error *err)
{
    struct table_header header = { 0 };

    if (pread(fd, &header, sizeof(header), 0) <= 0 ||
        memcmp(header.magic, MAGIC, sizeof(header.magic)) != 0 ||
        header.version != ~header.inverted_version)
        return 0;
    if (header.version > MEM_FORMAT_VERSION)
        return weir_fail(err, -EPROTO,
                         "%.240s: cannot use it: its format is version %u, from a newer Weir; this "
                         "one reads version %d",
                         folder, header.version, MEM_FORMAT_VERSION);
    if (header.version < MEM_FORMAT_VERSION && !first)
        return weir_fail(err, -EPROTO, "%.240s: cannot use it while a job of an earlier Weir does",
                         folder);
    return 0;
}

int table_map(struct table *table, int fd, bool first, uint32_t slot_count, const char *folder,
              struct weir_error *err)
{
    uint32_t capacity = FEWEST_RECORDS;
    int rc = check_version(fd, first, folder, err);

    if (rc < 0)
        return rc;
    while (capacity < MOST_RECORDS && bytes_for(capacity) < lseek(fd, 0, SEEK_END))
        capacity *= 2;
    if (first && (rc = -posix_fallocate(fd, 0, bytes_for(capacity))) < 0)
        return weir_fail_errno(err, rc, folder, "make the table of fragments");
    void *start = mmap(NULL, bytes_for(MOST_RECORDS), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (start == MAP_FAILED)
        return weir_fail_errno(err, -errno, folder, "map the table of fragments");
    madvise(start, bytes_for(MOST_RECORDS), MADV_DONTDUMP);
    *table = (struct table){ fd, start, (struct record *)start + 1 };
    if (first)
        revive(table, capacity, slot_count);
    return 0;
}

void table_unmap(struct table *table)
{
    if (table->header)
        munmap(table->header, bytes_for(MOST_RECORDS));
}
