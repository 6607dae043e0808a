#include "mem/node/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <unistd.h>

#include "common/whole.h"
#include "mem/base/codec.h"

#define MAGIC "WEIRMEMF"
#define DRAFT "draft"
#define MOST_BYTES (MEM_LIMIT_BYTES / FRAGMENT_BYTES * (int64_t)sizeof(struct extent))

struct manifest_name {
    char text[32];
};

static struct manifest_name name_of(uint64_t key)
{
    struct manifest_name name;

    snprintf(name.text, sizeof(name.text), "%016" PRIx64 ".file", key);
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

int manifest_store(const struct manifest *manifest, int folder_fd, uint64_t key)
{
    struct manifest_name name = name_of(key);
    int fd = openat(folder_fd, DRAFT, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    if (fd < 0)
        return -errno;
    int rc = weir_write_whole(fd, manifest, manifest->bytes, 0);

    close(fd);
    return rc == 0 && renameat(folder_fd, DRAFT, folder_fd, name.text) < 0 ? -errno : rc;
}

static bool is_sound(const struct manifest *manifest, int64_t bytes)
{
    return memcmp(manifest->magic, MAGIC, sizeof(manifest->magic)) == 0 &&
           manifest->bytes == bytes && manifest->sum == sum_of(manifest) &&
           sizeof(*manifest) + manifest->extent_count * sizeof(struct extent) < (size_t)bytes &&
           ((const char *)manifest)[bytes - 1] == '\0' && manifest_path(manifest)[0] == '/' &&
           strlen(manifest_path(manifest)) < PATH_MAX;
}

int manifest_load(int folder_fd, uint64_t key, int64_t version, struct manifest **out)
{
    struct manifest_name name = name_of(key);
    int fd = openat(folder_fd, name.text, O_RDONLY | O_CLOEXEC);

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

void manifest_remove(int folder_fd, uint64_t key)
{
    struct manifest_name name = name_of(key);

    unlinkat(folder_fd, name.text, 0);
}
