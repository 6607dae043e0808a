/* A write-back can be repeated from any point, so whoever has the fragments can finish one:
 *
 *   1. The nodes start a new round, and report the dirty fragments of the one that ended.
 *   2. They seal the file, and note that PATH is about to change.
 *   3. PATH gets its partial flag, and any truncation that was put off.
 *   4. Each block of the storage goes to one node, which writes its dirty bytes and syncs.
 *   5. The flag goes, and the nodes learn that the round is flushed.
 */
#include "mem/client/writeback.h"

#include <errno.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/scratch.h"
#include "mem/base/staging.h"
#include "mem/client/transfer.h"
#include "mem/node/session.h"

enum {
    CHUNK_FRAGMENTS = 4,
    FEW_FRAGMENTS = 8 /* are not worth a thread and an open on other nodes */
};

static int add_fragment(struct mem_file *file, struct backing_writer *writer,
                        const struct holding *holding, char *buffer, struct weir_error *err)
{
    int64_t start = fragment_start(holding->index), done;
    struct rpc dirty = { holding->node, .request = mem_request(file, OP_READ_DIRTY) };
    struct holding present = *holding;
    int rc = 0;

    dirty.request.index = holding->index;
    if (holding->sparse)
        rc = cluster_ask(file->cluster, &dirty, 1, err);
    if (rc == 0)
        rc = transfer_read_passing(file, buffer + start - writer->offset + holding->low,
                                   holding->high - holding->low, start + holding->low, &done, err);
    if (rc == 0) {
        present.high = present.low + (uint32_t)done;
        rc = backing_writer_add(writer, &present, dirty.body, err);
    }
    free(dirty.body);
    return rc;
}

int writeback_fragments(struct mem_file *file, const struct holding *holdings, int64_t count,
                        int64_t block_fragments, struct weir_error *err)
{
    int64_t chunk = block_fragments < CHUNK_FRAGMENTS ? round_down(CHUNK_FRAGMENTS, block_fragments)
                                                      : CHUNK_FRAGMENTS;
    struct backing_writer writer = { 0 };

    if (mem_hold_backing(file, err) < 0 ||
        backing_store(file->backing, DIRECTION_WRITE, &writer.store, err) < 0)
        return -ENXIO;
    char *buffer = weir_scratch_take(fragment_start(CHUNK_FRAGMENTS));
    int rc = buffer ? 0 : mem_no_memory(err);

    writer.image = buffer;
    for (int64_t i = 0; i < count && rc == 0;) {
        int64_t first = round_down(holdings[i].index, chunk);

        writer.offset = fragment_start((uint32_t)first);
        for (; i < count && holdings[i].index < first + chunk && rc == 0; i++)
            rc = add_fragment(file, &writer, &holdings[i], buffer, err);
        session_note_write(&file->ref);
        rc = backing_writer_finish(&writer, rc, err);
    }
    weir_scratch_return(buffer, fragment_start(CHUNK_FRAGMENTS));
    session_note_write(&file->ref);
    if (rc == 0)
        rc = writer.store->ops->sync(writer.store, err);
    session_note_write(&file->ref);
    return rc;
}

/* The last component of a progressive file holds the bulk of it. */
static int64_t block_fragments_of(struct store *store)
{
    struct striping striping;

    store->ops->get_striping(store, &striping);
    return fragments_in(striping.count > 0 ? striping.components[striping.count - 1].stripe_bytes
                                           : store_describe(store).storage.costs.block_bytes);
}

/* A block goes to the holder of its first dirty fragment, unless this node writes `alone`. */
static int send_fragments(struct mem_file *file, const struct global_state *global,
                          struct store *store, bool alone, struct weir_error *err)
{
    struct rpc_scatter scatter = rpc_scatter_begin(file->cluster);
    struct request request = mem_request(file, OP_WRITE_BACK);
    int64_t block = -1;
    int writer = file->cluster->self;

    request.number = max64(block_fragments_of(store), 1);
    WEIR_EACH (entry, &global->entries) {
        struct holding holding = entry->holding;

        if (!entry->dirty)
            continue;
        if (!entry->held || global->head.whole)
            holding = (struct holding){ holding.index,
                                        .high = entry->held ? holding.length : FRAGMENT_BYTES };
        if (!alone && entry->held && block != holding.index / request.number)
            writer = entry->holding.node;
        block = holding.index / request.number;
        rpc_scatter_add(&scatter, writer, &holding, sizeof(holding));
    }
    /* A node that has spilled must sync that. */
    return rpc_scatter_send(&scatter, request, global->head.spilled && !alone, err);
}

static bool writes_alone(const struct global_state *global)
{
    int64_t dirty = 0;

    WEIR_EACH (entry, &global->entries)
        dirty += entry->dirty;
    return !global->head.spilled && dirty <= FEW_FRAGMENTS;
}

static int write_fragments(struct mem_file *file, const struct global_state *global,
                           struct store *store, struct weir_error *err)
{
    bool alone = writes_alone(global);
    int rc = send_fragments(file, global, store, alone, err);

