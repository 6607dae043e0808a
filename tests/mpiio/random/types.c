/* Each builder wraps a child whose copies do not overlap, and keeps that so for the result. */
#include "random/types.h"

#include "harness/harness.h"

enum {
    MOST_BLOCKS = 40,
    MOST_DEPTH = 4,
};

struct recipe {
    const struct type_rules *rules;
    MPI_Datatype child;
    struct type_shape shape; /* of the child */
    int room;                /* how many children fit into the span */
    int depth;
};

static MPI_Datatype build(const struct type_rules *rules, int depth, int64_t span_bytes);

int64_t random_between(uint64_t *random, int64_t low, int64_t high)
{
    return high <= low ? low : low + (int64_t)(random_next(random) % (uint64_t)(high - low + 1));
}

int64_t random_magnitude(uint64_t *random, int64_t high)
{
    int64_t limit = high < 2 ? 1 : high >> random_between(random, 0, 63 - __builtin_clzll(high));

    return random_between(random, (limit + 1) / 2, limit);
}

struct type_shape type_shape(MPI_Datatype type)
{
    struct type_shape shape;
    MPI_Aint unused;
    MPI_Count size;

    MPI_Type_size_x(type, &size);
    shape.size = size;
    MPI_Type_get_extent(type, &unused, &shape.extent);
    MPI_Type_get_true_extent(type, &shape.first, &shape.end);
    /* Open MPI gives an empty type bounds at the ends of the range. */
    shape.first = size ? shape.first : 0;
    shape.end = size ? shape.first + shape.end : 0;
    return shape;
}

static int between(const struct type_rules *rules, int low, int high)
{
    return (int)random_between(rules->random, low, high);
}

static bool one_in(const struct type_rules *rules, int chances)
{
    return between(rules, 1, chances) == 1;
}

static int up_to(const struct type_rules *rules, int high)
{
    return (int)random_magnitude(rules->random, high);
}

static MPI_Aint whole_cells(const struct type_rules *rules, MPI_Aint bytes)
{
    return (bytes + rules->cell_bytes - 1) / rules->cell_bytes * rules->cell_bytes;
}

static MPI_Aint gap_bytes(const struct type_rules *rules)
{
    return one_in(rules, 3) ? 0 : rules->cell_bytes * up_to(rules, 9);
}

static int direction(const struct type_rules *rules)
{
    return !rules->ascending && one_in(rules, 3) ? -1 : 1;
}

static void release(MPI_Datatype type)
{
    int counts[3];
    int combiner;

    MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        MPI_Type_free(&type);
}

static void contiguous(const struct recipe *recipe, MPI_Datatype *out)
{
    MPI_Type_contiguous(up_to(recipe->rules, recipe->room), recipe->child, out);
}

static void duplicate(const struct recipe *recipe, MPI_Datatype *out)
{
    MPI_Type_dup(recipe->child, out);
}

static void resized(const struct recipe *recipe, MPI_Datatype *out)
{
    const struct type_rules *rules = recipe->rules;
    MPI_Aint lower_bound = between(rules, -2, 2) * rules->cell_bytes;
    MPI_Aint span = whole_cells(rules, recipe->shape.end - recipe->shape.first);

    MPI_Type_create_resized(recipe->child, lower_bound, span + gap_bytes(rules), out);
}

static void vector(const struct recipe *recipe, MPI_Datatype *out)
{
    const struct type_rules *rules = recipe->rules;
    int stride = up_to(rules, recipe->room);
    int length = one_in(rules, 2) ? up_to(rules, stride) : between(rules, 1, stride);
    int count = up_to(rules, recipe->room / stride);
    /* Open MPI 4 takes a stride of -1 byte for +1, so its MPI_Pack could not judge that. */
    int sign = stride * recipe->shape.extent == 1 ? 1 : direction(rules);

    if (one_in(rules, 2))
        MPI_Type_vector(count, length, sign * stride, recipe->child, out);
    else
        MPI_Type_create_hvector(count, length,
                                sign * (stride * recipe->shape.extent + gap_bytes(rules)),
                                recipe->child, out);
}

struct blocks {
    int count;
    int lengths[MOST_BLOCKS];
    int starts[MOST_BLOCKS];
    MPI_Aint start_bytes[MOST_BLOCKS];
    MPI_Datatype types[MOST_BLOCKS];
};

