#include "mem/client/global_state.h"

#include <errno.h>

#include "common/fail.h"
#include "mem/base/extents.h"
#include "mem/node/manifest.h"

typedef LIST(struct holding) holding_list;

static const struct manifest *manifest_of(const struct node_report *report)
{
    return (const struct manifest *)(report + 1);
}

static const struct node_report *newest(const struct rpc *replies, int count)
{
    const struct node_report *best = replies[0].body;

    for (int node = 1; node < count; node++) {
        const struct node_report *report = replies[node].body;

        if (report->head.version > best->head.version ||
            (report->head.version == best->head.version &&
             report->head.revision > best->head.revision))
            best = report;
    }
    return best;
}

static void take_head(struct global_state *global, const struct node_report *report)
{
    const struct manifest *manifest = manifest_of(report);
    uint32_t end = fragments_in(report->kept_bytes);

    global->head = report->head;
    if (report->head.version == 0)
        return;
    strcpy(global->path, manifest_path(manifest));
    for (uint32_t i = 0; i < manifest->extent_count && report->head.unflushed; i++) {
        struct extent extent = manifest->extents[i];

        if (extent.first < end)
            list_add(&global->sealed_dirty,
                     { extent.first, (uint32_t)min64(extent.count, end - extent.first) });
    }
}

static void take_report(struct global_state *global, const struct node_report *report, int node,
                        holding_list *holdings)
{
    struct holding *held = (struct holding *)((char *)(report + 1) + report->manifest_bytes);
    struct parity_holding *parities = (struct parity_holding *)(held + report->holding_count);

    global->written |= report->written;
    global->flushing |= report->flushing;
    if (report->head.version != global->head.version)
        return;
    global->touched |= report->touched;
    global->written_ns = max64(global->written_ns, report->written_ns);
    global->used_s = max64(global->used_s, report->used_s);
    global->head.size = max64(global->head.size, report->session_bytes);
    global->head.round = (uint32_t)max64(global->head.round, report->head.round);
    for (int64_t i = 0; i < report->holding_count; i++) {
        held[i].node = (uint16_t)node;
        if (held[i].length > 0)
            global->head.size =
                max64(global->head.size, fragment_start(held[i].index) + held[i].length);
    }
    for (int64_t i = 0; i < report->parity_count; i++)
        parities[i].node = (uint16_t)node;
    list_append(holdings, held, report->holding_count);
    list_append(&global->parities, parities, report->parity_count);
}

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;

    return a->holding.index != b->holding.index   ? weir_order(a->holding.index, b->holding.index)
           : a->holding.round != b->holding.round ? weir_order(b->holding.round, a->holding.round)
           : a->held != b->held                   ? b->held - a->held
                                                  : a->holding.damaged - b->holding.damaged;
}

/* A fragment that the manifest calls dirty starts as absent, which any dirty holding outranks. */
static void list_entries(struct global_state *global, const holding_list *holdings)
{
    uint32_t flushed = global->head.flushed_round;
    int64_t kept = 0;

    WEIR_EACH (holding, holdings)
        list_add(&global->entries, { *holding, true, holding->round > flushed, NULL });
    EXTENTS_EACH (index, &global->sealed_dirty)
        list_add(&global->entries, { { index, .round = flushed + 1 }, false, true, NULL });
    weir_sort(&global->entries, compare_entries);
    WEIR_EACH (entry, &global->entries) {
        if (kept == 0 || global->entries.at[kept - 1].holding.index != entry->holding.index)
            global->entries.at[kept++] = *entry;
        else if (entry->held)
            list_add(&global->duplicates, entry->holding);
    }
    global->entries.count = kept;
}

static int compare_index(const void *index, const void *entry)
{
    return weir_order(*(const uint32_t *)index, ((const struct entry *)entry)->holding.index);
}

static struct entry *find(const struct global_state *global, uint32_t index)
{
    return global->entries.count == 0 ? NULL
                                      : bsearch(&index, global->entries.at, global->entries.count,
                                                sizeof(struct entry), compare_index);
}

static int count_missing(const struct global_state *global, const struct parity_holding *parity)
{
    int count = 0;

    for (uint32_t i = 0; i < parity->group.count; i++) {
        const struct entry *member = find(global, parity->group.members[i].index);

        count += !member || entry_is_missing(member);
    }
    return count;
}

/* A node that missed a rebuild brings parities of its own back. */
static void match_parities(struct global_state *global)
{
    WEIR_EACH (parity, &global->parities)
        for (uint32_t i = 0; i < parity->group.count && !parity->damaged; i++) {
            struct entry *entry = find(global, parity->group.members[i].index);

            if (entry && (!entry->parity ||
                          count_missing(global, parity) < count_missing(global, entry->parity)))
                entry->parity = parity;
        }
}

int global_state_take(struct cluster *cluster, struct mem_ticket ticket, unsigned flags,
                      struct global_state *global, struct weir_error *err)
{
    struct request request = { OP_REPORT, flags, ticket.key, .session = ticket.session };
    holding_list holdings = { 0 };
    struct rpc *replies;
    int rc = cluster_ask_all(cluster, request, NULL, &replies, err);

    *global = (struct global_state){ 0 };
    if (rc == 0) {
        take_head(global, newest(replies, cluster->node_count));
        for (int node = 0; node < cluster->node_count; node++)
            take_report(global, replies[node].body, node, &holdings);
    }
    cluster_release(cluster, replies);
    if (flags & WITH_HOLDINGS)
        list_entries(global, &holdings);
    match_parities(global);
    free(holdings.at);
    return holdings.failed || global->sealed_dirty.failed || global->entries.failed ||
                   global->duplicates.failed || global->parities.failed
               ? mem_no_memory(err)
               : rc;
}

