#include "mem/server/server.h"

#include <errno.h>

#include "access/layout/packed_extents.h"
#include "common/fail.h"
#include "mem/base/backing.h"
#include "mem/node/directory.h"
#include "mem/node/dirty.h"
#include "mem/node/parity.h"
#include "mem/node/report.h"
#include "mem/node/session.h"

struct call {
    struct node *node;
    struct session_ref ref; /* if its row asks for one */
    struct exposer *exposer;
    const struct request *request;
    const void *payload;
    struct answer *answer;
    struct weir_error *err;
};

static int on_take_latch(struct call *c)
{
    struct latch_value value = { 0 };
    int rc = directory_take_latch(c->node, c->request->file, &value, c->err);

    list_append(&c->answer->list, &value, sizeof(value));
    return rc;
}

static int on_give_latch(struct call *c)
{
    directory_give_latch(c->node, c->request->file, c->payload);
    return 0;
}

static int on_list(struct call *c)
{
    report_paths(c->node, &c->answer->list);
    return 0;
}

static int on_report(struct call *c)
{
    return report_file(c->node, c->request, &c->answer->list, c->err);
}

static int on_find_holder(struct call *c)
{
    c->answer->reply.number = node_has_forked_child(c->node) || backing_is_held(c->payload);
    return 0;
}

static const struct manifest *manifest_in(const struct call *c)
{
    return (const void *)((const struct head *)c->payload + 1);
}

static int on_enter(struct call *c)
{
    return session_enter(c->node, c->request, c->payload, manifest_in(c), c->err);
}

static int on_leave(struct call *c)
{
    session_leave(c->node, c->request);
    return 0;
}

static int on_commit(struct call *c)
{
    return session_commit(&c->ref, c->request, c->payload,
                          c->request->flags & SEALS ? manifest_in(c) : NULL, c->err);
}

static int on_publish(struct call *c)
{
    return directory_publish(&c->ref, c->payload,
                             c->request->payload_bytes / (int64_t)sizeof(struct published), c->err);
}

static int on_drop(struct call *c)
{
    return session_drop(&c->ref, c->request, c->payload, c->err);
}

static int on_remove(struct call *c)
{
    return session_remove_file(c->node, c->request->file, c->err);
}

static int on_sweep(struct call *c)
{
    session_sweep(c->node, SWEEP_ALL);
    return 0;
}

static int on_claim(struct call *c)
{
    struct place places[BLOCK_FRAGMENTS];
    int rc = directory_claim(&c->ref, c->request->index, c->payload, places, c->err);

    list_append(&c->answer->list, places, sizeof(places));
    return rc;
}

static int on_grow(struct call *c)
{
    c->answer->reply.number = directory_grow(&c->ref, c->request->number);
    return 0;
}

static int on_length(struct call *c)
{
    return fragment_length(&c->ref, c->request->index, &c->answer->reply.number, c->err);
}

static int on_resize(struct call *c)
{
    return session_resize(&c->ref, c->request, c->err);
}

static int make_body(struct call *c, int64_t bytes)
{
    if (!(c->answer->list.at = malloc(bytes)))
        return weir_fail(c->err, -ENOMEM, "out of memory");
    c->answer->list.count = bytes;
    return 0;
}

static int on_read(struct call *c)
{
    const struct request *request = c->request;
    const struct packed_extents *packed = c->payload;
    struct answer *answer = c->answer;
    struct image *image = &answer->image;
    int rc = fragment_open(&c->ref, request->index, request->low, request->high, request->flags,
                           image, c->err);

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
    if ((rc = make_body(c, packed->data_bytes)) == 0)
        packed_extents_pack(packed, image->bytes, answer->list.at, PACK);
    fragment_close(image);
    return rc;
}

static int on_write(struct call *c)
{
    const struct request *request = c->request;
    int64_t size = request->high - request->low;
    struct transfer whole = {
        DIRECTION_WRITE, selection_contiguous(fragment_start(request->index) + request->low, size),
        selection_contiguous((intptr_t)c->payload, size)
    };
    struct image image;

    if (!(request->flags & STRIDED))
        return fragment_transfer(&c->ref, request->index, &whole, request->flags, c->err);
    int rc = fragment_open_to_write(&c->ref, request->index, request->low, request->high, false,
                                    &image, c->err);

    if (rc == 0)
        packed_extents_pack(c->payload, image.bytes, packed_extents_data(c->payload), UNPACK);
    if (rc == 0 && image.written.words)
        coverage_mark_packed(&image.written, c->payload);
    fragment_close(&image);
    return rc;
}

static bool is_whole(const struct table *table, int64_t slot)
{
    return slot <= table->header->slot_count &&
           table_slot(table, (uint32_t)slot)->backed_bytes == FRAGMENT_BYTES;
}

