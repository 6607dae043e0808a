#include "logs/collect.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

#include "common/fail.h"
#include "common/hash.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/units.h"
#include "logs/read/sources.h"
#include "logs/read/summary.h"
#include "logs/store/ingest_index.h"

struct source {
    char *path;
    int64_t id, stamp, rows_held;
    double weight;
    int error;
};

struct collection {
    struct store *store;
    const struct ranks *ranks;
    struct ingest_index *index;
    struct weir_index seen;
    WEIR_ARRAY(struct source) sources;
    atomic_llong next;
    int64_t known_sources;
    double weight;

    pthread_mutex_t mutex; /* for the index, and all that follows */
    struct weir_progress progress;
    int64_t read;
    double weight_done;
};

static int64_t id_of(const char *path)
{
    return (int64_t)(weir_hash_text(0, path) >> 1);
}

/* Never INGEST_UNREAD. */
static int64_t stamp_of(const struct stat *status)
{
    uint64_t hash = weir_mix(weir_mix(status->st_size) + status->st_mtim.tv_sec);

    return (int64_t)(weir_mix(hash + status->st_mtim.tv_nsec) >> 1 | 1);
}

static bool is_own(void *context, const char *path)
{
    const struct ranks *ranks = ((struct collection *)context)->ranks;

    return weir_mix(id_of(path)) % ranks->size == (uint64_t)ranks->rank;
}

static void note_source(void *context, const char *path, const struct stat *status, int error)
{
    enum {
        OPENING_BYTES = 20000
    };
    struct collection *c = context;
    struct source source = { .id = id_of(path), .error = error };
    int64_t seen_before = c->seen.count;

    if (weir_index_add(&c->seen, source.id) < seen_before)
        return;
    if (!error) {
        source.stamp = stamp_of(status);
        source.rows_held = ingest_index_rows_of(c->index, source.id, source.stamp);
    }
    if (source.rows_held == INGEST_COMPLETE) {
        c->known_sources++;
        return;
    }
    source.path = weir_copy(path);
    c->weight += source.weight = OPENING_BYTES + (error ? 0 : (double)status->st_size);
    *weir_push(&c->sources) = source;
}

/* A run is held back until the next is found, since the last must be marked as such. */
struct reading {
    struct collection *collection;
    struct summariser *summariser;
    const struct source *source;
    int64_t inputs;
    bool holding;
    struct run run;
};

/* Returns whether the store still works. */
static bool record_held(struct reading *reading, bool last)
{
    struct collection *c = reading->collection;

    pthread_mutex_lock(&c->mutex);
    if (reading->holding) {
        reading->run.source = reading->source->id;
        reading->run.ends_source = last;
        ingest_index_add(c->index, &reading->run);
        c->read++;
    }
    c->weight_done += last ? reading->source->weight : 0;
    weir_progress_show(&c->progress, c->read, c->weight_done / c->weight);
    bool works = !db_failure(c->store->db);

    pthread_mutex_unlock(&c->mutex);
    if (reading->holding)
        run_release(&reading->run);
    reading->holding = false;
    return works;
}

static bool take_input(void *context, const struct input *input)
{
    struct reading *reading = context;

    if (reading->inputs++ < reading->source->rows_held)
        return true;
    if (reading->holding && !record_held(reading, false))
        return false;
    summarise(reading->summariser, input, &reading->run);
    reading->run.stamp = reading->source->stamp;
    reading->run.ordinal = reading->inputs - 1;
    return reading->holding = true;
}

static bool read_source(struct collection *c, struct summariser *summariser,
                        const struct source *source)
{
    struct reading reading = { .collection = c, .summariser = summariser, .source = source };
    int rc =
        source->error ? -source->error : unpack_file(source->path, false, take_input, &reading);

    if (rc < 0 && record_held(&reading, false)) {
        run_init(&reading.run, source->path);
        if (rc == -ESPIPE)
            run_set_status(&reading.run, STATUS_NOT_LOG, weir_copy("it is no regular file"));
        else
            run_set_status(&reading.run, STATUS_DAMAGED,
                           weir_print("it cannot be %s: %s", reading.inputs ? "read on" : "read",
                                      strerror(-rc)));
        reading.run.stamp = INGEST_UNREAD;
        reading.run.ordinal = 0;
        reading.holding = true;
    }
    return record_held(&reading, true);
}

static void *read_sources(void *context)
{
    struct collection *c = context;
    struct summariser *summariser = summariser_create();

    for (int64_t i; (i = c->next++) < c->sources.count;)
        if (!read_source(c, summariser, &c->sources.at[i]))
            break;
    summariser_destroy(summariser);
    return NULL;
}

static void read_in_threads(struct collection *c, int count)
{
    pthread_t *threads = weir_new(pthread_t, count);
    int started = 0;

    /* Or each large log's buffers would go back to the kernel, and be faulted in anew. */
    mallopt(M_MMAP_THRESHOLD, 16 * MIB);
    mallopt(M_TRIM_THRESHOLD, 32 * MIB);
    c->progress = weir_progress_start("logs");
    c->progress.visible &= c->ranks->rank == 0;
    while (started + 1 < count && started + 1 < c->sources.count &&
           pthread_create(&threads[started], NULL, read_sources, c) == 0)
        started++;
    read_sources(c);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    weir_progress_end(&c->progress);
    free(threads);
}

static int read_share(struct collection *c, char *const *paths, int path_count, int threads,
                      struct weir_error *err)
{
    struct stat own_folder = { 0 };
    struct source_search search = { &own_folder, c->ranks->size > 1, is_own, note_source, c };
    int rc = store_check(c->store, err);

    fstat(c->store->fd, &own_folder);
    if (rc < 0 || (rc = sources_find(paths, path_count, &search, err)) < 0)
        return rc;
    read_in_threads(c, threads);
    if (c->ranks->rank != 0)
        ingest_index_checkpoint(c->index);
    return store_check(c->store, err);
}

static int collect_claimed(struct store *store, struct claim *claim, char *const *paths,
                           int path_count, int threads, const struct ranks *ranks,
                           struct collect_outcome *outcome, struct weir_error *err)
{
    struct collection c = { .store = store,
                            .ranks = ranks,
                            .index = ingest_index_open(store),
                            .mutex = PTHREAD_MUTEX_INITIALIZER };
    int rc = read_share(&c, paths, path_count, threads, err);
    int64_t sums[] = { rc < 0, c.read, c.known_sources };

    ranks->add_up(sums, WEIR_COUNT_OF(sums));
    *outcome = (struct collect_outcome){ sums[1], sums[2] };
    if (rc == 0 && sums[0] > 0)
        rc = weir_fail(err, -EIO, "another rank failed; run again to collect what is missing");
    if (rc == 0 && ranks->rank == 0)
        rc = ingest_index_merge(c.index, claim, err);
    ingest_index_close(c.index);
    WEIR_EACH (source, &c.sources)
        free(source->path);
    free(c.sources.at);
    free(c.seen.slots);
    return rc;
}

int collect(struct store *store, char *const *paths, int path_count, int threads,
            const struct ranks *ranks, struct collect_outcome *outcome, struct weir_error *err)
{
    struct claim *claim = NULL;
    int rc = ranks->rank == 0 ? claim_take(store->fd, store->path, &claim, err) : 0;
    int64_t refused = rc < 0;

    ranks->add_up(&refused, 1);
    if (rc == 0)
        rc = refused
                 ? weir_fail(err, -EBUSY, "rank 0 cannot collect into %.200s", store->path)
                 : collect_claimed(store, claim, paths, path_count, threads, ranks, outcome, err);
    claim_release(claim);
    return rc;
}
