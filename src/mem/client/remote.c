#include "mem/client/remote.h"

#include <errno.h>

#include "access/layout/packed_extents.h"
#include "common/fail.h"
#include "common/scratch.h"
#include "mem/base/codec.h"

#define PACKED_BYTES (2 * FRAGMENT_BYTES)

static struct rpc rpc_for(const struct mem_file *file, int node, uint32_t index,
                          const struct transfer *part, unsigned flags)
{
    struct pattern pattern = selection_pattern(&part->file);
    struct rpc rpc = { node, .request = mem_request(
                                 file, part->direction == DIRECTION_READ ? OP_READ : OP_WRITE) };

    rpc.request.flags = flags;
    rpc.request.index = index;
    rpc.request.low = (uint32_t)(pattern.low - fragment_start(index));
    rpc.request.high = (uint32_t)(pattern.high - fragment_start(index));
    return rpc;
}

static const struct exposure *exposure_of(struct mem_file *file, int node, uint32_t index)
{
    struct exposures *known = &file->exposures;
    uint32_t number = index / BLOCK_FRAGMENTS, own = index % BLOCK_FRAGMENTS;
    const struct cached_block *block = &file->blocks[number % CACHED_BLOCKS];

    if (known->number != number + 1)
        *known = (struct exposures){ .number = number + 1 };
    if (!(known->asked & 1U << own)) {
        struct exposure seen[BLOCK_FRAGMENTS] = { 0 };
        struct rpc rpc = { node, mem_request(file, OP_EXPOSE), .body = seen, .room = sizeof(seen) };

        rpc.request.index = number;
        cluster_ask(file->cluster, &rpc, 1, NULL);
        for (int i = 0; i < BLOCK_FRAGMENTS; i++)
            if (block->places[i].owner == node + 1) {
                known->asked |= 1U << i;
                known->at[i] = seen[i];
            }
    }
    return &known->at[own];
}

/* The owner takes no part. While nobody writes, bytes that fit the checksum are the fragment's,
 * even if its slot has been given away since. */
static bool fetch_one_sided(struct mem_file *file, const struct rpc *read)
{
    struct fabric *fabric = file->cluster->fabric;

    if (!fabric->fetch || file->ref.session->session.role == ROLE_WRITING ||
        read->room != FRAGMENT_BYTES)
        return false;
    const struct exposure *seen = exposure_of(file, read->node, read->request.index);

    return seen->address && seen->length == FRAGMENT_BYTES &&
           fabric->fetch(fabric, read->node, seen->address, read->body, FRAGMENT_BYTES) &&
           codec_sum(0, read->body, FRAGMENT_BYTES) == seen->sum;
}

/* A checksum costs least where the bytes have just arrived, and are in the cache. */
static int read_block(struct mem_file *file, struct rpc *rpc, struct weir_error *err)
{
    const struct reply *reply = &rpc->reply;

    if (fetch_one_sided(file, rpc))
        return 0;
    rpc->request.flags |= UNCHECKED;
    int rc = cluster_ask(file->cluster, rpc, 1, err);

    if (rc < 0 || reply->number < 0 || codec_sum(0, rpc->body, reply->number) == reply->sum)
        return rc;
    rpc->request.flags &= ~UNCHECKED;
    return cluster_ask(file->cluster, rpc, 1, err);
}

static int move_block(struct mem_file *file, struct rpc rpc, const struct transfer *part,
                      char *bytes, struct weir_error *err)
{
    if (part->direction == DIRECTION_READ) {
        rpc.body = bytes;
        rpc.room = part->file.size;
        return read_block(file, &rpc, err);
    }
    rpc.payload = bytes;
    rpc.request.payload_bytes = part->file.size;
    return cluster_ask(file->cluster, &rpc, 1, err);
}

static int move_packed(struct mem_file *file, struct rpc rpc, const struct transfer *part,
                       char *buffer, struct weir_error *err)
{
    struct packed_extents *packed = (struct packed_extents *)buffer;
    bool strided = !selection_is_block(&part->file), writes = part->direction == DIRECTION_WRITE;
    int rc;

    if (strided) {
        buffer = packed_extents_data(packed);
    }
    if (writes)
        selection_pack(&part->memory, buffer, PACK);
    if (strided) {
        rpc.request.flags |= STRIDED;
        rpc.request.payload_bytes =
            writes ? packed_extents_bytes(packed) : packed_extents_head_bytes(packed);
        rpc.payload = packed;
        rpc.body = buffer;
        rpc.room = part->file.size;
        rc = cluster_ask(file->cluster, &rpc, 1, err);
    } else {
        rc = move_block(file, rpc, part, buffer, err);
    }
    if (rc == 0 && !writes)
        selection_pack(&part->memory, buffer, UNPACK);
    return rc;
}

int remote_transfer(struct mem_file *file, int node, uint32_t index, const struct transfer *part,
                    unsigned flags, struct weir_error *err)
{
    if (selection_is_block(&part->file) && selection_is_block(&part->memory))
        return move_block(file, rpc_for(file, node, index, part, flags), part,
                          (char *)selection_block_offset(&part->memory), err);
    char *buffer = weir_scratch_take(PACKED_BYTES);
    int rc = buffer ? 0 : mem_no_memory(err);

    for (int64_t done = 0, size; done < part->file.size && rc == 0; done += size) {
        struct selection rest = selection_slice(&part->file, done, part->file.size - done);

        size = packed_extents_describe((struct packed_extents *)buffer, &rest,
                                       fragment_start(index), PACKED_BYTES);
        struct transfer slice = transfer_slice(part, done, size);

        rc = move_packed(file, rpc_for(file, node, index, &slice, flags), &slice, buffer, err);
    }
    weir_scratch_return(buffer, PACKED_BYTES);
    return rc;
}
