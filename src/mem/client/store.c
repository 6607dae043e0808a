#include "mem/client/store.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/fail.h"

struct mem_store {
    struct store store;
    struct cluster *cluster;
    struct mem_file *file;
    bool first;
    atomic_bool shared;
    pthread_mutex_t range_mutex;
};

/* On one node a request is a copy. Across nodes it takes a message for each fragment that it
 * touches, however little of that it wants, which is what sieving costs too. */
static const struct storage ONE_NODE = {
    .costs = { .call_ns = { 20, 20 },
               .byte_ns = { COST_COPY_BYTE_NS, COST_COPY_BYTE_NS },
               .depth = { 1, 1 },
               .block_bytes = FRAGMENT_BYTES },
    .local = true,
    .no_direct = "a memory file",
};
static const struct storage SEVERAL_NODES = {
    .costs = { .call_ns = { 20000, 20000 },
               .byte_ns = { 0.3, 0.3 },
               .depth = { 1, 1 },
               .block_bytes = FRAGMENT_BYTES },
    .no_map = "a memory file",
    .no_direct = "a memory file",
};

static struct mem_store *self(struct store *store)
{
    return (struct mem_store *)store;
}

static const struct storage *storage_of(struct store *store)
{
    return self(store)->shared ? &SEVERAL_NODES : &ONE_NODE;
}

static void describe(struct store *store, struct store_traits *traits)
{
    *traits = (struct store_traits){
        .name = "memory", .storage = *storage_of(store), .one_open = true, .in_memory = true
    };
}

static void configure(struct store *store, const struct store_options *options)
{
    self(store)->shared = options->shared;
    mem_set_share(self(store)->file, (double)options->rank / options->ranks);
}

static int transfer(struct store *store, const struct transfer *request,
                    struct store_outcome *outcome, struct weir_error *err)
{
    *outcome = (struct store_outcome){
        .method = METHOD_MEMORY,
        .why = "a memory file",
        .predicted_ns = costs_time_ns(&storage_of(store)->costs, request->direction, 1,
                                      (double)request->file.size),
    };
    return mem_transfer(self(store)->file, request, &outcome->done_bytes, err);
}

static int write_back(struct store *store, struct weir_error *err)
{
    return mem_sync(self(store)->file, err);
}

static int get_size(struct store *store, int64_t *size_bytes, struct weir_error *err)
{
    return mem_get_size(self(store)->file, size_bytes, err);
}

static int set_size(struct store *store, int64_t size_bytes, struct weir_error *err)
{
    return mem_set_size(self(store)->file, size_bytes, err);
}

static int preallocate(struct store *store, int64_t size_bytes, struct weir_error *err)
{
    return mem_preallocate(self(store)->file, size_bytes, err);
}

static int lock(struct store *store, enum direction direction, int64_t low, int64_t high,
                bool in_turn, struct weir_error *err)
{
    (void)in_turn;
    (void)direction, (void)low, (void)high, (void)err;
    return -pthread_mutex_lock(&self(store)->range_mutex);
}

static void unlock(struct store *store)
{
    pthread_mutex_unlock(&self(store)->range_mutex);
}

static void prepare_close(struct store *store)
{
    mem_prepare_close(self(store)->file);
}

static int close_store(struct store *store, bool removes, struct weir_error *err)
{
    struct mem_store *s = self(store);
    int rc = 0;

    if (s->first)
        rc = mem_close(s->file, removes, err);
    else
        mem_leave(s->file);
    free(s);
    return rc;
}

static int take_latch(struct store *store, uint64_t name, void *record, size_t size,
                      struct weir_error *err)
{
    return cluster_take_latch(self(store)->cluster, name, record, size, err);
}

static void give_latch(struct store *store, uint64_t name, const void *record, size_t size)
{
    cluster_give_latch(self(store)->cluster, name, record, size);
}

static const struct store_ops MEM_OPS = {
    .describe = describe,
    .configure = configure,
    .transfer = transfer,
    .sync = write_back,
    .get_size = get_size,
    .set_size = set_size,
    .preallocate = preallocate,
    .lock = lock,
    .unlock = unlock,
    .close = close_store,
    .prepare_close = prepare_close,
    .take_latch = take_latch,
    .give_latch = give_latch,
};

/* With a name it opens, and without one it joins. */
static int create(struct cluster *cluster, const char *name, const struct mem_options *options,
                  struct mem_ticket *ticket, struct store **out, struct weir_error *err)
{
    struct mem_store *s = malloc(sizeof(*s));

    if (!s)
        return mem_no_memory(err);
    *s = (struct mem_store){
        .store.ops = &MEM_OPS,
        .cluster = cluster,
        .first = name != NULL,
        .range_mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    int rc = name ? mem_open(cluster, name, options, &s->file, err)
                  : mem_join(cluster, *ticket, options, &s->file, err);

    if (rc != 0) {
        free(s);
        return rc;
    }
    *ticket = mem_ticket(s->file);
    *out = &s->store;
    return 0;
}

int mem_store_open(struct cluster *cluster, const char *name, const struct mem_options *options,
                   struct mem_ticket *ticket, struct store **out, struct weir_error *err)
{
    return create(cluster, name, options, ticket, out, err);
}

int mem_store_join(struct cluster *cluster, struct mem_ticket ticket,
                   const struct mem_options *options, struct store **out, struct weir_error *err)
{
    return create(cluster, NULL, options, &ticket, out, err);
}
