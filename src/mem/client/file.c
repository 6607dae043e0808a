/* What a rank knows of an open file: where its fragments are, and its size.
 *
 * The metadata owner of the size hears only of writes that reach a further fragment. The last
 * fragment's owner knows the rest of the size, so small appends send it nothing.
 */
#include "mem/client/file.h"

#include <errno.h>
#include <inttypes.h>

#include "common/fail.h"
#include "common/scratch.h"
#include "mem/base/backing.h"
#include "mem/base/own_calls.h"
#include "mem/node/fragment.h"

int mem_hold_backing(struct mem_file *file, struct weir_error *err)
{
    struct node *node = file->ref.node;

    return file->backing
               ? 0
               : backing_hold(node, file->path, node_head(node, file->ref.file).backing.inode,
                              &file->backing, err);
}

struct store *mem_replaced_backing(struct mem_file *file)
{
    OWN_CALLS;
    struct backing_mark held, named;
    struct store *store = NULL;

    if (!mem_options_write(&file->options) && file->is_for_disk && file->backing &&
        backing_inspect(backing_link(file->backing), &held, NULL, NULL) == 0 &&
        backing_inspect(file->path, &named, NULL, NULL) == 0 && held.inode != named.inode)
        backing_store(file->backing, DIRECTION_READ, &store, NULL);
    return store;
}

int mem_join(struct cluster *cluster, struct mem_ticket ticket, const struct mem_options *options,
             struct mem_file **out, struct weir_error *err)
{
    OWN_CALLS;
    struct mem_file *file = calloc(1, sizeof(*file));
    struct manifest *manifest = NULL;
    struct node *node;
    int rc;

    *out = NULL;
    if (!file)
        return mem_no_memory(err);
    file->cluster = cluster;
    file->ticket = ticket;
    file->options = *options;
    file->cut_waits_in = -1;
    pthread_mutex_init(&file->mutex, NULL);
    if ((rc = cluster_node(cluster, &node, err)) == 0 &&
        (rc = session_ref_take(node, ticket.key, ticket.session, &file->ref, err)) == 0 &&
        (rc = node_manifest(node, file->ref.file, &manifest, err)) == 0 &&
        !(file->path = strdup(manifest_path(manifest))))
        rc = mem_no_memory(err);
    free(manifest);
    if (rc < 0) {
        mem_leave(file);
        return rc;
    }
    file->is_for_disk =
        !file->ref.file->file.head.unflushed || file->ref.file->file.head.writes_back;
    /* The file may yet be renamed. Whoever needs it tries again, and says why that fails. */
    if (file->ref.file->file.head.backing.size >= 0)
        mem_hold_backing(file, NULL);
    *out = file;
    return 0;
}

void mem_leave(struct mem_file *file)
{
    if (!file)
        return;
    backing_release(file->backing);
    weir_scratch_return(file->recovered, FRAGMENT_BYTES);
    free(file->path);
    free(file);
}

struct mem_ticket mem_ticket(const struct mem_file *file)
{
    return file->ticket;
}

void mem_set_share(struct mem_file *file, double share)
{
    file->share = share;
}

void mem_prepare_close(struct mem_file *file)
{
    if (mem_options_write(&file->options))
        fragment_sum_all(&file->ref, file->share);
}

int mem_file_lock(struct mem_file *file, struct weir_error *err)
{
    pthread_mutex_lock(&file->mutex);
    unsigned epoch = file->ref.session->session.epoch;

    if (epoch != file->epoch) {
        file->epoch = epoch;
        file->known_bytes = 0;
        file->exposures.number = file->recovered_number = 0;
        for (int i = 0; i < CACHED_BLOCKS; i++)
            file->blocks[i].number = 0;
    }
    return session_ref_check(&file->ref, err);
}

int mem_check_whole(const struct mem_file *file, int64_t size, struct weir_error *err)
{
    int64_t lost_from = file->ref.session->session.lost_from;

    if (size <= lost_from)
        return 0;
    return weir_fail(err, -ENODATA,
                     "%.160s: cannot change it while unflushed bytes are missing, from %" PRId64
                     " on: run on all its nodes, or drop them with 'weir mem rm'",
                     file->path, lost_from);
}

