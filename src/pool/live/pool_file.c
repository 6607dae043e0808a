#include "pool/live/pool_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/units.h"
#include "document/document.h"

enum {
    ID_DIGITS = 16
};

static const struct document_kind kind = { "weir-pool", 1, "pool file", MIB };

void pool_file_drop(struct pool_file *file, int channel)
{
    free(file->channels[channel].path);
    file->channels[channel].path = NULL;
}

/* Only the folder is resolved: a link in /dev/disk/by-id outlasts the name that it points to. */
int pool_file_put(struct pool_file *file, int channel, const char *path, struct weir_error *err)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char *given = weir_print("%.*s.", (int)(name - path), path), folder[PATH_MAX];
    int rc = realpath(given, folder) ? 0 : -errno;

    free(given);
    if (rc < 0)
        return weir_fail_errno(err, rc, path, "find its folder");
    char *absolute = weir_print("%s/%s", folder[1] ? folder : "", name);
    json_t *text = json_string(absolute);

    pool_file_drop(file, channel);
    file->channels[channel].path = absolute;
    file->count = (int)max64(file->count, channel + 1);
    if (!text)
        return weir_fail(err, -EILSEQ, "%.200s: the path of a channel must be UTF-8", absolute);
    json_decref(text);
    return 0;
}

static bool unpack(struct pool_file *file, json_t *document)
{
    const char *id, *path;
    json_t *channels;
    json_int_t size_bytes;

    if (json_unpack(document, "{ss so}", "id", &id, "channels", &channels) < 0 ||
        strlen(id) != ID_DIGITS || strspn(id, "0123456789abcdef") != ID_DIGITS ||
        json_array_size(channels) < 1 || json_array_size(channels) > POOL_CHANNELS)
        return false;
    file->pool_id = strtoull(id, NULL, 16);
    if (json_unpack(document, "{ss}", "path", &path) == 0)
        file->own_path = weir_copy(path);
    for (size_t i = 0; i < json_array_size(channels); i++) {
        json_t *channel = json_array_get(channels, i);

        file->count += json_is_null(channel);
        if (json_is_null(channel))
            continue;
        if (json_unpack(channel, "{ss sI}", "path", &path, "bytes", &size_bytes) < 0 ||
            path[0] != '/' || size_bytes <= 0)
            return false;
        file->channels[i].path = weir_copy(path);
        file->channels[i].size_bytes = size_bytes;
        file->count++;
    }
    return true;
}

int pool_file_load(struct pool_file *file, const char *path, struct weir_error *err)
{
    json_t *document;
    int rc = document_load(&kind, path, &document, err);

    if (rc < 0)
        return rc;
    if (!unpack(file, document))
        rc = weir_fail(err, -EINVAL,
                       "%.200s: damaged pool file: it needs an id, and 1 to %d channels, each with "
                       "an absolute path and its bytes",
                       path, POOL_CHANNELS);
    json_decref(document);
    return rc;
}

static bool shares_a_channel(const struct pool_file *a, const struct pool_file *b)
{
    for (int i = 0; i < a->count; i++)
        for (int k = 0; k < b->count && a->channels[i].path; k++)
            if (b->channels[k].path && strcmp(a->channels[i].path, b->channels[k].path) == 0)
                return true;
    return false;
}

int pool_file_check_place(const struct pool_file *file, const char *path, struct weir_error *err)
{
    struct pool_file original = { 0 };
    char real[PATH_MAX], other[PATH_MAX];
    int rc = 1;

    if (!file->own_path || !realpath(path, real) || !realpath(file->own_path, other))
        return 1;
    if (strcmp(real, other) == 0)
        return 0;
    if (pool_file_load(&original, other, NULL) == 0 && original.pool_id == file->pool_id &&
        shares_a_channel(file, &original))
        rc = weir_fail(err, -EEXIST,
                       "%.120s is a copy of %.120s, and names its channels; use that file, or give "
                       "this one the paths of copies of all channels",
                       path, other);
    pool_file_release(&original);
    return rc;
}

int pool_file_save(const struct pool_file *file, const char *path, struct weir_error *err)
{
    json_t *channels = json_array();
    char id[ID_DIGITS + 1], real[PATH_MAX];

    snprintf(id, sizeof(id), "%0*" PRIx64, ID_DIGITS, file->pool_id);
    for (int i = 0; i < file->count; i++)
        json_array_append_new(channels,
                              !file->channels[i].path
                                  ? json_null()
                                  : json_pack("{ss sI}", "path", file->channels[i].path, "bytes",
                                              (json_int_t)file->channels[i].size_bytes));
    return document_save(&kind, path,
                         json_pack("{ss so* so}", "id", id, "path",
                                   realpath(path, real) ? json_string(real) : NULL, "channels",
                                   channels),
                         err);
}

void pool_file_release(struct pool_file *file)
{
    while (file->count > 0)
        pool_file_drop(file, --file->count);
    free(file->own_path);
    file->own_path = NULL;
}
