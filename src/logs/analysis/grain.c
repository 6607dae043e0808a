#include "logs/analysis/grain.h"

#include "common/memory.h"

enum {
    GATHERED = 4
};

const char *grain_sign(const struct file_group *g, int64_t many_calls)
{
    int64_t bytes = BOTH(g->bytes), posix_bytes = BOTH(g->posix_bytes);
    int64_t independent = BOTH(g->independent_calls);

    if (bytes == 0)
        return NULL;
    /* Only an MPI-IO that buffers, as weir run does, makes far fewer calls than it is given. */
    if (independent > BOTH(g->collective_calls) && BOTH(g->posix_calls) < independent / GATHERED)
        return NULL;
    if (grain_is_fine(bytes, independent + BOTH(g->collective_calls), many_calls))
        return "small calls";
    if (grain_is_fine(posix_bytes, BOTH(g->posix_calls), many_calls))
        return "calls split into small pieces";
    if (posix_bytes > bytes + bytes / 2)
        return "gaps read or rewritten";
    return g->views > 0 && g->seconds > 2 * g->posix_seconds ? GRAIN_EXCHANGE : NULL;
}

bool grain_is_unmerged(const struct file_group *g, int way)
{
    int64_t calls = g->collective_calls[way], beneath = g->posix_calls[way];

    return 2 * g->shared_files > g->files && calls > g->independent_calls[way] &&
           grain_is_fine(g->posix_bytes[way], beneath, GRAIN_MANY_CALLS) && 2 * beneath >= calls;
}

bool grain_is_network(const char *type)
{
    static const char *const types[] = { "lustre", "gpfs", "nfs", "nfs4", "beegfs",
                                         "panfs",  "ceph", "dvs", "pvfs2" };

    for (int i = 0; i < WEIR_COUNT_OF(types) && type; i++)
        if (strcmp(type, types[i]) == 0)
            return true;
    return false;
}
