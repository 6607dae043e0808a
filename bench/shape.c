#include "shape.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>

#include "climate.h"
#include "program.h"

enum {
    CUBE_GHOSTS = 2,
    /* The patches of the FLASH code's checkpoints. */
    PATCH_SIDE = 8,
    PATCH_GHOSTS = 4,
    IRREGULAR_FIELDS = 16,
};

const char *const shape_names[] = { "contiguous", "strided",   "sparse",    "tiny",    "tiles",
                                    "cubes",      "variables", "irregular", "structs", "records",
                                    "e3sm-f",     "e3sm-g",    "e3sm-i",    NULL };

static int count_fitting(int64_t total, int64_t each)
{
    if (total < each)
        program_stop(PROGRAM_MISUSED, "the file or the block is too small for this shape");
    return (int)(total / each);
}

static struct shape_items commit(MPI_Datatype type, int count)
{
    MPI_Type_commit(&type);
    return (struct shape_items){ type, count };
}

/* Consumes `type`. */
static MPI_Datatype with_extent(MPI_Datatype type, int64_t extent_bytes)
{
    MPI_Datatype resized;

    MPI_Type_create_resized(type, 0, extent_bytes, &resized);
    MPI_Type_free(&type);
    return resized;
}

static struct shape spaced_blocks(int count, int64_t block_bytes, int64_t stride_bytes)
{
    MPI_Datatype blocks;

    MPI_Type_create_hvector(count, (int)block_bytes, stride_bytes, MPI_BYTE, &blocks);
    return (struct shape){ .in_file = commit(blocks, 1) };
}

/* The file is cut into slots, which go to the ranks in turn; each starts with a block. */
static struct shape dealt(int64_t file_bytes, int64_t block_bytes, int64_t slot_bytes, int rank,
                          int ranks)
{
    int count = count_fitting(file_bytes, slot_bytes * ranks);
    struct shape shape = spaced_blocks(count, block_bytes, slot_bytes * ranks);

    if (slot_bytes < block_bytes)
        program_stop(PROGRAM_MISUSED, "the stride must be at least the block");
    shape.displacement = slot_bytes * rank;
    shape.file_bytes = slot_bytes * ranks * count;
    shape.holes = slot_bytes > block_bytes ? HOLES_KEPT : HOLES_NONE;
    return shape;
}

static struct shape contiguous(const struct shape_request *request, int rank, int ranks)
{
    int64_t block_bytes = request->block_bytes;
    int64_t region_bytes = count_fitting(request->file_bytes, block_bytes * ranks) * block_bytes;
    struct shape shape = dealt(region_bytes * ranks, region_bytes, region_bytes, rank, ranks);

    shape.call_bytes = shape.call_stride_bytes = block_bytes;
    return shape;
}

static struct shape tiny(const struct shape_request *request, int rank, int ranks)
{
    int64_t block_bytes = request->block_bytes;
    struct shape shape = dealt(request->file_bytes, block_bytes, block_bytes, rank, ranks);

    shape.call_bytes = block_bytes;
    shape.call_stride_bytes = block_bytes * ranks;
    return shape;
}

/* One record variable of a netCDF file, between whose records lie those of the others. */
static struct shape records(const struct shape_request *request, int rank, int ranks)
{
    int count = count_fitting(request->file_bytes, request->stride_bytes);
    struct shape shape =
        dealt(request->fill_bytes, request->block_bytes, request->block_bytes, rank, ranks);

    if (request->stride_bytes < request->fill_bytes)
        program_stop(PROGRAM_MISUSED, "the stride must be at least the fill");
    shape.in_file = commit(with_extent(shape.in_file.type, request->stride_bytes), count);
    shape.holes = shape.file_bytes < request->stride_bytes ? HOLES_KEPT : HOLES_NONE;
    shape.file_bytes = request->stride_bytes * count;
    return shape;
}