    /* The other nodes go by the name, which may lead elsewhere by now. */
    return rc == -ENXIO && !alone ? send_fragments(file, global, store, true, err) : rc;
}

static int commit(struct mem_file *file, struct head *head, unsigned flags, struct weir_error *err)
{
    struct request request = mem_request(file, OP_COMMIT);

    head->revision++;
    request.flags = flags;
    return global_state_announce(file->cluster, request, head, NULL, NULL, err);
}

/* Gives the file a new version, which has all that was written up to `round`. */
static int seal(struct mem_file *file, struct head *head, const extent_list *dirty, uint32_t round,
                unsigned flags, struct weir_error *err)
{
    struct request request = mem_request(file, OP_COMMIT);

    head->version = max64(weir_clock_wall_ns(), head->version + 1);
    head->created = false;
    request.flags = SEALS | flags;
    request.index = round;
    return global_state_announce(file->cluster, request, head, file->path, dirty, err);
}

static int seal_changes(struct mem_file *file, struct global_state *global, uint32_t round,
                        unsigned flags, struct weir_error *err)
{
    extent_list dirty = global_state_dirty(global);
    int rc = global_state_tidy(global, file->cluster, file->ticket, DROPS_PARITY, err);

    global->head.unflushed = global_state_differs_from_disk(global);
    global->head.writes_back = file->options.writeback != WRITEBACK_NEVER;
    global->head.redundancy = file->options.redundancy;
    if (rc == 0)
        rc = seal(file, &global->head, &dirty, round, flags, err);
    free(dirty.at);
    return rc;
}

/* The new round ends the spills, which would take fragments that the seal has listed. */
int writeback_seal(struct mem_file *file, struct global_state *global, struct weir_error *err)
{
    int rc = global_state_take(file->cluster, file->ticket, NEW_ROUND | WITH_HOLDINGS | WITH_SUMS,
                               global, err);

    return rc < 0 || !global->touched ? rc
                                      : seal_changes(file, global, global->head.round - 1, 0, err);
}

static int create(struct mem_file *file, struct head *head, struct weir_error *err)
{
    int rc = backing_create(file->ref.node, file->path, head, file->options.striping.nodes,
                            &file->backing, err);

    if (rc == -EEXIST)
        return weir_fail(err, -ESTALE, "%.240s: cannot write back: another program has made it",
                         file->path);
    /* This process's umask may be another than the writer's. */
    if (rc == 0)
        chmod(backing_link(file->backing), head->mode);
    return rc;
}

static int open_backing(struct mem_file *file, struct head *head, struct store **store,
                        struct weir_error *err)
{
    int rc = head->backing.size < 0 ? create(file, head, err) : mem_hold_backing(file, err);

    return rc < 0 ? rc : backing_store(file->backing, DIRECTION_WRITE, store, err);
}

static int begin_changing(struct mem_file *file, const struct head *head, bool flags,
                          struct store *store, struct weir_error *err)
{
    if (flags)
        backing_set_partial(file->path, backing_link(file->backing), true);
    return head_must_cut(head) ? store->ops->set_size(store, head->base_bytes, err) : 0;
}

/* Never shorter, since another program may have added to it. */
static int extend(const struct global_state *global, struct store *store, struct weir_error *err)
{
    const struct head *head = &global->head;
    const struct entry *last = NULL;
    int64_t size;
    int rc = 0;

    WEIR_EACH (entry, &global->entries)
        last = entry->dirty ? entry : last;
    if (last && !last->holding.sparse && last->holding.low < last->holding.high &&
        fragment_start(last->holding.index) + last->holding.high == head->size)
        return 0;
    bool may_grow = head_must_cut(head) || head->spilled || head->size > head->backing.size;

    if (may_grow && (rc = store->ops->get_size(store, &size, err)) == 0 && size < head->size)
        rc = store->ops->set_size(store, head->size, err);
    return rc < 0 || !may_grow ? rc : store->ops->sync(store, err);
}

/* A change within the same tick of the file system's clock must not leave the mark as it is. So
 * PATH gets a time that no write would give it: one between ticks, or else the second before. */
static int mark_anew(const char *link, struct backing_mark *mark, struct weir_error *err)
{
    int64_t now_ns = weir_clock_wall_ns() | 1;
    int rc = 0;

    for (int tries = 0; tries < 2 && rc == 0 && (tries == 0 || mark->modified_ns % SECOND_NS == 0);
         tries++) {
        utimensat(AT_FDCWD, link,
                  (struct timespec[]){ { .tv_nsec = UTIME_OMIT },
                                       weir_timespec(now_ns - tries * SECOND_NS) },
                  0);
        rc = backing_inspect(link, mark, NULL, err);
    }
    return rc;
}

/* Whether it is one small call, as the program's own write would have been. */
static bool is_one_call(const struct global_state *global)
{
    int64_t low = -1, high = -1;

    WEIR_EACH (entry, &global->entries) {
        int64_t start = fragment_start(entry->holding.index);

        if (!entry->dirty)
            continue;
        if (entry->holding.sparse || (low >= 0 && start + entry->holding.low != high))
            return false;
        low = low < 0 ? start + entry->holding.low : low;
        high = start + entry->holding.high;
    }
    return high - low <= FRAGMENT_BYTES && !head_must_cut(&global->head);
}

