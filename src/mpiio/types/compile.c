/* In a representation other than the native one, displacements that count elements scale with the
 * elements' sizes there, and those in bytes stay (MPI 4.0, 14.5.1). A signature is compiled by the
 * same code, with every displacement zero. */
#include "mpiio/types/compile.h"

#include <errno.h>
#include <float.h>

#include "common/units.h"
#include "mpiio/error.h"
#include "mpiio/types/array.h"
#include "mpiio/types/element.h"

enum {
    MOST_NESTING = 10000
};

struct compiler {
    const struct datarep *datarep;
    bool signature;
    int nesting;
    struct weir_error *err;
};

static int compile(struct compiler *compiler, MPI_Datatype type, struct shape *shape);

static int64_t bytes(const struct compiler *compiler, int64_t displacement)
{
    return compiler->signature ? 0 : displacement;
}

/* A kind that Fortran selected by precision is stored like the sized type that matches it. */
static MPI_Datatype sized_type(MPI_Datatype type, const struct contents *c, int size)
{
    bool complex = c->combiner == MPI_COMBINER_F90_COMPLEX;

    if (c->combiner == MPI_COMBINER_NAMED)
        return type;
    /* The x87 format has the size of a quadruple, but less precision. */
    if (c->combiner != MPI_COMBINER_F90_INTEGER &&
        size == (complex ? 2 : 1) * (int)sizeof(long double) && contents_number(c, 0) <= LDBL_DIG)
        return complex ? MPI_C_LONG_DOUBLE_COMPLEX : MPI_LONG_DOUBLE;
    MPI_Type_match_size(c->combiner == MPI_COMBINER_F90_INTEGER ? MPI_TYPECLASS_INTEGER
                        : complex                               ? MPI_TYPECLASS_COMPLEX
                                                                : MPI_TYPECLASS_REAL,
                        size, &type);
    return type;
}

static int compile_element(struct compiler *compiler, MPI_Datatype type, const struct contents *c,
                           struct shape *shape)
{
    int64_t offset = 0;
    int size, rc;

    MPI_Type_size(type, &size);
    shape->extent = size;
    if (size > 0 && (compiler->datarep || compiler->signature)) {
        int index = element_index(sized_type(type, c, size));

        if (index < 0)
            return weir_fail(compiler->err, MPI_ERR_TYPE,
                             "the datatype holds an element that only the native "
                             "representation can store");
        if (compiler->signature)
            offset = index * SIGNATURE_STEP;
        else if ((rc = datarep_size(compiler->datarep, index, &shape->extent, compiler->err)))
            return rc;
    }
    shape->layout = layout_block(offset, shape->extent);
    return MPI_SUCCESS;
}

static int compile_pair(struct compiler *compiler, const struct element_pair *pair,
                        struct shape *shape)
{
    struct shape first = { 0 }, second = { 0 };
    struct layout_list list = { 0 };
    int rc = compile(compiler, pair->first, &first);

    if (rc == MPI_SUCCESS)
        rc = compile(compiler, pair->second, &second);
    layout_list_add(&list, 0, first.layout);
    layout_list_add(&list, compiler->datarep ? first.extent : bytes(compiler, pair->second_offset),
                    second.layout);
    shape->layout = layout_list_finish(&list);
    shape->extent = first.extent + second.extent;
    return rc;
}

static void repeat(struct shape *shape, int64_t count, int64_t stride)
{
    int64_t reach = times(count - 1, stride);

    shape->layout = layout_loop(count, stride, shape->layout);
    shape->lower_bound = count ? bounded(shape->lower_bound + min64(reach, 0)) : 0;
    shape->extent = count ? bounded(shape->extent + max64(reach, -reach)) : 0;
}

/* Gathers the blocks of an indexed or struct type. */
struct blocks {
    struct layout_list list;
    int64_t lower, upper;
    struct shape element;
    struct weir_layout *repeated; /* the last block, which the next is likely to equal */
    int64_t repeats;
};

static void add_block(struct blocks *blocks, int64_t offset, int64_t length)
{
    const struct shape *element = &blocks->element;
    const struct weir_layout *layout = element->layout;
    int64_t reach = times(length - 1, element->extent);
    int64_t lower = bounded(bounded(offset) + element->lower_bound);

    if (length == 0)
        return;
    blocks->lower = min64(blocks->lower, bounded(lower + min64(reach, 0)));
    blocks->upper =
        max64(blocks->upper, bounded(bounded(lower + element->extent) + max64(reach, 0)));
    if (layout->kind == LAYOUT_BLOCK && layout->size == element->extent && layout->low == 0) {
        layout_list_add_extent(&blocks->list, offset, reach + layout->size);
        return;
    }
    if (!blocks->repeated || length != blocks->repeats) {
        weir_layout_destroy(blocks->repeated);
        blocks->repeated = layout_loop(length, element->extent, layout_retain(element->layout));
        blocks->repeats = length;
    }
    layout_list_add(&blocks->list, offset, layout_retain(blocks->repeated));
}

static void drop_element(struct blocks *blocks)
{
    weir_layout_destroy(blocks->element.layout);
    weir_layout_destroy(blocks->repeated);
    blocks->element.layout = blocks->repeated = NULL;
}

/* Whether the blocks only spell a vector out, which is then built without a list. */
static bool is_regular(const struct contents *c, int64_t count, int64_t displacements,
                       bool one_length)
{
    bool regular = count > 2 && c->type_count == 1;
    int64_t step = regular ? bounded(contents_number(c, displacements + 1)) -
                                 bounded(contents_number(c, displacements))
                           : 0;

    for (int64_t i = 1; i < count && regular; i++)
        regular = bounded(contents_number(c, displacements + i)) -
                          bounded(contents_number(c, displacements + i - 1)) ==
                      step &&
                  (one_length || contents_number(c, 1 + i) == contents_number(c, 1));
    return regular && contents_number(c, 1) > 0 && layout_in_range(step);
}

