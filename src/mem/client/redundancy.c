#include "mem/client/redundancy.h"

#include <errno.h>

#include "common/fail.h"
#include "common/scratch.h"
#include "mem/base/codec.h"
#include "mem/node/parity.h"

#define WORK_BYTES ((GROUP_MEMBERS + 1) * FRAGMENT_BYTES)

enum {
    ALIGNMENT = 64
};

static int compare_by_node(const void *first, const void *second)
{
    const struct holding *a = first, *b = second;

    return a->node != b->node ? weir_order(a->node, b->node) : weir_order(a->index, b->index);
}

static bool has_node(const struct group_plan *plan, int node)
{
    for (uint32_t i = 0; i < plan->count; i++)
        if (plan->members[i].node == node)
            return true;
    return false;
}

/* The fragments, sorted by node, are dealt out to the groups in turn. With at least as many groups
 * as any node has fragments, no group gets two from one node. */
int redundancy_protect(struct mem_file *file, const struct global_state *global,
                       enum redundancy kind, struct weir_error *err)
{
    int nodes = file->cluster->node_count;
    int64_t width = kind == REDUNDANCY_MIRROR ? 1 : min64(nodes - 1, GROUP_MEMBERS);
    LIST(struct holding) dirty = { 0 };

    WEIR_EACH (entry, &global->entries)
        if (entry->dirty && !entry_is_missing(entry))
            list_add(&dirty, entry->holding);
    if (dirty.failed) {
        free(dirty.at);
        return mem_no_memory(err);
    }
    weir_sort(&dirty, compare_by_node);
    int64_t groups = divide_up(dirty.count, width);

    for (int64_t i = 0, run = 0; i < dirty.count; i++) {
        run = i > 0 && dirty.at[i].node == dirty.at[i - 1].node ? run + 1 : 1;
        groups = max64(groups, run);
    }
    struct rpc_scatter scatter = rpc_scatter_begin(file->cluster);

    for (int64_t number = 0; number < groups; number++) {
        struct group_plan plan = { .number = (uint32_t)number };

        for (int64_t i = number; i < dirty.count; i += groups)
            plan.members[plan.count++] = dirty.at[i];
        int keeper = (int)((plan.members[0].node + 1 + number % (nodes - 1)) % nodes);

        while (has_node(&plan, keeper))
            keeper = (keeper + 1) % nodes;
        rpc_scatter_add(&scatter, keeper, &plan, sizeof(plan));
    }
    free(dirty.at);
    return rpc_scatter_send(&scatter, mem_request(file, OP_PROTECT), false, err);
}

/* Fetches whole fragments side by side into `work`, and notes their lengths. */
static int gather(struct mem_file *file, struct holding *members, uint32_t count, char *work,
                  struct weir_error *err)
{
    struct rpc rpcs[GROUP_MEMBERS];

    for (uint32_t i = 0; i < count; i++) {
        rpcs[i] = (struct rpc){ members[i].node, mem_request(file, OP_READ),
                                .body = work + fragment_start(i), .room = FRAGMENT_BYTES };
        rpcs[i].request.flags = PASSING | RECHECKED | TRIMMED;
        rpcs[i].request.index = members[i].index;
        rpcs[i].request.high = FRAGMENT_BYTES;
    }
    int rc = cluster_ask(file->cluster, rpcs, (int)count, err);

    for (uint32_t i = 0; i < count; i++)
        members[i].length = (uint32_t)rpcs[i].reply.body_bytes;
    return rc;
}

/* The XOR of the first `length` bytes of what lies in `work`; it goes after them. */
static char *combine(char *work, const struct holding *members, uint32_t count, int64_t length)
{
    char *buffers[GROUP_MEMBERS + 1];

    length = round_up(length, ALIGNMENT);
    for (uint32_t i = 0; i <= count; i++)
        buffers[i] = work + fragment_start(i);
    for (uint32_t i = 0; i < count; i++)
        memset(buffers[i] + members[i].length, 0, max64(length - members[i].length, 0));
    if (count == 1 || length == 0)
        return work;
    codec_xor(buffers, (int)count + 1, length);
    return buffers[count];
}

int redundancy_make_parity(struct mem_file *file, const struct group_plan *plan,
                           struct weir_error *err)
{
    char *work = weir_scratch_take(WORK_BYTES);
    struct group_plan own = *plan;
    struct group group = { .count = plan->count };
    uint32_t longest = 0;
    int rc = work ? gather(file, own.members, own.count, work, err) : mem_no_memory(err);

