#include "mpiio/types/stage.h"

#include "common/scratch.h"
#include "common/units.h"
#include "mpiio/error.h"
#include "mpiio/types/compile.h"
#include "mpiio/types/device.h"
#include "mpiio/types/external32.h"

#define SLICE_BYTES (4 * MIB)

enum {
    ENOUGH = -1
};

int stage_open(struct stage *stage, int64_t count, struct weir_error *err)
{
    int rc;

    stage->native = weir_scratch_take(SLICE_BYTES);
    stage->stored = stage->datarep ? weir_scratch_take(SLICE_BYTES) : stage->native;
    if (!stage->native || !stage->stored)
        return error_no_memory(err);
    if (!stage->datarep)
        return MPI_SUCCESS;
    if ((rc = type_compile_signature(stage->type, &stage->signature, err)) != MPI_SUCCESS)
        return rc;
    stage->signature = layout_loop(count, 0, stage->signature);
    return stage->signature ? MPI_SUCCESS : error_no_memory(err);
}

void stage_close(struct stage *stage)
{
    if (stage->datarep)
        weir_scratch_return(stage->stored, SLICE_BYTES);
    weir_scratch_return(stage->native, SLICE_BYTES);
    weir_layout_destroy(stage->signature);
}

/* One pass over the elements of a slice. */
struct pass {
    const struct stage *stage;
    int64_t file_limit;
    bool converting;
    struct amount amount;
    struct weir_error *err;
};

static int convert(const struct pass *pass, const struct element *element, int64_t items)
{
    char *native = pass->stage->native + pass->amount.native_bytes;
    char *external = pass->stage->stored + pass->amount.file_bytes;
    char name[MPI_MAX_OBJECT_NAME];
    int length;

    if (pass->stage->direction == DIRECTION_WRITE
            ? external32_encode(element, external, native, items)
            : external32_decode(element, native, external, items))
        return MPI_SUCCESS;
    MPI_Type_get_name(element->type, name, &length);
    return weir_fail(pass->err, MPI_ERR_CONVERSION,
                     "a value does not fit: external32 gives %s %d bytes; use a type of fixed size",
                     name, element->external32_bytes);
}

static int take_elements(void *context, const struct run *run)
{
    struct pass *pass = context;
    int rc = MPI_SUCCESS;

    /* A stride other than zero steps from one kind of element to another. */
    for (int64_t i = 0; i < (run->stride ? run->count : 1) && rc == MPI_SUCCESS; i++) {
        int index = (int)((run->offset + i * run->stride) / SIGNATURE_STEP);
        const struct element *element = element_at(index);
        int64_t offered = run->stride ? 1 : run->count, size;

        if ((rc = datarep_size(pass->stage->datarep, index, &size, pass->err)) != MPI_SUCCESS)
            break;
        int64_t items = min64(min64(offered, (pass->file_limit - pass->amount.file_bytes) / size),
                              (SLICE_BYTES - pass->amount.native_bytes) / run->size);

        if (pass->converting)
            rc = convert(pass, element, items);
        pass->amount.native_bytes += items * run->size;
        pass->amount.file_bytes += items * size;
        pass->amount.items += items;
        if (rc == MPI_SUCCESS && items < offered)
            rc = ENOUGH;
    }
    return rc;
}

/* Sets the slice to the whole elements that fit in `file_limit` bytes of the file. */
static int pass_over(struct stage *stage, int64_t file_limit, bool converting,
                     struct weir_error *err)
{
    int64_t rest = stage->memory.size - stage->done.native_bytes;
    struct pass pass = { stage, file_limit, converting, { 0 }, err };
    int rc = MPI_SUCCESS;

    if (stage->datarep)
        rc = selection_walk(
            &(struct selection){ stage->signature, 0, stage->done.native_bytes, rest },
            take_elements, &pass);
    else
        pass.amount.native_bytes = pass.amount.file_bytes = min64(rest, file_limit);
    stage->slice = pass.amount;
    return rc == ENOUGH ? MPI_SUCCESS : rc;
}

static int pack_slice(const struct stage *stage, char *packed, struct weir_error *err)
{
    enum pack_way way = stage->direction == DIRECTION_WRITE ? PACK : UNPACK;
    struct selection part =
        selection_slice(&stage->memory, stage->done.native_bytes, stage->slice.native_bytes);

    if (stage->device)
        return device_pack(stage->comm, &part, packed, way, err);
    selection_pack(&part, packed, way);
    return MPI_SUCCESS;
}

/* Between the program's buffer and `stored`. */
static int translate(struct stage *stage, struct weir_error *err)
{
    const struct datarep *datarep = stage->datarep;
    int rc = MPI_SUCCESS;

    if (stage->slice.file_bytes == 0)
        return rc;
    if (datarep && datarep->convert[stage->direction])
        return datarep_call(datarep, stage->direction, stage->buffer, stage->type,
                            stage->done.items, stage->slice.items, stage->stored, err);
    if (datarep && datarep->extent && stage->slice.file_bytes != stage->slice.native_bytes)
        return weir_fail(err, MPI_ERR_CONVERSION,
                         "'%s' changes sizes but has no function to %s with", datarep->name,
                         direction_name(stage->direction));
    if (!datarep || datarep->extent)
        return pack_slice(stage, stage->stored, err);
    if (stage->direction == DIRECTION_WRITE)
        rc = pack_slice(stage, stage->native, err);
    if (rc == MPI_SUCCESS)
        rc = pass_over(stage, stage->slice.file_bytes, true, err);
    if (rc == MPI_SUCCESS && stage->direction == DIRECTION_READ)
        rc = pack_slice(stage, stage->native, err);
    return rc;
}

int stage_begin_slice(struct stage *stage, struct weir_error *err)
{
    int rc = pass_over(stage, SLICE_BYTES, false, err);

    return rc == MPI_SUCCESS && stage->direction == DIRECTION_WRITE ? translate(stage, err) : rc;
}

int stage_end_slice(struct stage *stage, int64_t file_bytes, struct weir_error *err)
{
    int rc = MPI_SUCCESS;

    if (file_bytes < stage->slice.file_bytes)
        rc = pass_over(stage, file_bytes, false, err);
    if (rc == MPI_SUCCESS && stage->direction == DIRECTION_READ)
        rc = translate(stage, err);
    stage->done.native_bytes += stage->slice.native_bytes;
    stage->done.file_bytes += stage->slice.file_bytes;
    stage->done.items += stage->slice.items;
    return rc;
}
