#include "mem/node/backing_io.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/file.h"
#include "common/descriptor.h"
#include "common/fail.h"
#include "common/scratch.h"
#include "mem/base/backing.h"
#include "mem/base/staging.h"
#include "mem/node/dirty.h"

enum {
    EXTENTS_AT_A_TIME = 1 << 16
};

struct backing_handle {
    struct node *node;
    struct backing_handle *next;
    int holds;
    uint64_t inode;
    int fd;               /* O_PATH */
    atomic_llong version; /* of the file when it was last read */
    struct descriptor_link link;
    struct store *stores[2]; /* by direction */
    char path[];
};

static struct backing_handle **find(struct node *node, const char *path, uint64_t inode)
{
    struct backing_handle **link = &node->handles;

    while (*link && ((*link)->inode != inode || strcmp((*link)->path, path) != 0))
        link = &(*link)->next;
    return link;
}

static int open_handle(struct node *node, const char *path, uint64_t inode,
                       struct backing_handle **out)
{
    struct backing_handle *handle = malloc(sizeof(*handle) + strlen(path) + 1);
    int fd = handle ? open(path, O_PATH | O_CLOEXEC) : -1;
    int rc = fd < 0 && errno > 0 && errno != ENOENT ? -errno : -ENXIO;
    struct statx status;

    if (fd >= 0 && statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) == 0 &&
        status.stx_ino == inode) {
        *handle =
            (struct backing_handle){ node, .inode = inode, .fd = fd, .link = descriptor_link(fd) };
        strcpy(handle->path, path);
        *out = handle;
        return 0;
    }
    if (fd >= 0)
        close(fd);
    free(handle);
    return rc;
}

int backing_hold(struct node *node, const char *path, uint64_t inode, struct backing_handle **out,
                 struct weir_error *err)
{
    pthread_mutex_lock(&node->handles_mutex);
    struct backing_handle **link = find(node, path, inode);
    int rc = *link ? 0 : open_handle(node, path, inode, link);

    struct backing_handle *handle = *out = *link;

    if (handle)
        handle->holds++;
    pthread_mutex_unlock(&node->handles_mutex);
    if (handle)
        return 0;
    if (rc == -ENXIO)
        weir_error_format(
            err, "%.240s: cannot reach the file on disk: it has been removed or replaced", path);
    else
        weir_fail_errno(err, rc, path, "open");
    return rc < 0 ? rc : -ENXIO;
}

static void configure(const struct node *node, struct store *store)
{
    store->ops->configure(store, &(struct store_options){ .shared = node->options.networked,
                                                          .syncs_data_only = true,
                                                          .ranks = 1 });
}

int backing_create(struct node *node, const char *path, struct head *head, int nodes,
                   struct backing_handle **out, struct weir_error *err)
{
    struct stripe_wish wish = { head->stripe_bytes, head->stripe_count, head->first_ost,
                                .nodes = nodes };
    struct store *store = NULL;
    int rc = file_store_open(path, O_WRONLY | O_CREAT | O_EXCL, head->mode,
                             (struct file_extras){ .wish = &wish }, &store, err);

    if (!store)
        return rc;
    if ((rc = backing_inspect(path, &head->backing, NULL, err)) < 0 ||
        (rc = backing_hold(node, path, head->backing.inode, out, err)) < 0) {
        store_close(store, false, NULL);
        return rc;
    }
    /* An earlier file of this name may have left its flag. */
    if (backing_is_partial(path))
        backing_set_partial(path, path, false);
    /* Its mode may forbid a second open. */
    configure(node, (*out)->stores[DIRECTION_WRITE] = store);
    return 0;
}

void backing_release(struct backing_handle *handle)
{
    if (!handle)
        return;
    pthread_mutex_lock(&handle->node->handles_mutex);
    bool last = --handle->holds == 0;

    if (last)
        *find(handle->node, handle->path, handle->inode) = handle->next;
    pthread_mutex_unlock(&handle->node->handles_mutex);
    if (!last)
        return;
    for (int direction = 0; direction < 2; direction++)
        store_close(handle->stores[direction], false, NULL);
    close(handle->fd);
    free(handle);
}

const char *backing_link(const struct backing_handle *handle)
{
    return handle->link.path;
}

int backing_store(struct backing_handle *handle, enum direction direction, struct store **out,
                  struct weir_error *err)
{
    struct store **store = &handle->stores[direction];
    int flags = direction == DIRECTION_READ ? O_RDONLY : O_WRONLY, rc = 0;

    pthread_mutex_lock(&handle->node->handles_mutex);
    if (!*store) {
        rc = file_store_reopen(handle->fd, handle->path, flags, store, err);
        if (*store)
            configure(handle->node, *store);
    }
    struct store *opened = *out = *store;

