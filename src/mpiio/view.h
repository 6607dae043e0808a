/* A view: a filetype tiled from a displacement on. Its bytes are those of the representation. */
#ifndef WEIR_MPIIO_VIEW_H
#define WEIR_MPIIO_VIEW_H

#include "access/layout/selection.h"
#include "mpiio/types/compile.h"

struct view {
    int64_t displacement;
    int64_t etype_bytes;
    struct shape filetype;
    const struct datarep *datarep;
    char datarep_name[MPI_MAX_DATAREP_STRING];
    /* Programs free their types right after setting a view. Each of these holds one alive. */
    MPI_Datatype etype_holder, filetype_holder;
};

/* Release the view whether or not this succeeds. */
int view_create(int64_t displacement, MPI_Datatype etype, MPI_Datatype filetype,
                const char *datarep, bool writable, struct view *view, struct weir_error *err);
void view_release(struct view *view);

/* The caller frees those that are not predefined. */
int view_get_types(const struct view *view, MPI_Datatype *etype, MPI_Datatype *filetype,
                   struct weir_error *err);

/* The shape of a type in the view's representation; the caller destroys its layout. */
int view_shape_of(const struct view *view, MPI_Datatype type, struct shape *shape,
                  struct weir_error *err);

bool view_has_gaps(const struct view *view);

/* `size` bytes from an offset in etypes; none if the view is empty. It may point into `tiles`. */
int view_select(const struct view *view, int64_t offset, int64_t size, struct weir_layout *tiles,
                struct selection *selection, struct weir_error *err);

int view_byte_offset(const struct view *view, int64_t offset, int64_t *byte_offset,
                     struct weir_error *err);

/* The offset of the first etype that starts at or after the end of the file. */
int64_t view_end(const struct view *view, int64_t file_size);

#endif
