#include "mem/admin/status.h"

#include <errno.h>

#include "common/fail.h"

const char *const state_names[] = { "clean",    "dirty", "flushing",   "writing",
                                    "degraded", "lost",  "incomplete", "stale" };

static enum state state_of(const struct global_state *global, const struct backing_mark *backing)
{
    enum condition condition = global_state_condition(global, backing);
    enum state state = global->head.unflushed ? STATE_DIRTY : STATE_CLEAN;

    if (global->written || global->flushing)
        return global->written ? STATE_WRITING : STATE_FLUSHING;
    if (condition != CONDITION_SOUND)
        return condition == CONDITION_INCOMPLETE ? STATE_INCOMPLETE : STATE_STALE;
    WEIR_EACH (entry, &global->entries) {
        if (global_state_has_lost(global, entry))
            return STATE_LOST;
        if (entry_is_missing(entry))
            state = STATE_DEGRADED;
    }
    return state;
}

static void add_up(struct status *status)
{
    const struct global_state *global = &status->global;

    status->is_protected = status->state <= STATE_FLUSHING;
    WEIR_EACH (entry, &global->entries) {
        int64_t bytes = fragment_bytes_below(entry->holding.index, global->head.size);

        status->held_bytes += entry->held && !entry->holding.staged ? bytes : 0;
        status->dirty_bytes += entry->dirty ? bytes : 0;
        status->is_protected &= global_state_is_protected(global, entry);
    }
    WEIR_EACH (parity, &global->parities) {
        int64_t longest = 0;

        for (uint32_t i = 0; i < parity->group.count; i++)
            longest = max64(longest, parity->group.members[i].length);
        status->parity_bytes += longest;
    }
}

int status_take(struct cluster *cluster, const char *name, bool checks, struct status *status,
                struct weir_error *err)
{
    struct backing_mark backing;
    char path[PATH_MAX];
    int rc = backing_resolve(name, path, err);

    *status = (struct status){ 0 };
    if (rc < 0 || (rc = global_state_take(cluster, (struct mem_ticket){ backing_key(path), 0 },
                                          WITH_HOLDINGS | (checks ? WITH_CHECKS : 0),
                                          &status->global, err)) < 0)
        return rc;
    if (status->global.head.version == 0)
        return weir_fail(err, -ENOENT, "%.240s: no such memory file on %d node%s", path,
                         cluster->node_count, cluster->node_count == 1 ? "" : "s");
    backing_inspect(path, &backing, NULL, NULL);
    status->state = state_of(&status->global, &backing);
    status->is_only_copy = status->global.head.unflushed &&
                           global_state_condition(&status->global, &backing) != CONDITION_ABSENT;
    status->is_partial = backing_is_partial(path);
    add_up(status);
    return 0;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

int status_list(struct cluster *cluster, path_list *paths, struct weir_error *err)
{
    WEIR_ARRAY(const char *) all = { 0 };
    struct rpc *replies;
    int rc = cluster_ask_all(cluster, (struct request){ .opcode = OP_LIST }, NULL, &replies, err);

    *paths = (path_list){ 0 };
    for (int node = 0; rc == 0 && node < cluster->node_count; node++)
        for (int64_t at = 0; at < replies[node].reply.body_bytes;) {
            const char *path = *weir_push(&all) = (const char *)replies[node].body + at;

            at += (int64_t)strlen(path) + 1;
        }
    weir_sort(&all, compare_paths);
    WEIR_EACH (path, &all)
        if (path == all.at || strcmp(path[-1], *path) != 0)
            *weir_push(paths) = weir_copy(*path);
    free(all.at);
    cluster_release(cluster, replies);
    return rc;
}

void status_release_list(path_list *paths)
{
    WEIR_EACH (path, paths)
        free(*path);
    free(paths->at);
}
