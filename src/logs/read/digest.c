#include "logs/read/digest.h"

#include <math.h>
#include <pthread.h>

#include "logs/analysis/grain.h"
#include "logs/read/activity.h"
#include "logs/read/naming.h"

static struct {
    const struct darshan_module *modules[DARSHAN_MODULES];
    enum layer layers[DARSHAN_MODULES];
    int unaligned_buffers;
    int independent, collective, split, nonblocking; /* each is followed by that of writes */
} at;

static void find_fields(void)
{
    const struct darshan_module *posix = darshan_module(DARSHAN_POSIX);
    const struct darshan_module *mpiio = darshan_module(DARSHAN_MPIIO);

    for (int id = 0; id < DARSHAN_MODULES; id++) {
        at.modules[id] = darshan_module(id);
        at.layers[id] = activity_layer(id);
    }
    activity_prepare();
    at.unaligned_buffers = darshan_field_index(posix, "MEM_NOT_ALIGNED");
    at.independent = darshan_field_index(mpiio, "INDEP_READS");
    at.collective = darshan_field_index(mpiio, "COLL_READS");
    at.split = darshan_field_index(mpiio, "SPLIT_READS");
    at.nonblocking = darshan_field_index(mpiio, "NB_READS");
}

void digest_start(struct digest *digest, struct run *run, const struct darshan_job *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_fields);
    *digest = (struct digest){ .run = run, .job = job };
    run->uid = job->uid;
    run->jobid = job->jobid;
    run->nprocs = job->nprocs;
    run->start = job->start;
    run->end = job->end >= job->start ? job->end : RUN_UNKNOWN;
    run->run_seconds = job->end >= job->start && job->run_seconds > 0 ? job->run_seconds : NAN;
    run->synthetic = strstr(job->metadata, "weir_synthetic=") != NULL;
    if (!run->exe) {
        naming_set(run, job->exe + strspn(job->exe, " "));
        run->version = run_text(job->version, -1);
    }
    memset(run->sides, 0, sizeof(run->sides));
    for (struct run_side *side = run->sides; side < run->sides + 2; side++)
        side->seconds = side->transfer_seconds = side->mpiio_seconds = NAN;
    run->costliest_seconds = 0;
    run->meta_calls = run->stdio_bytes = run->unaligned_calls = run->unaligned_buffers = 0;
    run->opens = run->syncs = run->mpiio_views = 0;
    free(run->bad_timers);
    run->bad_timers = NULL;
}

void digest_expect(struct digest *digest, int64_t files)
{
    weir_index_reserve(&digest->file_index, files);
    digest->files.at =
        weir_grow(digest->files.at, &digest->files.capacity, files, sizeof(*digest->files.at));
    digest->uses.at =
        weir_grow(digest->uses.at, &digest->uses.capacity, files, sizeof(*digest->uses.at));
}

static struct digest_file *file_of(struct digest *digest, uint64_t id)
{
    int64_t position = weir_index_add(&digest->file_index, id);

    if (position == digest->files.count)
        weir_push(&digest->files)->id = id;
    return &digest->files.at[position];
}

static void add_counts(struct digest *digest, enum darshan_module_id id,
                       const struct darshan_record *record, int way, struct digest_file *file)
{
    const struct darshan_roles *roles = &at.modules[id]->roles;
    struct run_side *side = &digest->run->sides[way];
    int64_t bytes = digest_count(record, roles->bytes[way]),
            calls = digest_count(record, roles->calls[way]);

    if (bytes == 0 && calls == 0 && id != DARSHAN_DAOS)
        return;
    int64_t bins[DARSHAN_BINS] = { 0 }, binned = 0;

    for (int bin = 0; bin < DARSHAN_BINS && roles->bins[way] >= 0; bin++)
        digest_sum(&binned, bins[bin] = digest_count(record, roles->bins[way] + bin));
    /* STDIO keeps no histogram. */
    if (roles->bins[way] < 0)
        bins[darshan_bin_of(bytes / max64(calls, 1))] = calls;
    for (int bin = 0; bin < DARSHAN_BINS; bin++) {
        digest_sum(&side->bins[bin], bins[bin]);
        if (id == DARSHAN_POSIX)
            digest_sum(&side->posix_bins[bin], bins[bin]);
    }
    digest_sum(&side->bytes, bytes);
    digest_sum(&side->calls, max64(calls, binned));
    digest_sum(&file->storage.calls[way], max64(binned - calls, 0));
    file->top_offset[way] =
        max64(file->top_offset[way], digest_count(record, roles->top_offset[way]));
    digest_sum(id == DARSHAN_STDIO ? &digest->run->stdio_bytes : &digest->stored_bytes[way], bytes);
    digest_sum(&side->posix_bytes, id == DARSHAN_POSIX ? bytes : 0);
}

