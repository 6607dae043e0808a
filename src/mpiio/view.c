#include "mpiio/view.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/units.h"
#include "mpiio/error.h"
#include "mpiio/types/contents.h"

int view_shape_of(const struct view *view, MPI_Datatype type, struct shape *shape,
                  struct weir_error *err)
{
    const struct shape *native;
    int rc = type_shape(type, &native, err);

    if (rc != MPI_SUCCESS)
        return rc;
    if (view->datarep)
        return type_compile(type, view->datarep, shape, err);
    *shape = *native;
    layout_retain(shape->layout);
    return MPI_SUCCESS;
}

static int check_layout(const struct weir_layout *layout, const char *role, bool writable,
                        struct weir_error *err)
{
    if (layout->low < 0)
        return weir_fail(err, MPI_ERR_IO, "the %s has a negative displacement", role);
    if (!layout->rising)
        return weir_fail(err, MPI_ERR_IO, "the displacements of the %s decrease", role);
    if (writable && !layout->ordered)
        return weir_fail(err, MPI_ERR_IO, "the %s overlaps itself, which needs MPI_MODE_RDONLY",
                         role);
    return MPI_SUCCESS;
}

static int compile_types(struct view *view, MPI_Datatype etype, MPI_Datatype filetype,
                         bool writable, struct weir_error *err)
{
    struct shape elementary;
    int rc = view_shape_of(view, etype, &elementary, err);

    if (rc != MPI_SUCCESS)
        return rc;
    view->etype_bytes = elementary.layout->size;
    rc = check_layout(elementary.layout, "etype", writable, err);
    weir_layout_destroy(elementary.layout);
    if (rc != MPI_SUCCESS || (rc = view_shape_of(view, filetype, &view->filetype, err)))
        return rc;
    int64_t size = view->filetype.layout->size;

    if (view->etype_bytes == 0 ? size != 0 : size % view->etype_bytes != 0)
        return weir_fail(err, MPI_ERR_ARG,
                         "the filetype's %" PRId64 " bytes are not whole etypes of %" PRId64, size,
                         view->etype_bytes);
    view->etype_bytes = max64(view->etype_bytes, 1);
    return check_layout(view->filetype.layout, "filetype", writable, err);
}

/* Cheaper than MPI_Type_dup, which copies the type's description and its attributes. */
static MPI_Datatype hold(MPI_Datatype type)
{
    if (!type_is_predefined(type))
        MPI_Type_contiguous(0, type, &type);
    return type;
}

int view_create(int64_t displacement, MPI_Datatype etype, MPI_Datatype filetype,
                const char *datarep, bool writable, struct view *view, struct weir_error *err)
{
    int rc;

    *view = (struct view){ .displacement = displacement,
                           .etype_holder = MPI_BYTE,
                           .filetype_holder = MPI_BYTE };
    if (displacement < 0 || displacement >= LAYOUT_LIMIT)
        return weir_fail(err, MPI_ERR_ARG, "the displacement %" PRId64 " is not from 0 to 2^62",
                         displacement);
    if ((rc = datarep_find(datarep, &view->datarep, err)) != MPI_SUCCESS ||
        (rc = compile_types(view, etype, filetype, writable, err)) != MPI_SUCCESS)
        return rc;
    snprintf(view->datarep_name, sizeof(view->datarep_name), "%s", datarep);
    view->etype_holder = hold(etype);
    view->filetype_holder = hold(filetype);
    return MPI_SUCCESS;
}

void view_release(struct view *view)
{
    if (!view->filetype.layout)
        return;
    if (!type_is_predefined(view->etype_holder))
        MPI_Type_free(&view->etype_holder);
    if (!type_is_predefined(view->filetype_holder))
        MPI_Type_free(&view->filetype_holder);
    weir_layout_destroy(view->filetype.layout);
    view->filetype.layout = NULL;
}

static bool copy_held(MPI_Datatype holder, MPI_Datatype *type)
{
    struct contents contents;

    *type = holder;
    if (type_is_predefined(holder))
        return true;
    bool got = contents_get(holder, &contents);

    if (got) {
        *type = contents.types[0];
        contents.type_count = 0;
        MPI_Type_commit(type);
    }
    contents_release(&contents);
    return got;
}

int view_get_types(const struct view *view, MPI_Datatype *etype, MPI_Datatype *filetype,
                   struct weir_error *err)
{
    return copy_held(view->etype_holder, etype) && copy_held(view->filetype_holder, filetype)
               ? MPI_SUCCESS
               : error_no_memory(err);
}

bool view_has_gaps(const struct view *view)
{
    const struct weir_layout *layout = view->filetype.layout;

    return layout->size > 0 && (layout->extents > 1 || layout->size != view->filetype.extent);
}

static int out_of_range(int64_t offset, struct weir_error *err)
{
    return weir_fail(err, MPI_ERR_ARG, "offset %" PRId64 " is negative or leads past 2^62 bytes",
                     offset);
}

int view_select(const struct view *view, int64_t offset, int64_t size, struct weir_layout *tiles,
                struct selection *selection, struct weir_error *err)
{
    struct weir_layout *tile = view->filetype.layout;
    int64_t first;

    *selection = selection_contiguous(0, 0);
    if (offset < 0 || __builtin_mul_overflow(offset, view->etype_bytes, &first) ||
        first >= LAYOUT_LIMIT - size)
        return out_of_range(offset, err);
    if (size == 0 || tile->size == 0)
        return MPI_SUCCESS;
    if (!view_has_gaps(view)) {
        if (view->displacement + tile->low >= LAYOUT_LIMIT - size - first)
            return out_of_range(offset, err);
        *selection = selection_contiguous(view->displacement + tile->low + first, size);
        return MPI_SUCCESS;
    }
    if (!layout_loop_init(tiles, divide_up(first + size, tile->size), view->filetype.extent,
                          view->displacement, tile) ||
        tiles->low < 0)
        return out_of_range(offset, err);
    *selection = selection_slice(&(struct selection){ tiles, 0, 0, tiles->size }, first, size);
    return MPI_SUCCESS;
}

int view_byte_offset(const struct view *view, int64_t offset, int64_t *byte_offset,
                     struct weir_error *err)
{
    struct weir_layout tiles;
    struct selection byte;
    int rc = view_select(view, offset, 1, &tiles, &byte, err);

    *byte_offset = byte.size ? selection_offset(&byte, 0) : view->displacement;
    return rc;
}

int64_t view_end(const struct view *view, int64_t file_size)
{
    const struct weir_layout *tile = view->filetype.layout;
    int64_t extent = view->filetype.extent, past = file_size - view->displacement;

    if (tile->size == 0 || past <= 0)
        return 0;
    int64_t whole_tiles = extent > 0 && past >= tile->high ? (past - tile->high) / extent + 1 : 0;
    struct selection last = selection_whole(tile, whole_tiles * extent);

    return whole_tiles * (tile->size / view->etype_bytes) +
           divide_up(selection_position(&last, past), view->etype_bytes);
}