static uint16_t wish_for(const struct mem_file *file, uint32_t index,
                         const struct transfer *claimed)
{
    int64_t start = fragment_start(index);

    if (!claimed ||
        (claimed->direction == DIRECTION_READ && start >= file->ref.file->file.head.base_bytes) ||
        transfer_within(claimed, start, start + FRAGMENT_BYTES).file.size == 0)
        return 0;
    return 1 + (file->options.round_robin
                    ? cluster_metadata_owner(file->cluster, file->ticket.key + index)
                    : file->cluster->self);
}

int mem_locate(struct mem_file *file, uint32_t index, const struct transfer *claimed,
               struct place *place, struct weir_error *err)
{
    uint32_t number = index / BLOCK_FRAGMENTS;
    struct cached_block *block = &file->blocks[number % CACHED_BLOCKS];

    if (block->number != number + 1 || !block->places[index % BLOCK_FRAGMENTS].owner) {
        uint16_t wishes[BLOCK_FRAGMENTS];
        struct rpc rpc = { cluster_metadata_owner(file->cluster, file->ticket.key + number),
                           mem_request(file, OP_CLAIM), wishes, .body = block->places,
                           .room = sizeof(block->places) };

        for (uint32_t i = 0; i < BLOCK_FRAGMENTS; i++)
            wishes[i] = wish_for(file, number * BLOCK_FRAGMENTS + i, claimed);
        rpc.request.index = number;
        rpc.request.payload_bytes = sizeof(wishes);
        int rc = cluster_ask(file->cluster, &rpc, 1, err);

        block->number = rc < 0 ? 0 : number + 1;
        if (rc < 0)
            return rc;
    }
    *place = block->places[index % BLOCK_FRAGMENTS];
    return 0;
}

static int tell_size_owner(struct mem_file *file, int64_t size, struct weir_error *err)
{
    struct rpc rpc = { cluster_metadata_owner(file->cluster, file->ticket.key),
                       .request = mem_request(file, OP_GROW) };

    rpc.request.number = size;
    int rc = cluster_ask(file->cluster, &rpc, 1, err);

    if (rc == 0)
        file->known_bytes = max64(file->known_bytes, rpc.reply.number);
    return rc;
}

int mem_note_end(struct mem_file *file, int64_t high, struct weir_error *err)
{
    if (fragments_in(high) > fragments_in(file->known_bytes))
        return tell_size_owner(file, high, err);
    file->known_bytes = max64(file->known_bytes, high);
    return 0;
}

int mem_learn_size(struct mem_file *file, struct weir_error *err)
{
    struct rpc rpc = { .request = mem_request(file, OP_LENGTH) };
    struct place place;
    int rc = tell_size_owner(file, 0, err);

    if (rc < 0 || file->known_bytes % FRAGMENT_BYTES == 0)
        return rc;
    uint32_t last = rpc.request.index = fragment_at(file->known_bytes);

    if ((rc = mem_locate(file, last, NULL, &place, err)) < 0 || !place.owner ||
        place.owner == OWNER_LOST)
        return rc;
    rpc.node = place.owner - 1;
    if ((rc = cluster_ask(file->cluster, &rpc, 1, err)) == 0)
        file->known_bytes = max64(file->known_bytes, fragment_start(last) + rpc.reply.number);
    return rc;
}

int mem_get_size(struct mem_file *file, int64_t *size, struct weir_error *err)
{
    int rc = mem_file_lock(file, err);

    if (rc == 0)
        rc = mem_learn_size(file, err);
    *size = file->known_bytes;
    pthread_mutex_unlock(&file->mutex);
    struct store *replaced = rc == -ESTALE ? mem_replaced_backing(file) : NULL;

    return replaced ? replaced->ops->get_size(replaced, size, err) : rc;
}