/* With the slots around it that have their pages, since an MPI takes only so many regions. */
static struct exposure expose(struct call *c, struct record *record)
{
    const struct table *table = &c->node->table;
    const struct fragment_record *fragment = &record->fragment;
    int64_t below = 0, above = 1;
    char *bytes;

    if (!record->slot || fragment->summed != FRAGMENT_BYTES ||
        node_slot_bytes(c->node, record, &bytes, NULL) < 0)
        return (struct exposure){ 0 };
    while ((record->slot - below - 1) % SLAB_SLOTS && is_whole(table, record->slot - below - 1))
        below++;
    while ((record->slot + above - 1) % SLAB_SLOTS && is_whole(table, record->slot + above))
        above++;
    if (!c->exposer->expose(c->exposer, bytes, bytes - below * FRAGMENT_BYTES,
                            bytes + above * FRAGMENT_BYTES))
        return (struct exposure){ 0 };
    return (struct exposure){ (uintptr_t)bytes, fragment->length, fragment->sum };
}

static int on_expose(struct call *c)
{
    for (uint32_t i = 0; i < BLOCK_FRAGMENTS; i++) {
        struct exposure exposure = { 0 };
        struct record *record;

        session_ref_lock(&c->ref, RECORD_FRAGMENT, c->request->index * BLOCK_FRAGMENTS + i, false,
                         &record, NULL);
        if (record) {
            exposure = expose(c, record);
            record_unlock(record);
        }
        list_append(&c->answer->list, &exposure, sizeof(exposure));
    }
    return 0;
}

static int on_read_dirty(struct call *c)
{
    struct record *record;
    int rc = session_ref_lock(&c->ref, RECORD_FRAGMENT, c->request->index, false, &record, c->err);

    if (!record)
        return rc < 0 ? rc : node_fail_manifest(c->node, -ENOENT, c->err);
    if ((rc = make_body(c, BITMAP_BYTES)) == 0)
        rc = dirty_read(c->node, record, (uint64_t *)c->answer->list.at, c->err);
    record_unlock(record);
    return rc;
}

static int on_read_parity(struct call *c)
{
    return parity_read(&c->ref, c->request->index, &c->answer->list, c->err);
}

static const struct row {
    int (*handle)(struct call *call);
    bool in_session;
    enum pace pace;
    unsigned slow_flags; /* with any of which it is slow */
} ROWS[OPCODES] = {
    [OP_TAKE_LATCH] = { .handle = on_take_latch },
    [OP_GIVE_LATCH] = { .handle = on_give_latch },
    [OP_LIST] = { .handle = on_list },
    [OP_REPORT] = { on_report, .slow_flags = WITH_SUMS | WITH_CHECKS },
    [OP_FIND_HOLDER] = { on_find_holder, .pace = PACE_SLOW },
    [OP_ENTER] = { .handle = on_enter },
    [OP_LEAVE] = { .handle = on_leave },
    [OP_REMOVE] = { .handle = on_remove },
    [OP_SWEEP] = { .handle = on_sweep },
    [OP_COMMIT] = { on_commit, .in_session = true },
    [OP_PUBLISH] = { on_publish, .in_session = true },
    [OP_DROP] = { on_drop, .in_session = true },
    [OP_CLAIM] = { on_claim, .in_session = true },
    [OP_GROW] = { on_grow, .in_session = true },
    [OP_LENGTH] = { on_length, .in_session = true },
    [OP_RESIZE] = { on_resize, .in_session = true },
    [OP_READ] = { on_read, .in_session = true },
    [OP_WRITE] = { on_write, .in_session = true },
    [OP_EXPOSE] = { on_expose, .in_session = true },
    [OP_READ_DIRTY] = { on_read_dirty, .in_session = true },
    [OP_READ_PARITY] = { on_read_parity, .in_session = true },
    [OP_PROTECT] = { .pace = PACE_TASK },
    [OP_RESTORE] = { .pace = PACE_TASK },
    [OP_LOAD] = { .pace = PACE_TASK },
    [OP_WRITE_BACK] = { .pace = PACE_TASK },
};

enum pace server_pace(const struct request *request)
{
    const struct row *row = &ROWS[request->opcode];

    return request->flags & row->slow_flags ? PACE_SLOW : row->pace;
}

void server_handle(struct node *node, struct exposer *exposer, const struct request *request,
                   const void *payload, struct answer *answer)
{
    const struct row *row = &ROWS[request->opcode];
    struct reply *reply = &answer->reply;
    struct call call = { node, { 0 }, exposer, request, payload, answer, &reply->err };

    if (!row->in_session || (reply->status = session_ref_take(node, request->file, request->session,
                                                              &call.ref, call.err)) == 0)
        reply->status = row->handle(&call);
    if (answer->list.failed)
        reply->status = weir_fail(call.err, -ENOMEM, "out of memory");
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
