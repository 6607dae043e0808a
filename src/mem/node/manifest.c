#include "mem/node/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <unistd.h>

#include "common/replace.h"
#include "mem/base/codec.h"

#define MAGIC "WEIRMEMF"
#define MOST_BYTES (MEM_LIMIT_BYTES / FRAGMENT_BYTES * (int64_t)sizeof(struct extent))

struct manifest_name {
    char path[PATH_MAX + 32];
};

static struct manifest_name name_of(const char *folder, uint64_t key)
{
    struct manifest_name name;

    snprintf(name.path, sizeof(name.path), "%s/%016" PRIx64 ".file", folder, key);
    return name;
}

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

int manifest_store(const struct manifest *manifest, const char *folder, uint64_t key,
                   struct weir_error *err)
{
    struct manifest_name name = name_of(folder, key);
    struct weir_replacement replacement;
    int rc = weir_replace_begin(&replacement, name.path, err);

    if (rc < 0)
        return rc;
    fwrite(manifest, manifest->bytes, 1, replacement.stream);
    return weir_replace_commit(&replacement, false, err);
}

static bool is_sound(const struct manifest *manifest, int64_t bytes)
{
    return memcmp(manifest->magic, MAGIC, sizeof(manifest->magic)) == 0 &&
           manifest->bytes == bytes && manifest->sum == sum_of(manifest) &&
           sizeof(*manifest) + manifest->extent_count * sizeof(struct extent) < (size_t)bytes &&
           ((const char *)manifest)[bytes - 1] == '\0' && manifest_path(manifest)[0] == '/' &&
           strlen(manifest_path(manifest)) < PATH_MAX;
}

int manifest_load(const char *folder, uint64_t key, int64_t version, struct manifest **out)
{
    struct manifest_name name = name_of(folder, key);
    int fd = open(name.path, O_RDONLY | O_CLOEXEC);

    *out = NULL;
    if (fd < 0)
        return -errno;
    int64_t bytes = lseek(fd, 0, SEEK_END);
    bool plausible = bytes > (int64_t)sizeof(**out) && bytes <= MOST_BYTES;
    struct manifest *manifest = plausible ? malloc(bytes) : NULL;
    int rc = plausible && !manifest ? -ENOMEM : -ENOENT;

    if (manifest && pread(fd, manifest, bytes, 0) == bytes && is_sound(manifest, bytes) &&
        manifest->version == version) {
        *out = manifest;
        rc = 0;
    } else {
        free(manifest);
    }
    close(fd);
    return rc;
}

void manifest_remove(const char *folder, uint64_t key)
{
    struct manifest_name name = name_of(folder, key);

    unlink(name.path);
}
