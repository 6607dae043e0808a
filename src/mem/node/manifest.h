/* The part of a file's description that has no fixed size: its path, and the fragments that were
 * dirty when it was sealed. Those tell a lost fragment from a hole.
 *
 * It lies in the table, in pieces. So a job needs no name in the folder once it has attached, and
 * outlives a cleaner that wipes it. There are two copies, and a new version overwrites the older.
 */
#ifndef WEIR_MEM_NODE_MANIFEST_H
#define WEIR_MEM_NODE_MANIFEST_H

#include "mem/node/table.h"

/* As it is stored and sent. The extents and the path, with its NUL, follow. */
struct manifest {
    char magic[8];
    uint32_t sum; /* of all that follows it */
    uint32_t extent_count;
    int64_t version; /* the head's */
    int64_t bytes;   /* in all */
    struct extent extents[];
};

_Static_assert(sizeof(struct manifest) == 32, "part of the stored format");

/* The caller frees it. NULL if memory is short. */
struct manifest *manifest_create(const char *path, int64_t version, const extent_list *dirty);

static inline const char *manifest_path(const struct manifest *manifest)
{
    return (const char *)(manifest->extents + manifest->extent_count);
}

/* The rest need the table's lock. */

/* Spares that of the version in the file's head. False if the table cannot grow. */
bool manifest_store(const struct manifest *manifest, const struct table *table,
                    struct record *file);

/* That of the version in the file's head, or -ENOENT if it is damaged. The caller frees it. */
int manifest_load(const struct table *table, const struct record *file, struct manifest **out);
void manifest_remove(const struct table *table, struct record *file);

#endif