    for (uint32_t i = 0; i < own.count && rc == 0; i++) {
        const struct holding *member = &own.members[i];

        group.members[i] =
            (struct member){ member->index, member->length,
                             codec_sum(0, work + fragment_start(i), member->length) };
        longest = (uint32_t)max64(longest, member->length);
    }
    if (rc == 0)
        rc = parity_store(&file->ref, plan->number, &group,
                          combine(work, own.members, own.count, longest), longest, err);
    weir_scratch_return(work, WORK_BYTES);
    return rc;
}

static int recover_from(struct mem_file *file, uint32_t index, const struct rpc *parity, char *work,
                        char *bytes, uint32_t *length, struct weir_error *err)
{
    const struct group *group = parity->body;
    const struct member *wanted = NULL;
    struct holding others[GROUP_MEMBERS];
    uint32_t count = 0;
    struct place place;
    int rc;

    for (const struct member *each = group->members; each < group->members + group->count; each++) {
        if (each->index == index) {
            wanted = each;
            continue;
        }
        if ((rc = mem_locate(file, each->index, NULL, &place, err)) < 0)
            return rc;
        if (!place.owner || place.owner == OWNER_LOST)
            return -EBADMSG;
        others[count++] = (struct holding){ each->index, .node = place.owner - 1 };
    }
    if ((rc = wanted ? gather(file, others, count, work, err) : -EBADMSG) < 0)
        return rc;
    others[count].length = (uint32_t)(parity->reply.body_bytes - (int64_t)sizeof(*group));
    memcpy(work + fragment_start(count), group + 1, others[count].length);
    *length = wanted->length;
    memcpy(bytes, combine(work, others, count + 1, *length), *length);
    memset(bytes + *length, 0, FRAGMENT_BYTES - *length);
    return codec_sum(0, bytes, *length) == wanted->sum ? 0 : -EBADMSG;
}

int redundancy_recover(struct mem_file *file, uint32_t index, char *bytes, uint32_t *length,
                       struct weir_error *err)
{
    struct rpc parity = { .request = mem_request(file, OP_READ_PARITY) };
    struct place place;
    int rc = mem_locate(file, index, NULL, &place, err);

    if (rc < 0 || !place.parity_node)
        return rc < 0 ? rc : -EBADMSG;
    char *work = weir_scratch_take(WORK_BYTES);

    parity.node = place.parity_node - 1;
    parity.request.index = place.group;
    if ((rc = work ? cluster_ask(file->cluster, &parity, 1, err) : mem_no_memory(err)) == 0)
        rc = recover_from(file, index, &parity, work, bytes, length, err);
    free(parity.body);
    weir_scratch_return(work, WORK_BYTES);
    return rc;
}

static int emptiest(const int64_t *loads, int count)
{
    int best = 0;

    for (int node = 1; node < count; node++)
        best = loads[node] < loads[best] ? node : best;
    return best;
}

static int restore(struct mem_file *file, struct global_state *global, int64_t *loads,
                   struct weir_error *err)
{
    struct rpc_scatter scatter = rpc_scatter_begin(file->cluster);
    bool any = false;

    WEIR_EACH (entry, &global->entries)
        loads[entry->holding.node] += entry->held;
    WEIR_EACH (entry, &global->entries) {
        if (!global_state_can_recover(global, entry))
            continue;
        if (!entry->held)
            loads[entry->holding.node = emptiest(loads, file->cluster->node_count)]++;
        entry->held = any = true;
        rpc_scatter_add(&scatter, entry->holding.node, &entry->holding.index, sizeof(uint32_t));
    }
    int rc = rpc_scatter_send(&scatter, mem_request(file, OP_RESTORE), false, err);

    return rc < 0 || !any ? rc : global_state_publish(global, file->cluster, file->ticket, err);
}

int redundancy_heal(struct mem_file *file, struct weir_error *err)
{
    int64_t *loads = calloc(file->cluster->node_count, sizeof(*loads));
    struct global_state global;
    int rc =
        global_state_take(file->cluster, file->ticket, WITH_HOLDINGS | WITH_CHECKS, &global, err);

    if (rc == 0)
        rc = loads ? restore(file, &global, loads, err) : mem_no_memory(err);
    global_state_release(&global);
    free(loads);
    return rc;
}