struct mpiio_counts digest_mpiio_counts(const struct darshan_record *record, int way)
{
    return (struct mpiio_counts){
        digest_count(record, at.modules[DARSHAN_MPIIO]->roles.bytes[way]),
        digest_count(record, at.independent + way),
        digest_count(record, at.collective + way) + digest_count(record, at.split + way),
        digest_count(record, at.nonblocking + way),
    };
}

static void add_mpiio(struct run *run, const struct darshan_record *record)
{
    for (int way = 0; way < 2; way++) {
        struct run_side *side = &run->sides[way];
        struct mpiio_counts counts = digest_mpiio_counts(record, way);

        digest_sum(&side->mpiio_bytes, counts.bytes);
        digest_sum(&side->independent_calls, counts.independent);
        digest_sum(&side->collective_calls, counts.collective);
        digest_sum(&side->nonblocking_calls, counts.nonblocking);
    }
}

static void add_stored(struct digest *digest, enum darshan_module_id id,
                       const struct darshan_record *record, struct digest_file *file,
                       double slowest)
{
    const struct darshan_roles *roles = &at.modules[id]->roles;
    struct run *run = digest->run;

    file->first_rank = file->stored ? file->first_rank : (int32_t)record->rank;
    file->stored = true;
    file->shared |=
        record->rank == DARSHAN_ALL_RANKS ? run->nprocs > 1 : record->rank != file->first_rank;
    for (int way = 0; way < 2; way++) {
        add_counts(digest, id, record, way, file);
        if (id == DARSHAN_POSIX)
            run->sides[way].posix_summed_seconds += record->values[roles->time[way]].real;
    }
    if (id == DARSHAN_POSIX)
        digest_sum(&run->unaligned_buffers, digest_count(record, at.unaligned_buffers));
    if (slowest > file->slowest_seconds)
        file->slowest_seconds = slowest;
    if (slowest > run->costliest_seconds) {
        run->costliest_seconds = slowest;
        digest->costliest_id = record->id;
    }
}

static void add_to_library(struct digest *digest, enum darshan_module_id id,
                           const struct darshan_record *record, struct upper_layers *upper,
                           double slowest)
{
    if (id == DARSHAN_H5F && !upper->library)
        digest->hdf5_file_id = digest->hdf5_files++ ? 0 : record->id;
    upper->library = id == DARSHAN_H5F || id == DARSHAN_H5D ? "HDF5" : "PnetCDF";
    if (id != DARSHAN_H5D && id != DARSHAN_PNETCDF_VAR)
        return;
    int64_t position = weir_index_add(&digest->dataset_index, record->id);

    if (position == digest->dataset_seconds.count) {
        (void)weir_push(&digest->dataset_seconds);
        upper->layers[1].datasets++;
    }
    if ((digest->dataset_seconds.at[position] += fmax(slowest, 0)) > upper->dataset_seconds) {
        upper->dataset_seconds = digest->dataset_seconds.at[position];
        upper->dataset_id = record->id;
    }
}

static void add_use(struct digest *digest, enum darshan_module_id id,
                    const struct darshan_record *record, const struct record_time *time,
                    struct digest_file *file)
{
    int64_t slot = time->slot;

    if (digest->uses.count == INT32_MAX)
        return;
    if (slot < 0) {
        *weir_push(&digest->shared_uses) =
            (struct shared_use){ time->slowest_rank, time->summed_seconds, time->all_bytes,
                                 activity_squared_bytes(id, record, digest->run->nprocs) };
        slot = -digest->shared_uses.count;
    }
    *weir_push(&digest->uses) = (struct digest_use){ { (float)time->parts[0], (float)time->parts[1],
                                                       (float)time->parts[TIME_META] },
                                                     (float)time->bytes,
                                                     file->last_use,
                                                     (int32_t)slot,
                                                     at.layers[id] };
    file->last_use = (int32_t)digest->uses.count;
}