/* Fortran order: the first axis is the one along which elements touch. */
static MPI_Datatype box(int axes, const int *outer, const int *inner, const int *corner,
                        int64_t element_bytes)
{
    MPI_Datatype element, type;

    MPI_Type_contiguous((int)element_bytes, MPI_BYTE, &element);
    MPI_Type_create_subarray(axes, outer, inner, corner, MPI_ORDER_FORTRAN, element, &type);
    MPI_Type_free(&element);
    return type;
}

static int64_t extent_bytes(MPI_Datatype type)
{
    MPI_Aint lower, extent;

    MPI_Type_get_extent(type, &lower, &extent);
    return extent;
}

/* The first axis gets the most cuts, so the ranks' rows alternate in the file. */
static struct shape decomposed(const struct shape_request *request, int axes, int ghosts, int rank,
                               int ranks)
{
    int elements = count_fitting(request->file_bytes, request->block_bytes);
    int side = (int)(axes == 2 ? sqrt(elements) : cbrt(elements));
    int cuts[3] = { 0 }, global[3], local[3], corner[3], ghosted[3];
    const int past_ghosts[3] = { ghosts, ghosts, ghosts };
    struct shape shape = { 0 };

    MPI_Dims_create(ranks, axes, cuts);
    for (int axis = 0, position = rank; axis < axes; position /= cuts[axis++]) {
        local[axis] = count_fitting(side, cuts[axis]);
        global[axis] = local[axis] * cuts[axis];
        corner[axis] = local[axis] * (position % cuts[axis]);
        ghosted[axis] = local[axis] + 2 * ghosts;
    }
    shape.in_file = commit(box(axes, global, local, corner, request->block_bytes), 1);
    shape.file_bytes = extent_bytes(shape.in_file.type);
    if (ghosts > 0) {
        shape.in_buffer = commit(box(axes, ghosted, local, past_ghosts, request->block_bytes), 1);
        shape.buffer_bytes = extent_bytes(shape.in_buffer.type);
    }
    return shape;
}

static struct shape variables(const struct shape_request *request, int rank, int ranks)
{
    const int side = PATCH_SIDE + 2 * PATCH_GHOSTS;
    const int64_t patch_bytes = sizeof(double) * PATCH_SIDE * PATCH_SIDE * PATCH_SIDE;
    int count = count_fitting(request->block_bytes, sizeof(double));
    int patches = count_fitting(request->file_bytes, patch_bytes * count * ranks);
    int64_t run_bytes = patch_bytes * patches;
    struct shape shape = dealt(run_bytes * count * ranks, run_bytes, run_bytes, rank, ranks);
    MPI_Datatype first_variable =
        box(5, (int[]){ count, side, side, side, patches },
            (int[]){ 1, PATCH_SIDE, PATCH_SIDE, PATCH_SIDE, patches },
            (int[]){ 0, PATCH_GHOSTS, PATCH_GHOSTS, PATCH_GHOSTS, 0 }, sizeof(double));
    MPI_Datatype all_variables;

    shape.buffer_bytes = extent_bytes(first_variable);
    MPI_Type_create_hvector(count, 1, sizeof(double), first_variable, &all_variables);
    MPI_Type_free(&first_variable);
    shape.in_buffer = commit(all_variables, 1);
    return shape;
}

/* Every rank draws the same pieces of doubles and keeps its own. All fields are cut alike. */
static struct shape irregular(const struct shape_request *request, int rank, int ranks)
{
    const int cell_bytes = sizeof(double);
    int cells = count_fitting(request->file_bytes, cell_bytes * IRREGULAR_FIELDS);
    int mean_cells = count_fitting(request->block_bytes, cell_bytes);
    int *starts = program_allocate(cells * (int64_t)sizeof(int));
    int *lengths = program_allocate(cells * (int64_t)sizeof(int));
    int64_t field_bytes = (int64_t)cells * cell_bytes;
    unsigned short seed[3] = { 1, 2, 3 };
    MPI_Datatype field;
    int kept = 0;

