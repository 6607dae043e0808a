#include "mem/server/server.h"

#include <errno.h>

#include "access/layout/packed_extents.h"
#include "common/fail.h"
#include "mem/client/tasks.h"
#include "mem/node/directory.h"
#include "mem/node/parity.h"
#include "mem/node/report.h"
#include "mem/node/session.h"

static int serve_read(struct session_ref *ref, const struct request *request, const void *payload,
                      struct answer *answer)
{
    struct image *image = &answer->image;
    int rc = fragment_open(ref, request->index, request->low, request->high, request->flags, image,
                           &answer->reply.err);

    if (rc < 0)
        return rc;
    answer->reply.number = image->unchecked ? (int64_t)image->length : -1;
    answer->reply.sum = image->sum;
    if (!(request->flags & STRIDED)) {
        answer->body = image->bytes + request->low;
        answer->reply.body_bytes =
            request->flags & TRIMMED ? image->length : request->high - request->low;
        return 0;
    }
    const struct packed_extents *packed = payload;

    if (!(answer->list.at = malloc(packed->data_bytes)))
        return mem_no_memory(&answer->reply.err);
    answer->list.count = packed->data_bytes;
    packed_extents_pack(packed, image->bytes, answer->list.at, PACK);
    fragment_close(image);
    return 0;
}

static int serve_write(struct session_ref *ref, const struct request *request, const void *payload,
                       struct weir_error *err)
{
    int64_t size = request->high - request->low;
    struct transfer whole = {
        DIRECTION_WRITE, selection_contiguous(fragment_start(request->index) + request->low, size),
        selection_contiguous((intptr_t)payload, size)
    };
    struct image image;

    if (!(request->flags & STRIDED))
        return fragment_transfer(ref, request->index, &whole, request->flags, err);
    int rc = fragment_open_to_write(ref, request->index, request->low, request->high, false, &image,
                                    err);

    if (rc == 0)
        packed_extents_pack(payload, image.bytes, packed_extents_data(payload), UNPACK);
    fragment_close(&image);
    return rc;
}

/* With the slots around it that have their pages, since an MPI takes only so many regions. */
static struct exposure exposure_of(struct cluster *cluster, struct session_ref *ref, uint32_t index)
{
    const struct table *table = &ref->node->table;
    struct exposure exposure = { 0 };
    struct record *record;

    session_ref_lock(ref, RECORD_FRAGMENT, index, false, &record, NULL);
    if (!record)
        return exposure;
    char *bytes = record->slot ? arena_bytes(ref->node->arena, record->slot) : NULL;
    int64_t below = 0, above = 1;

    if (bytes && record->fragment.summed == record->fragment.length) {
        while ((record->slot - below - 1) % SLAB_SLOTS &&
               table_slot(table, record->slot - below - 1)->backed)
            below++;
        while ((record->slot + above - 1) % SLAB_SLOTS &&
               record->slot + above <= table->header->slot_count &&
               table_slot(table, record->slot + above)->backed)
            above++;
        if (cluster->fabric->expose(cluster->fabric, bytes, bytes - below * FRAGMENT_BYTES,
                                    bytes + above * FRAGMENT_BYTES))
            exposure = (struct exposure){ (uintptr_t)bytes, record->fragment.length,
                                          record->fragment.sum };
    }
    record_unlock(record);
    return exposure;
}

static int serve_in_session(struct cluster *cluster, struct session_ref *ref,
                            const struct request *request, const void *payload,
                            struct answer *answer)
{
    struct weir_error *err = &answer->reply.err;
    struct place places[BLOCK_FRAGMENTS];
    const struct head *head = payload;
    int rc;

    switch (request->opcode) {
    case OP_COMMIT:
        return session_commit(ref, head, request->flags & SEALS ? (const void *)(head + 1) : NULL,
                              err);
    case OP_PUBLISH:
        return directory_publish(ref, payload,
                                 request->payload_bytes / (int64_t)sizeof(struct published), err);
    case OP_DROP:
        return session_drop(ref, request, payload, err);
    case OP_CLAIM:
        rc = directory_claim(ref, request->index, payload, places, err);
        list_append(&answer->list, places, sizeof(places));
        return rc;
    case OP_GROW:
        answer->reply.number = directory_grow(ref, request->number);
        return 0;
    case OP_LENGTH:
        return fragment_length(ref, request->index, &answer->reply.number, err);
    case OP_RESIZE:
        return session_resize(ref, request, err);
    case OP_READ:
        return serve_read(ref, request, payload, answer);
    case OP_WRITE:
        return serve_write(ref, request, payload, err);
    case OP_EXPOSE:
        for (uint32_t i = 0; i < BLOCK_FRAGMENTS; i++) {
            struct exposure seen = exposure_of(cluster, ref, request->index * BLOCK_FRAGMENTS + i);

            list_append(&answer->list, &seen, sizeof(seen));
        }
        return 0;
    case OP_READ_PARITY:
        return parity_read(ref, request->index, &answer->list, err);
    default:
        return tasks_run(cluster, request, payload, err);
    }
}

static int dispatch(struct cluster *cluster, struct node *node, const struct request *request,
                    const void *payload, struct answer *answer)
{
    struct weir_error *err = &answer->reply.err;
    struct latch_value value = { 0 };
    const struct head *head = payload;
    struct session_ref ref;
    int rc;

    switch (request->opcode) {
    case OP_TAKE_LATCH:
        rc = directory_take_latch(node, request->file, &value, err);
        list_append(&answer->list, &value, sizeof(value));
        return rc;
    case OP_GIVE_LATCH:
        directory_give_latch(node, request->file, payload);
        return 0;
    case OP_LIST:
        report_paths(node, &answer->list);
        return 0;
    case OP_REPORT:
        return report_file(node, request, &answer->list, err);
    case OP_ENTER:
        return session_enter(node, request, head, (const void *)(head + 1), err);
    case OP_LEAVE:
        session_leave(node, request);
        return 0;
    case OP_REMOVE:
        return session_remove_file(node, request->file, err);
    default:
        rc = session_ref_take(node, request->file, request->session, &ref, err);
        return rc < 0 ? rc : serve_in_session(cluster, &ref, request, payload, answer);
    }
}

void serve(struct cluster *cluster, const struct request *request, const void *payload,
           struct answer *answer)
{
    struct reply *reply = &answer->reply;
    struct node *node;

    *answer = (struct answer){ 0 };
    if ((reply->status = cluster_node(cluster, &node, &reply->err)) == 0)
        reply->status = dispatch(cluster, node, request, payload, answer);
    if (answer->list.failed)
        reply->status = mem_no_memory(&reply->err);
    if (answer->list.at) {
        answer->body = answer->list.at;
        reply->body_bytes = answer->list.count;
    }
    if (reply->status < 0)
        reply->body_bytes = 0;
}

void answer_release(struct answer *answer)
{
    fragment_close(&answer->image);
    free(answer->list.at);
}

void serve_rpc(struct cluster *cluster, struct rpc *rpc)
{
    struct answer answer;

    serve(cluster, &rpc->request, rpc->payload, &answer);
    rpc->reply = answer.reply;
    int64_t size = answer.reply.body_bytes;

    if (size > 0 && !rpc->body && !(rpc->body = malloc(size)))
        rpc->reply.status = mem_no_memory(&rpc->reply.err);
    else if (size > 0)
        memcpy(rpc->body, answer.body, size);
    answer_release(&answer);
}
