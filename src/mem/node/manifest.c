#include "mem/node/manifest.h"

#include <errno.h>
#include <limits.h>

#include "mem/base/codec.h"

#define MAGIC "WEIRMEMF"
#define PIECE_BYTES ((int64_t)sizeof(((struct record *)0)->manifest))

static uint32_t sum_of(const struct manifest *manifest)
{
    return codec_sum(0, &manifest->extent_count,
                     manifest->bytes - (int64_t)offsetof(struct manifest, extent_count));
}

struct manifest *manifest_create(const char *path, int64_t version, const extent_list *dirty)
{
    int64_t extent_bytes = dirty->count * (int64_t)sizeof(struct extent);
    int64_t bytes =
        round_up((int64_t)(sizeof(struct manifest) + strlen(path)) + 1 + extent_bytes, 8);
    struct manifest *manifest = dirty->failed ? NULL : calloc(1, bytes);

    if (!manifest)
        return NULL;
    *manifest = (struct manifest){ MAGIC, 0, (uint32_t)dirty->count, version, bytes };
    if (dirty->count)
        memcpy(manifest->extents, dirty->at, extent_bytes);
    strcpy((char *)manifest_path(manifest), path);
    manifest->sum = sum_of(manifest);
    return manifest;
}

static uint64_t name_of(int copy, int64_t offset)
{
    return 2 * (offset / PIECE_BYTES) + copy;
}

/* The fixed part of a copy, if it is of the file's version. */
static const struct manifest *current(const struct table *table, const struct record *file,
                                      int copy)
{
    const struct record *piece = table_find(table, RECORD_MANIFEST, file->scope, name_of(copy, 0));
    const struct manifest *manifest = piece ? (const struct manifest *)piece->manifest : NULL;

    return manifest && manifest->version == file->file.head.version ? manifest : NULL;
}

/* The next version's room is taken now, with a piece to spare: a close cannot wait for any. */
bool manifest_store(const struct manifest *manifest, const struct table *table, struct record *file)
{
    int copy = current(table, file, 0) ? 1 : 0;

    for (int64_t at = 0; at < manifest->bytes; at += PIECE_BYTES) {
        struct record *piece =
            table_add(table, RECORD_MANIFEST, file->scope, name_of(copy, at), file);

        if (!piece)
            return false;
        memcpy(piece->manifest, (const char *)manifest + at,
               min64(manifest->bytes - at, PIECE_BYTES));
        record_seal(piece);
    }
    for (int64_t at = 0; at < manifest->bytes + PIECE_BYTES; at += PIECE_BYTES)
        table_add(table, RECORD_MANIFEST, file->scope, name_of(!copy, at), file);
    return true;
}

static bool is_sound(const struct manifest *manifest, int64_t bytes)
{
    return memcmp(manifest->magic, MAGIC, sizeof(manifest->magic)) == 0 &&
           manifest->bytes == bytes && manifest->sum == sum_of(manifest) &&
           sizeof(*manifest) + manifest->extent_count * sizeof(struct extent) < (size_t)bytes &&
           ((const char *)manifest)[bytes - 1] == '\0' && manifest_path(manifest)[0] == '/' &&
           strlen(manifest_path(manifest)) < PATH_MAX;
}

int manifest_load(const struct table *table, const struct record *file, struct manifest **out)
{
    int copy = current(table, file, 0) ? 0 : 1;
    const struct manifest *start = current(table, file, copy);
    int64_t bytes = start ? start->bytes : 0;

    *out = NULL;
    if (bytes <= (int64_t)sizeof(*start) || bytes > table->header->capacity * PIECE_BYTES)
        return -ENOENT;
    struct manifest *manifest = calloc(1, bytes);

    if (!manifest)
        return -ENOMEM;
    for (int64_t at = 0; at < bytes; at += PIECE_BYTES) {
        const struct record *piece =
            table_find(table, RECORD_MANIFEST, file->scope, name_of(copy, at));

        if (piece)
            memcpy((char *)manifest + at, piece->manifest, min64(bytes - at, PIECE_BYTES));
    }
    if (!is_sound(manifest, bytes)) {
        free(manifest);
        return -ENOENT;
    }
    *out = manifest;
    return 0;
}

void manifest_remove(const struct table *table, struct record *file)
{
    TABLE_EACH_CHILD (piece, table, file)
        if (piece->kind == RECORD_MANIFEST)
            table_remove(table, piece);
}
