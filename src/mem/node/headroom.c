#include "mem/node/headroom.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/units.h"

static const struct hierarchy {
    const char *controllers, *mount, *limit, *usage, *cache[2];
} HIERARCHIES[] = {
    { "::", "", "memory.max", "memory.current", { "inactive_file ", "active_file " } },
    { ":memory:",
      "/memory",
      "memory.limit_in_bytes",
      "memory.usage_in_bytes",
      { "total_inactive_file ", "total_active_file " } },
};

static FILE *open_in(const char *folder, const char *name)
{
    char path[2 * PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", folder, name);
    return fopen(path, "re");
}

/* The number after `label` at the start of a line; `fallback` for "max" too. */
static int64_t number_in(const char *folder, const char *name, const char *label, int64_t fallback)
{
    FILE *stream = open_in(folder, name);
    char line[256], *end;

    while (stream && fgets(line, sizeof(line), stream))
        if (strncmp(line, label, strlen(label)) == 0) {
            int64_t value = strtoll(line + strlen(label), &end, 10);

            fallback = end == line + strlen(label) ? fallback : value;
            break;
        }
    if (stream)
        fclose(stream);
    return fallback;
}

/* A job's limit is often on a group above that of its task, and its other tasks use it too. */
static void narrow(struct headroom *room, int64_t machine_bytes, const char *root,
                   const struct hierarchy *hierarchy, char *group)
{
    for (char *cut = strchr(group, '\0'); cut; cut = strrchr(group, '/')) {
        char folder[PATH_MAX + NAME_MAX];

        *cut = '\0';
        snprintf(folder, sizeof(folder), "%s/sys/fs/cgroup%s%s", root, hierarchy->mount, group);
        int64_t limit = number_in(folder, hierarchy->limit, "", INT64_MAX);

        if (limit >= machine_bytes)
            continue;
        int64_t used = number_in(folder, hierarchy->usage, "", 0) -
                       number_in(folder, "memory.stat", hierarchy->cache[0], 0) -
                       number_in(folder, "memory.stat", hierarchy->cache[1], 0);

        room->limit_bytes = min64(room->limit_bytes, limit);
        room->free_bytes = min64(room->free_bytes, limit - used);
    }
}

struct headroom headroom_measure(const char *root)
{
    struct headroom room = {
        number_in(root, "proc/meminfo", "MemTotal:", INT64_MAX / KIB) * KIB,
        number_in(root, "proc/meminfo", "MemAvailable:", INT64_MAX / KIB) * KIB,
    };
    int64_t machine_bytes = room.limit_bytes;
    FILE *groups = open_in(root, "proc/self/cgroup");
    char line[PATH_MAX];

    while (groups && fgets(line, sizeof(line), groups))
        for (size_t i = 0; i < sizeof(HIERARCHIES) / sizeof(HIERARCHIES[0]); i++) {
            char *found = strstr(line, HIERARCHIES[i].controllers);

            line[strcspn(line, "\n")] = '\0';
            if (found)
                narrow(&room, machine_bytes, root, &HIERARCHIES[i],
                       found + strlen(HIERARCHIES[i].controllers));
        }
    if (groups)
        fclose(groups);
    return room;
}