double digest_add(struct digest *digest, enum darshan_module_id id,
                  const struct darshan_record *record)
{
    enum layer layer = at.layers[id];
    uint64_t file_id = layer == LAYER_LIBRARY ? activity_file_id(id, record) : record->id;
    struct record_time time;
    bool sound = timing_add(&digest->timing, digest->run, id, at.modules[id], record, &time);
    double slowest = sound ? time.parts[0] + time.parts[1] + time.parts[TIME_META] : NAN;

    /* The first version of H5D does not name a dataset's file. */
    if (id == DARSHAN_H5D && file_id == 0 && (file_id = digest->hdf5_file_id) == 0)
        return slowest;
    struct digest_file *file = file_of(digest, file_id);

    if (layer != LAYER_STORAGE && !file->upper)
        *weir_push(&digest->uppers) = file->upper = weir_new(struct upper_layers, 1);
    activity_add(layer == LAYER_STORAGE ? &file->storage : &file->upper->layers[layer - 1], id,
                 record, record->rank == DARSHAN_ALL_RANKS ? digest->run->nprocs : 1, sound);
    if (sound)
        add_use(digest, id, record, &time, file);
    if (layer == LAYER_STORAGE)
        add_stored(digest, id, record, file, slowest);
    else if (layer == LAYER_MPIIO)
        add_mpiio(digest->run, record);
    else
        add_to_library(digest, id, record, file->upper, slowest);
    return slowest;
}

/* Some old releases kept offsets in 32 bits. */
static int64_t extent_of(const struct digest_file *file, int way)
{
    return file->top_offset[way] > 0 && file->top_offset[way] != INT32_MAX
               ? file->top_offset[way] + 1
               : 0;
}

int64_t digest_file_size(const struct digest_file *file)
{
    const struct activity *mpiio = file->upper ? file->upper->layers : NULL;
    int64_t size = max64(extent_of(file, DARSHAN_READ), extent_of(file, DARSHAN_WRITE));

    if (file->top_offset[0] == INT32_MAX || file->top_offset[1] == INT32_MAX)
        return 0;
    /* No offsets are known of what POSIX missed. */
    return mpiio && file->storage.bytes[DARSHAN_WRITE] < mpiio->bytes[DARSHAN_WRITE] / 2
               ? max64(size, mpiio->bytes[DARSHAN_WRITE])
               : size;
}

static void finish_file(struct run *run, const struct digest_file *file)
{
    const struct activity *a = &file->storage, *mpiio = file->upper ? file->upper->layers : a;

    run->files += file->stored;
    digest_sum(&run->opens, a->opens);
    digest_sum(&run->meta_calls, a->opens + a->stats);
    digest_sum(&run->syncs, max64(a->syncs, mpiio->syncs));
    digest_sum(&run->unaligned_calls, a->unaligned_calls);
    digest_sum(&run->mpiio_views, mpiio->views);
    for (int way = 0; way < 2; way++) {
        struct run_side *side = &run->sides[way];

        digest_sum(&side->random_calls, a->backward_calls[way]);
        if (a->bytes[way] == 0)
            continue;
        *(file->shared ? &side->shared_files : &side->unique_files) += 1;
        digest_sum(&side->shared_small_calls, file->shared ? a->small_calls[way] : 0);
        if (extent_of(file, way) > 0)
            digest_sum(&side->repeated_bytes, max64(a->bytes[way] - extent_of(file, way), 0));
    }
}

void digest_finish(struct digest *digest)
{
    timing_finish(&digest->timing, digest->run);
    digest->run->files = 0;
    WEIR_EACH (file, &digest->files)
        finish_file(digest->run, file);
    for (int i = 0; i < digest->job->mount_count; i++)
        digest->has_network |= grain_is_network(digest->job->mounts[i].type);
}

void digest_release(struct digest *digest)
{
    WEIR_EACH (upper, &digest->uppers)
        free(*upper);
    free(digest->uppers.at);
    timing_release(&digest->timing);
    free(digest->file_index.slots);
    free(digest->files.at);
    free(digest->uses.at);
    free(digest->shared_uses.at);
    free(digest->dataset_index.slots);
    free(digest->dataset_seconds.at);
}

struct digest_file *digest_file(const struct digest *digest, uint64_t id)
{
    int64_t position = weir_index_find(&digest->file_index, id);

    return position < 0 ? NULL : &digest->files.at[position];
}