static int compile_blocks(struct compiler *compiler, const struct contents *c, struct shape *shape)
{
    bool one_length =
        c->combiner == MPI_COMBINER_INDEXED_BLOCK || c->combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool in_elements =
        c->combiner == MPI_COMBINER_INDEXED || c->combiner == MPI_COMBINER_INDEXED_BLOCK;
    int64_t count = contents_number(c, 0), displacements = one_length ? 2 : 1 + count;
    struct blocks blocks = { .lower = INT64_MAX, .upper = INT64_MIN };
    int rc = MPI_SUCCESS;
    bool regular = is_regular(c, count, displacements, one_length);

    for (int64_t i = 0; i < (regular ? 1 : count); i++) {
        if (i == 0 || (i < c->type_count && c->types[i] != c->types[i - 1])) {
            drop_element(&blocks);
            if ((rc = compile(compiler, c->types[i], &blocks.element)) != MPI_SUCCESS)
                break;
        }
        int64_t displacement = contents_number(c, displacements + i);

        add_block(&blocks,
                  in_elements ? times(displacement, blocks.element.extent)
                              : bytes(compiler, displacement),
                  contents_number(c, one_length ? 1 : 1 + i));
    }
    drop_element(&blocks);
    shape->layout = layout_list_finish(&blocks.list);
    if (blocks.lower != INT64_MAX) {
        shape->lower_bound = blocks.lower;
        shape->extent = bounded(blocks.upper - blocks.lower);
    }
    if (regular && rc == MPI_SUCCESS) {
        int64_t step = contents_number(c, displacements + 1) - contents_number(c, displacements);

        repeat(shape, count,
               in_elements ? times(step, blocks.element.extent) : bytes(compiler, step));
    }
    return rc;
}

/* The constructors that take one type. `shape` is that type's to begin with. */
static int wrap(struct compiler *compiler, const struct contents *c, struct shape *shape)
{
    int64_t extent = shape->extent;

    switch (c->combiner) {
    case MPI_COMBINER_DUP:
        break;
    case MPI_COMBINER_CONTIGUOUS:
        repeat(shape, contents_number(c, 0), extent);
        break;
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        repeat(shape, contents_number(c, 1), extent);
        repeat(shape, contents_number(c, 1) ? contents_number(c, 0) : 0,
               c->combiner == MPI_COMBINER_VECTOR ? times(contents_number(c, 2), extent)
                                                  : bytes(compiler, contents_number(c, 2)));
        break;
    case MPI_COMBINER_RESIZED:
        shape->lower_bound = bounded(contents_number(c, 0));
        shape->extent = bounded(contents_number(c, 1));
        break;
    case MPI_COMBINER_SUBARRAY:
        array_wrap_subarray(c, shape);
        break;
    case MPI_COMBINER_DARRAY:
        array_wrap_darray(c, shape);
        break;
    default:
        return weir_fail(compiler->err, MPI_ERR_TYPE, "the datatype has the unknown combiner %d",
                         c->combiner);
    }
    return MPI_SUCCESS;
}

static int compile_contents(struct compiler *compiler, MPI_Datatype type, const struct contents *c,
                            struct shape *shape)
{
    struct element_pair pair;
    int rc;

    switch (c->combiner) {
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT:
        return compile_blocks(compiler, c, shape);
    default:
        if (c->type_count == 0)
            return element_pair(type, &pair) ? compile_pair(compiler, &pair, shape)
                                             : compile_element(compiler, type, c, shape);
        rc = compile(compiler, c->types[0], shape);
        return rc == MPI_SUCCESS ? wrap(compiler, c, shape) : rc;
    }
}

static int explain(int error, struct weir_error *err)
{
    if (error == EOVERFLOW)
        return weir_fail(err, MPI_ERR_TYPE, "the datatype reaches 2^62 bytes");
    if (error == ELOOP)
        return weir_fail(err, MPI_ERR_TYPE, "the datatype is nested too deeply");
    return error_no_memory(err);
}

static int compile(struct compiler *compiler, MPI_Datatype type, struct shape *shape)
{
    struct contents contents;
    MPI_Count lower_bound, extent;

    *shape = (struct shape){ 0 };
    if (compiler->nesting == MOST_NESTING)
        return explain(ELOOP, compiler->err);
    compiler->nesting++;
    int rc = contents_get(type, &contents) ? compile_contents(compiler, type, &contents, shape)
                                           : error_no_memory(compiler->err);
    compiler->nesting--;
    if (rc == MPI_SUCCESS && !shape->layout)
        rc = explain(errno, compiler->err);
    contents_release(&contents);
    if (rc != MPI_SUCCESS) {
        weir_layout_destroy(shape->layout);
        shape->layout = NULL;
    } else if (compiler->signature) {
        shape->lower_bound = shape->extent = 0;
    } else if (!compiler->datarep) {
        /* Only the MPI knows how it pads and how it treats bounds that were set by hand.
         */
        MPI_Type_get_extent_x(type, &lower_bound, &extent);
        shape->lower_bound = bounded(lower_bound);
        shape->extent = bounded(extent);
    }
    return rc;
}

int type_compile(MPI_Datatype type, const struct datarep *datarep, struct shape *shape,
                 struct weir_error *err)
{
    return compile(&(struct compiler){ .datarep = datarep, .err = err }, type, shape);
}

int type_compile_signature(MPI_Datatype type, struct weir_layout **signature,
                           struct weir_error *err)
{
    struct shape shape;
    int rc = compile(&(struct compiler){ .signature = true, .err = err }, type, &shape);

    *signature = shape.layout;
    return rc;
}