/* Where order is free, the n-th block in memory may be any block of the type. */
static void choose_order(const struct type_rules *rules, int count, int *order)
{
    bool shuffled = !rules->ascending && one_in(rules, 2);

    for (int i = 0; i < count; i++) {
        int other = shuffled ? between(rules, 0, i) : i;

        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}

static void indexed(const struct recipe *recipe, MPI_Datatype *out)
{
    const struct type_rules *rules = recipe->rules;
    int count = up_to(rules, recipe->room < MOST_BLOCKS ? recipe->room : MOST_BLOCKS);
    int longest = up_to(rules, recipe->room / count);
    bool equal_lengths = one_in(rules, 2);
    struct blocks blocks;
    int order[MOST_BLOCKS];
    MPI_Aint gaps = 0;
    int at = direction(rules) < 0 ? -longest : 0;

    choose_order(rules, count, order);
    for (int i = 0; i < count; i++) {
        int length = equal_lengths ? longest : between(rules, i == count / 2, longest);

        at += one_in(rules, 2) ? 0 : up_to(rules, longest);
        gaps += gap_bytes(rules);
        blocks.lengths[order[i]] = length;
        blocks.starts[order[i]] = at;
        blocks.start_bytes[order[i]] = at * recipe->shape.extent + gaps;
        at += length;
    }
    bool in_bytes = one_in(rules, 2);
    if (equal_lengths && in_bytes)
        MPI_Type_create_hindexed_block(count, longest, blocks.start_bytes, recipe->child, out);
    else if (equal_lengths)
        MPI_Type_create_indexed_block(count, longest, blocks.starts, recipe->child, out);
    else if (in_bytes)
        MPI_Type_create_hindexed(count, blocks.lengths, blocks.start_bytes, recipe->child, out);
    else
        MPI_Type_indexed(count, blocks.lengths, blocks.starts, recipe->child, out);
}

static void structure(const struct recipe *recipe, MPI_Datatype *out)
{
    const struct type_rules *rules = recipe->rules;
    int count = between(rules, 1, 4);
    int64_t share_bytes = recipe->room * recipe->shape.extent / count;
    struct blocks blocks;
    int order[MOST_BLOCKS];
    MPI_Aint at = 0;

    choose_order(rules, count, order);
    for (int i = 0; i < count; i++) {
        MPI_Datatype type = i ? build(rules, recipe->depth - 1, share_bytes) : recipe->child;
        struct type_shape shape = type_shape(type);
        int length = i && one_in(rules, 5) ? 0 : up_to(rules, (int)(share_bytes / shape.extent));

        at += gap_bytes(rules);
        blocks.types[order[i]] = type;
        blocks.lengths[order[i]] = length;
        blocks.start_bytes[order[i]] = at - shape.first;
        at += length * shape.extent;
    }
    MPI_Type_create_struct(count, blocks.lengths, blocks.start_bytes, blocks.types, out);
    for (int i = 1; i < count; i++)
        release(blocks.types[order[i]]);
}

/* Returns the number of dimensions. */
static int choose_array(const struct recipe *recipe, int *sizes, int *order)
{
    int dimensions = between(recipe->rules, 1, 3);
    int room = recipe->room;

    for (int i = 0; i < dimensions; room /= sizes[i++])
        sizes[i] = up_to(recipe->rules, room < 300 ? room : 300);
    *order = one_in(recipe->rules, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    return dimensions;
}

static void subarray(const struct recipe *recipe, MPI_Datatype *out)
{
    int sizes[3], parts[3], starts[3];
    int order;
    int dimensions = choose_array(recipe, sizes, &order);

    for (int i = 0; i < dimensions; i++) {
        parts[i] = between(recipe->rules, 1, sizes[i]);
        starts[i] = between(recipe->rules, 0, sizes[i] - parts[i]);
    }
    MPI_Type_create_subarray(dimensions, sizes, parts, starts, order, recipe->child, out);
}

/* MPICH 3 and Intel MPI pack some cyclic arrays wrongly, so they could not judge one. */
#if defined(MPICH) && MPI_VERSION < 4
#define CYCLIC MPI_DISTRIBUTE_BLOCK
#else
#define CYCLIC MPI_DISTRIBUTE_CYCLIC
#endif

static void darray(const struct recipe *recipe, MPI_Datatype *out)
{
    static const int kinds[] = { MPI_DISTRIBUTE_BLOCK, CYCLIC, MPI_DISTRIBUTE_NONE };
    const struct type_rules *rules = recipe->rules;
    int sizes[3], distributions[3], blocks[3], grid[3];
    int order;
    int dimensions = choose_array(recipe, sizes, &order);
    int processes = 1;

    for (int i = 0; i < dimensions; i++) {
        distributions[i] = kinds[between(rules, 0, 2)];
        grid[i] = distributions[i] == MPI_DISTRIBUTE_NONE ? 1 : between(rules, 1, 3);
        blocks[i] = between(rules, 1, 4);
        if (distributions[i] == MPI_DISTRIBUTE_BLOCK)
            blocks[i] += (sizes[i] - 1) / grid[i];
        if (one_in(rules, 2))
            blocks[i] = MPI_DISTRIBUTE_DFLT_DARG;
        processes *= grid[i];
    }
    MPI_Type_create_darray(processes, between(rules, 0, processes - 1), dimensions, sizes,
                           distributions, blocks, grid, order, recipe->child, out);
}

/* Memory holds records of variables; the type takes one variable after the other. */
static void transposed(const struct recipe *recipe, MPI_Datatype *out)
{
    int variables = between(recipe->rules, 2, 24);
    int records = up_to(recipe->rules, recipe->room / variables);
    MPI_Datatype variable;

    MPI_Type_vector(records, 1, variables, recipe->child, &variable);
    MPI_Type_create_hvector(between(recipe->rules, 2, variables), 1, recipe->shape.extent, variable,
                            out);
    MPI_Type_free(&variable);
}

/* Open MPI 5 rounds a stride down to whole complex numbers, so its MPI_Pack could not judge one. */
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5
#define WIDE_TYPE MPI_INT64_T
#else
#define WIDE_TYPE MPI_C_DOUBLE_COMPLEX
#endif

static MPI_Datatype leaf(const struct type_rules *rules)
{
    const MPI_Datatype any[] = { MPI_BYTE,      MPI_CHAR,     MPI_SHORT,     MPI_INT,
                                 MPI_DOUBLE,    WIDE_TYPE,    MPI_2INT,      MPI_FLOAT_INT,
                                 MPI_SHORT_INT, MPI_LONG_INT, MPI_DOUBLE_INT };
    MPI_Datatype type = rules->element;

    if (type == MPI_DATATYPE_NULL)
        return any[between(rules, 0, LENGTH(any) - 1)];
    if (rules->overlapping && one_in(rules, 2))
        MPI_Type_create_hvector(between(rules, 2, 3), 1, 0, rules->element, &type);
    if (type_shape(type).extent == rules->cell_bytes)
        return type;

    MPI_Datatype cell = type_spaced(1, type, rules->cell_bytes);
    release(type);
    return cell;
}

static MPI_Datatype build(const struct type_rules *rules, int depth, int64_t span_bytes)
{
    static void (*const builders[])(const struct recipe *, MPI_Datatype *) = {
        contiguous, duplicate, resized,  vector, vector,     indexed,
        indexed,    structure, subarray, darray, transposed,
    };
    MPI_Datatype type = MPI_DATATYPE_NULL;

    if (depth == 0)
        return leaf(rules);
    int64_t child_bytes = random_magnitude(rules->random, span_bytes);
    struct recipe recipe = { rules, build(rules, depth - 1, child_bytes), .depth = depth };
    recipe.shape = type_shape(recipe.child);
    recipe.room = (int)(span_bytes / recipe.shape.extent) + 1;
    builders[between(rules, 0, LENGTH(builders) - 1 - rules->ascending)](&recipe, &type);

    struct type_shape shape = type_shape(type);
    if (shape.size == 0) {
        MPI_Type_free(&type);
        return recipe.child;
    }
    release(recipe.child);
    if (shape.extent >= shape.end - shape.first)
        return type;
    recipe.child = type;
    recipe.shape = shape;
    resized(&recipe, &type);
    release(recipe.child);
    return type;
}

MPI_Datatype type_random(const struct type_rules *rules, int64_t span_bytes)
{
    MPI_Datatype built = build(rules, between(rules, 0, MOST_DEPTH), span_bytes);
    MPI_Datatype type;

    MPI_Type_dup(built, &type);
    release(built);
    return type_committed(type);
}