    for (int cell = 0, length; cell < cells; cell += length) {
        length = (int)min64(1 + nrand48(seed) % (2 * mean_cells - 1), cells - cell);
        if ((int)(erand48(seed) * ranks) == rank) {
            starts[kept] = cell * cell_bytes;
            lengths[kept++] = length * cell_bytes;
        }
    }
    MPI_Type_indexed(kept, lengths, starts, MPI_BYTE, &field);
    free(starts);
    free(lengths);
    return (struct shape){ .in_file = commit(with_extent(field, field_bytes), IRREGULAR_FIELDS),
                           .file_bytes = field_bytes * IRREGULAR_FIELDS };
}

struct particle {
    double position[3];
    double force[3];
    float velocity[3];
    int32_t cell;
    int64_t id;
    void *next;
};

#define MEMBER_BYTES(name) sizeof(((struct particle *)NULL)->name)

static struct shape structs(const struct shape_request *request, int rank, int ranks)
{
    const int starts[] = { offsetof(struct particle, position), offsetof(struct particle, velocity),
                           offsetof(struct particle, id) };
    const int lengths[] = { MEMBER_BYTES(position), MEMBER_BYTES(velocity), MEMBER_BYTES(id) };
    int64_t saved_bytes = lengths[0] + lengths[1] + lengths[2];
    int64_t run_bytes = saved_bytes * count_fitting(request->block_bytes, saved_bytes);
    struct shape shape = dealt(request->file_bytes, run_bytes, run_bytes, rank, ranks);
    int particles = count_fitting(shape.file_bytes, saved_bytes * ranks);
    MPI_Datatype saved;

    MPI_Type_indexed(3, lengths, starts, MPI_BYTE, &saved);
    shape.in_buffer = commit(with_extent(saved, sizeof(struct particle)), particles);
    shape.buffer_bytes = particles * (int64_t)sizeof(struct particle);
    return shape;
}

static struct shape describe(const struct shape_request *request, int rank, int ranks)
{
    switch (request->kind) {
    case SHAPE_CONTIGUOUS:
        return contiguous(request, rank, ranks);
    case SHAPE_STRIDED:
        return dealt(request->file_bytes, request->block_bytes, request->block_bytes, rank, ranks);
    case SHAPE_SPARSE:
        return dealt(request->file_bytes, request->block_bytes, request->stride_bytes, rank, ranks);
    case SHAPE_TINY:
        return tiny(request, rank, ranks);
    case SHAPE_TILES:
        return decomposed(request, 2, 0, rank, ranks);
    case SHAPE_CUBES:
        return decomposed(request, 3, CUBE_GHOSTS, rank, ranks);
    case SHAPE_VARIABLES:
        return variables(request, rank, ranks);
    case SHAPE_IRREGULAR:
        return irregular(request, rank, ranks);
    case SHAPE_RECORDS:
        return records(request, rank, ranks);
    case SHAPE_E3SM_F:
    case SHAPE_E3SM_G:
    case SHAPE_E3SM_I:
        return climate_describe(request, rank, ranks);
    default:
        return structs(request, rank, ranks);
    }
}

struct shape shape_create(const struct shape_request *request, int rank, int ranks)
{
    struct shape shape = describe(request, rank, ranks);
    int item_bytes;

    MPI_Type_size(shape.in_file.type, &item_bytes);
    shape.data_bytes = (int64_t)item_bytes * shape.in_file.count;
    if (shape.buffer_bytes == 0) {
        shape.in_buffer = (struct shape_items){ MPI_BYTE, (int)shape.data_bytes };
        shape.buffer_bytes = shape.data_bytes;
    }
    return shape;
}

void shape_destroy(struct shape *shape)
{
    MPI_Type_free(&shape->in_file.type);
    if (shape->in_buffer.type != MPI_BYTE)
        MPI_Type_free(&shape->in_buffer.type);
}

void shape_copy(const char *from, struct shape_items picked, char *to, struct shape_items placed)
{
    int packed_bytes, written = 0, read = 0;

    MPI_Pack_size(picked.count, picked.type, MPI_COMM_SELF, &packed_bytes);
    char *packed = program_allocate(packed_bytes);
    MPI_Pack(from, picked.count, picked.type, packed, packed_bytes, &written, MPI_COMM_SELF);
    MPI_Unpack(packed, written, &read, to, placed.count, placed.type, MPI_COMM_SELF);
    free(packed);
}