static int change_backing(struct mem_file *file, struct global_state *global, bool flags,
                          struct store *store, struct weir_error *err)
{
    int rc;

    if ((rc = begin_changing(file, &global->head, flags, store, err)) < 0 ||
        (rc = write_fragments(file, global, store, err)) < 0 ||
        (rc = extend(global, store, err)) < 0) {
        backing_set_partial(file->path, backing_link(file->backing), true);
        return rc;
    }
    if (flags)
        backing_set_partial(file->path, backing_link(file->backing), false);
    return 0;
}

/* 1 if PATH is not as the head says, so that clean fragments and their gaps may be out of date. */
static int has_changed(struct mem_file *file, const struct head *head, struct weir_error *err)
{
    struct backing_mark now;
    int rc = mem_hold_backing(file, err);

    if (rc < 0 || (rc = backing_inspect(backing_link(file->backing), &now, NULL, err)) < 0)
        return rc;
    return !backing_unchanged(&head->backing, &now);
}

/* PATH now has all that was written up to `round`. */
static int conclude(struct mem_file *file, struct head head, uint32_t round, bool changed,
                    struct weir_error *err)
{
    const char *link = backing_link(file->backing);
    int rc = head.started ? mark_anew(link, &head.backing, err)
                          : backing_inspect(link, &head.backing, NULL, err);

    if (rc < 0)
        return rc;
    unsigned flags = INVALIDATES | (head.backing.size < head.size ? CUTS : 0);

    head.size = head.base_bytes = min64(head.backing.size, MEM_LIMIT_BYTES);
    head.flushed_round = round;
    head.staging = head.staging_inode = 0;
    head.unflushed = head.cut = head.started = head.spilled = head.whole = false;
    /* Nodes outside this job must not take their fragments for this version's. */
    return changed ? seal(file, &head, &(extent_list){ 0 }, round, flags, err)
                   : commit(file, &head, 0, err);
}

static int write_round(struct mem_file *file, struct global_state *global, struct weir_error *err)
{
    struct head *head = &global->head;
    uint32_t round = head->round - 1;
    bool differs = global_state_differs_from_disk(global);
    int changed = 0, rc = differs ? global_state_check_whole(global, "write back", err) : 0;
    struct store *store = NULL;

    if (rc == 0 && differs)
        rc = open_backing(file, head, &store, err);
    if (rc == 0)
        rc = (int)min64(changed = has_changed(file, head, err), 0);
    /* Sealed also after a failure, so that another try can come from another job. */
    unsigned flags = rc == 0 && differs ? BUSY : 0;
    /* The flag costs two requests to a server, which would double the time of a small sync. */
    bool flags_path = head->started || head->unflushed || !is_one_call(global);
    int noted = 0;

    head->started |= flags == BUSY;
    if (global->touched)
        noted = seal_changes(file, global, round, flags, rc < 0 ? NULL : err);
    else if (flags && (noted = global_state_tidy(global, file->cluster, file->ticket, 0, err)) == 0)
        noted = commit(file, head, flags, err);
    if (rc < 0 || (rc = noted) < 0)
        return rc;
    if ((store && (rc = change_backing(file, global, flags_path, store, err)) < 0) ||
        (rc = conclude(file, *head, round, changed, err)) < 0)
        commit(file, head, 0, NULL);
    else
        staging_remove(file->path, head);
    return rc;
}

int writeback_run(struct mem_file *file, struct weir_error *err)
{
    struct global_state global;
    int rc = global_state_take(file->cluster, file->ticket,
                               NEW_ROUND | WITH_HOLDINGS | WITH_SUMS | WITH_CHECKS, &global, err);

    if (rc == 0)
        rc = write_round(file, &global, err);
    global_state_release(&global);
    return rc;
}

int writeback_allow_spills(struct mem_file *file, struct weir_error *err)
{
    struct store *store;
    /* A sealed fragment that is evicted would count as lost. */
    int rc = node_head(file->ref.node, file->ref.file).unflushed ? writeback_run(file, err) : 0;
    struct head head = node_head(file->ref.node, file->ref.file);

    if (rc < 0 || file->ref.session->session.may_spill ||
        (rc = open_backing(file, &head, &store, err)) < 0 ||
        (rc = begin_changing(file, &head, true, store, err)) < 0)
        return rc;
    head.base_bytes = MEM_LIMIT_BYTES;
    head.cut = false;
    head.started = head.spilled = true;
    return commit(file, &head, MAY_SPILL, err);
}

int writeback_refresh(struct mem_file *file, struct weir_error *err)
{
    struct head head = node_head(file->ref.node, file->ref.file);
    int rc = head.unflushed ? 0 : has_changed(file, &head, err);

    return rc <= 0 ? rc : conclude(file, head, head.flushed_round, true, err);
}