    pthread_mutex_unlock(&handle->node->handles_mutex);
    return opened ? 0 : rc < 0 ? rc : -EIO;
}

/* Release *handle whatever the result. */
static int store_of(struct node *node, const struct record *file, enum direction direction,
                    struct backing_handle **handle, struct store **store, struct weir_error *err)
{
    struct manifest *manifest;
    int rc = node_manifest(node, file, &manifest, err);

    *handle = NULL;
    if (rc == 0 && (rc = backing_hold(node, manifest_path(manifest),
                                      node_head(node, file).backing.inode, handle, err)) == 0)
        rc = backing_store(*handle, direction, store, err);
    free(manifest);
    return rc;
}

int backing_read(struct node *node, const struct record *file, uint32_t index, char *bytes,
                 int64_t low, int64_t *high, struct weir_error *err)
{
    struct transfer transfer = { DIRECTION_READ,
                                 selection_contiguous(fragment_start(index) + low, *high - low),
                                 selection_contiguous((intptr_t)(bytes + low), *high - low) };
    struct backing_handle *handle;
    struct store_outcome outcome;
    struct store *store;
    int rc = store_of(node, file, DIRECTION_READ, &handle, &store, err);

    /* Some clients keep pages that another node has overwritten. */
    if (rc == 0 &&
        atomic_exchange(&handle->version, file->file.head.version) != file->file.head.version)
        store_invalidate(store);
    if (rc == 0 && (rc = store->ops->transfer(store, &transfer, &outcome, err)) == 0)
        *high = low + outcome.done_bytes;
    backing_release(handle);
    return rc;
}

int backing_read_staged(const struct node *node, const struct record *file,
                        const struct record *fragment, char *bytes, struct weir_error *err)
{
    const struct fragment_record *staged = &fragment->fragment;
    struct head head = node_head(node, file);
    struct manifest *manifest;
    int rc = node_manifest(node, file, &manifest, err);

    if (rc == 0)
        rc = staging_read(manifest_path(manifest), &head, staged->staged_round,
                          (struct member){ (uint32_t)fragment->name, staged->length, staged->sum },
                          bytes, err);
    free(manifest);
    return rc;
}

int backing_writer_finish(struct backing_writer *writer, int rc, struct weir_error *err)
{
    struct weir_layout *dirty = layout_list_finish(&writer->extents);
    struct store_outcome outcome;

    writer->extents = (struct layout_list){ 0 };
    if (rc == 0 && !dirty)
        return weir_fail(err, -ENOMEM, "out of memory");
    if (rc == 0)
        rc = writer->store->ops->transfer(
            writer->store,
            &(struct transfer){ DIRECTION_WRITE, selection_whole(dirty, writer->offset),
                                selection_whole(dirty, (intptr_t)writer->image) },
            &outcome, err);
    weir_layout_destroy(dirty);
    return rc;
}

int backing_writer_add(struct backing_writer *writer, const struct holding *holding, uint64_t *bits,
                       struct weir_error *err)
{
    struct coverage coverage = { bits, 0, holding->high };
    int64_t start = fragment_start(holding->index) - writer->offset;
    struct weir_piece piece = { holding->low, 0 };
    int rc = 0;

    if (!bits)
        layout_list_add_extent(&writer->extents, start + holding->low,
                               holding->high - holding->low);
    while (bits && rc == 0 &&
           (piece = coverage_next(&coverage, piece.offset + piece.size_bytes, 0)).size_bytes > 0) {
        layout_list_add_extent(&writer->extents, start + piece.offset, piece.size_bytes);
        if (writer->extents.count == EXTENTS_AT_A_TIME)
            rc = backing_writer_finish(writer, 0, err);
    }
    return rc;
}

int backing_spill(struct node *node, const struct record *file, const struct record *fragment,
                  struct weir_error *err)
{
    struct holding holding = { .index = (uint32_t)fragment->name };
    struct backing_writer writer = { .offset = fragment_start(holding.index) };
    struct backing_handle *handle;
    uint64_t *bits = NULL;
    char *bytes = NULL;
    int rc = store_of(node, file, DIRECTION_WRITE, &handle, &writer.store, err);

    dirty_describe(fragment, &holding);
    if (rc == 0)
        rc = node_slot_bytes(node, fragment, &bytes, err);
    if (rc == 0 && holding.sparse)
        rc = (bits = malloc(BITMAP_BYTES)) ? dirty_read(node, fragment, bits, err)
                                           : weir_fail(err, -ENOMEM, "out of memory");
    writer.image = bytes;
    if (rc == 0)
        rc = backing_writer_add(&writer, &holding, bits, err);
    rc = backing_writer_finish(&writer, rc, err);
    free(bits);
    backing_release(handle);
    return rc;
}