void global_state_release(struct global_state *global)
{
    free(global->sealed_dirty.at);
    free(global->entries.at);
    free(global->duplicates.at);
    free(global->parities.at);
}

bool global_state_can_recover(const struct global_state *global, const struct entry *entry)
{
    return entry_is_missing(entry) && entry->parity && count_missing(global, entry->parity) == 1;
}

bool global_state_is_protected(const struct global_state *global, const struct entry *entry)
{
    const struct parity_holding *parity = entry->parity;

    if (!entry->dirty)
        return true;
    if (!parity || count_missing(global, parity) > 0 || parity->node == entry->holding.node)
        return false;
    for (uint32_t i = 0; i < parity->group.count; i++) {
        const struct entry *member = find(global, parity->group.members[i].index);

        if (member && member != entry && member->holding.node == entry->holding.node)
            return false;
    }
    return true;
}

int global_state_check_whole(const struct global_state *global, const char *action,
                             struct weir_error *err)
{
    extent_list lost = { 0 };

    WEIR_EACH (entry, &global->entries)
        if (global_state_has_lost(global, entry))
            extents_add(&lost, entry->holding.index);
    int rc = lost.count > 0 || lost.failed
                 ? extents_fail_lost(&lost, global->head.size, global->path, action, err)
                 : 0;

    free(lost.at);
    return rc;
}

extent_list global_state_dirty(const struct global_state *global)
{
    extent_list dirty = { 0 };

    WEIR_EACH (entry, &global->entries)
        if (entry->dirty)
            extents_add(&dirty, entry->holding.index);
    return dirty;
}

bool global_state_differs_from_disk(const struct global_state *global)
{
    const struct head *head = &global->head;

    WEIR_EACH (entry, &global->entries)
        if (entry->dirty)
            return true;
    return head->unflushed || head->started || head->size != head->backing.size ||
           head_must_cut(head);
}

/* Whether PATH looks as a write-back would have left it, had that ended at any moment. */
static bool is_own_change(const struct global_state *global, const struct backing_mark *now)
{
    const struct head *head = &global->head;
    const struct backing_mark *before = &head->backing;

    return head->started && now->inode == before->inode &&
           now->size <= max64(head->size, before->size) &&
           (head->spilled || now->size >= min64(head->base_bytes, before->size)) &&
           now->modified_ns >= before->modified_ns - SECOND_NS &&
           now->modified_ns <= global->written_ns + SECOND_NS;
}

enum condition global_state_condition(const struct global_state *global,
                                      const struct backing_mark *backing)
{
    const struct head *head = &global->head;
    /* Format 1 may have died between its rename and telling the nodes. */
    bool flushed =
        !head->unflushed || (head->staging_inode && head->staging_inode == backing->inode);

    if (head->version == 0)
        return CONDITION_ABSENT;
    if (global->touched)
        return CONDITION_INCOMPLETE;
    if (!backing_outdates(backing, head) || is_own_change(global, backing))
        return CONDITION_SOUND;
    return flushed ? CONDITION_ABSENT : CONDITION_STALE;
}

int global_state_publish(const struct global_state *global, struct cluster *cluster,
                         struct mem_ticket ticket, struct weir_error *err)
{
    struct rpc_scatter scatter = rpc_scatter_begin(cluster);

    WEIR_EACH (entry, &global->entries) {
        uint32_t index = entry->holding.index;
        struct published published = {
            index, { .owner = entry->held ? entry->holding.node + 1 : OWNER_LOST }
        };

        if (entry->parity) {
            published.place.parity_node = entry->parity->node + 1;
            published.place.group = entry->parity->number;
        }
        rpc_scatter_add(&scatter,
                        cluster_metadata_owner(cluster, ticket.key + index / BLOCK_FRAGMENTS),
                        &published, sizeof(published));
    }
    return rpc_scatter_send(
        &scatter, (struct request){ OP_PUBLISH, .file = ticket.key, .session = ticket.session },
        global->entries.count > 0, err);
}

int global_state_tidy(const struct global_state *global, struct cluster *cluster,
                      struct mem_ticket ticket, unsigned flags, struct weir_error *err)
{
    struct rpc_scatter scatter = rpc_scatter_begin(cluster);

    WEIR_EACH (holding, &global->duplicates)
        rpc_scatter_add(&scatter, holding->node, holding, sizeof(*holding));
    return rpc_scatter_send(
        &scatter, (struct request){ OP_DROP, flags, ticket.key, .session = ticket.session },
        flags & DROPS_PARITY && global->parities.count > 0, err);
}

int global_state_announce(struct cluster *cluster, struct request request, const struct head *head,
                          const char *path, const extent_list *dirty, struct weir_error *err)
{
    struct manifest *manifest = dirty ? manifest_create(path, head->version, dirty) : NULL;
    byte_list payload = { 0 };

    list_append(&payload, head, sizeof(*head));
    if (manifest)
        list_append(&payload, manifest, manifest->bytes);
    request.payload_bytes = payload.count;
    int rc = payload.failed || (dirty && !manifest)
                 ? mem_no_memory(err)
                 : cluster_ask_all(cluster, request, payload.at, NULL, err);

    free(manifest);
    free(payload.at);
    return rc;
}
