/* The public interface: checks its arguments and calls the engine. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "access/handle.h"
#include "common/fail.h"

enum {
    MOST_LOOPS = 32
};

static int deliver(struct weir_layout *layout, struct weir_layout **out, struct weir_error *err)
{
    if (!layout && errno == EOVERFLOW)
        return weir_fail(err, -EOVERFLOW, "layout: a size or an offset reaches 2^62 bytes");
    if (!layout)
        return weir_fail(err, -ENOMEM, "layout: out of memory");
    *out = layout;
    return 0;
}

int weir_layout_strided(struct weir_piece first, const struct weir_loop *loops, size_t loop_count,
                        struct weir_layout **out, struct weir_error *err)
{
    if (loop_count > MOST_LOOPS)
        return weir_fail(err, -EINVAL, "layout: %zu loops; the limit is %d", loop_count,
                         MOST_LOOPS);
    if (first.size_bytes < 0)
        return weir_fail(err, -EINVAL, "layout: the piece has a negative size");
    for (size_t i = 0; i < loop_count; i++)
        if (loops[i].count < 0)
            return weir_fail(err, -EINVAL, "layout: loop %zu has a negative count", i);

    struct weir_layout *layout = layout_block(first.offset, first.size_bytes);
    while (loop_count-- > 0)
        layout = layout_loop(loops[loop_count].count, loops[loop_count].stride_bytes, layout);
    return deliver(layout, out, err);
}

int weir_layout_listed(const struct weir_piece *pieces, size_t piece_count,
                       struct weir_layout **out, struct weir_error *err)
{
    struct layout_list list = { 0 };

    for (size_t i = 0; i < piece_count; i++)
        if (pieces[i].size_bytes < 0)
            return weir_fail(err, -EINVAL, "layout: piece %zu has a negative size", i);
    for (size_t i = 0; i < piece_count; i++)
        layout_list_add_extent(&list, pieces[i].offset, pieces[i].size_bytes);
    return deliver(layout_list_finish(&list), out, err);
}

const char *weir_method_name(enum weir_method method)
{
    static const char *const names[] = { "auto", "plain", "sieve", "map", "direct" };

    return (unsigned)method <= WEIR_METHOD_DIRECT ? names[method] : "unknown";
}

int weir_file_open(const char *path, int flags, enum weir_method method, struct weir_file **out,
                   struct weir_error *err)
{
    if (flags & (O_APPEND | O_DIRECT))
        return weir_fail(err, -EINVAL,
                         "%.200s: open without O_APPEND and O_DIRECT: layouts give the offsets, "
                         "and WEIR_METHOD_DIRECT gives direct I/O",
                         path);
    if ((unsigned)method > WEIR_METHOD_DIRECT)
        return weir_fail(err, -EINVAL, "%.200s: %d is not a method", path, (int)method);
    struct store_options options = { .hints = { { .method = method }, { .method = method } },
                                     .ranks = 1 };
    struct store *store;
    int rc = file_store_open(path, flags, 0666, (struct file_extras){ 0 }, &store, err);

    if (rc < 0)
        return rc;
    store->ops->configure(store, &options);
    store_invalidate(store);
    *out = file_of(store);
    return 0;
}

int weir_file_sync(struct weir_file *file, struct weir_error *err)
{
    int rc = file->store.ops->sync(&file->store, err);

    store_invalidate(&file->store);
    return rc;
}

int weir_file_close(struct weir_file *file, struct weir_error *err)
{
    return file ? store_close(&file->store, false, err) : 0;
}

static int move(struct weir_file *file, enum direction direction, const struct weir_layout *in_file,
                const void *buffer, const struct weir_layout *in_buffer,
                struct weir_outcome *outcome, struct weir_error *err)
{
    struct transfer transfer = {
        direction,
        selection_whole(in_file, 0),
        in_buffer ? selection_whole(in_buffer, (intptr_t)buffer)
                  : selection_contiguous((intptr_t)buffer, in_file->size),
    };
    struct store_outcome result;

    if (direction == DIRECTION_WRITE ? !file->writable : file->write_only)
        return weir_fail(err, -EBADF, "%.200s: not opened to %s", file->path,
                         direction_name(direction));
    if (in_file->low < 0)
        return weir_fail(err, -EINVAL, "%.200s: the layout reaches offset %" PRId64, file->path,
                         in_file->low);
    if (transfer.memory.size != in_file->size)
        return weir_fail(err, -EINVAL,
                         "%.200s: the layouts differ in size: %" PRId64
                         " bytes in the file, %" PRId64 " in the buffer",
                         file->path, in_file->size, transfer.memory.size);
    int rc = file_transfer(&file->store, &transfer, &result, err);

    if (outcome)
        *outcome = (struct weir_outcome){ result.done_bytes, result.method, result.why };
    return rc;
}

int weir_file_read(struct weir_file *file, const struct weir_layout *in_file, void *buffer,
                   const struct weir_layout *in_buffer, struct weir_outcome *outcome,
                   struct weir_error *err)
{
    return move(file, DIRECTION_READ, in_file, buffer, in_buffer, outcome, err);
}

int weir_file_write(struct weir_file *file, const struct weir_layout *in_file, const void *buffer,
                    const struct weir_layout *in_buffer, struct weir_outcome *outcome,
                    struct weir_error *err)
{
    return move(file, DIRECTION_WRITE, in_file, buffer, in_buffer, outcome, err);
}
