#include "logs/read/digest.h"

#include <math.h>
#include <pthread.h>

#include "logs/analysis/grain.h"
#include "logs/read/naming.h"

static struct {
    const struct darshan_module *modules[DARSHAN_MODULES];
    int opens[DARSHAN_MODULES], stats[DARSHAN_MODULES];
    int unaligned_calls, unaligned_buffers;
    int independent, collective, split, nonblocking; /* each is followed by that of writes */
} at;

static void find_fields(void)
{
    const struct darshan_module *posix = darshan_module(DARSHAN_POSIX);
    const struct darshan_module *mpiio = darshan_module(DARSHAN_MPIIO);

    for (int id = 0; id < DARSHAN_MODULES; id++) {
        at.modules[id] = darshan_module(id);
        at.opens[id] = darshan_field_index(darshan_module(id), "OPENS");
        at.stats[id] = darshan_field_index(darshan_module(id), "STATS");
    }
    at.unaligned_calls = darshan_field_index(posix, "FILE_NOT_ALIGNED");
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
    free(run->bad_timers);
    run->bad_timers = NULL;
}

void digest_expect(struct digest *digest, int64_t files)
{
    weir_index_reserve(&digest->file_index, files);
    digest->files.at =
        weir_grow(digest->files.at, &digest->files.capacity, files, sizeof(*digest->files.at));
}

static struct digest_file *file_of(struct digest *digest, const struct darshan_record *record)
{
    int64_t position = weir_index_add(&digest->file_index, record->id);

    if (position == digest->files.count)
        weir_push(&digest->files)->first_rank = record->rank;
    struct digest_file *file = &digest->files.at[position];

    file->shared |= record->rank == DARSHAN_ALL_RANKS ? digest->run->nprocs > 1
                                                      : record->rank != file->first_rank;
    return file;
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
    int64_t ranks = record->rank == DARSHAN_ALL_RANKS ? digest->run->nprocs : 1;
    int64_t bins[DARSHAN_BINS] = { 0 }, binned = 0;

    digest->files_with_bytes += bytes > 0 && file->bytes[0] + file->bytes[1] == 0;
    for (int bin = 0; bin < DARSHAN_BINS && roles->bins[way] >= 0; bin++)
        digest_sum(&binned, bins[bin] = digest_count(record, roles->bins[way] + bin));
    /* STDIO keeps no histogram. */
    if (roles->bins[way] < 0)
        bins[darshan_bin_of(bytes / max64(calls, 1))] = calls;
    for (int bin = 0; bin < DARSHAN_BINS; bin++) {
        digest_sum(&side->bins[bin], bins[bin]);
        if (id == DARSHAN_POSIX)
            digest_sum(&side->posix_bins[bin], bins[bin]);
        if (id == DARSHAN_POSIX && bin < GRAIN_SMALL_BINS)
            digest_sum(&file->small_calls[way], bins[bin]);
    }
    digest_sum(&side->bytes, bytes);
    digest_sum(&side->calls, max64(calls, binned));
    digest_sum(&file->bytes[way], bytes);
    digest_sum(&file->calls[way], max64(calls, binned));
    digest_sum(&file->users[way], ranks);
    file->top_offset[way] =
        max64(file->top_offset[way], digest_count(record, roles->top_offset[way]));
    digest_sum(id == DARSHAN_STDIO ? &digest->run->stdio_bytes : &digest->stored_bytes[way], bytes);
    if (id != DARSHAN_POSIX)
        return;
    digest_sum(&side->posix_bytes, bytes);
    /* The first access after an open is never counted as sequential. */
    int64_t firsts = max64(ranks, digest_count(record, at.opens[id]));

    digest_sum(&side->random_calls,
               max64(calls - digest_count(record, roles->sequential[way]) - firsts, 0));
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

double digest_add(struct digest *digest, enum darshan_module_id id,
                  const struct darshan_record *record)
{
    const struct darshan_roles *roles = &at.modules[id]->roles;
    struct run *run = digest->run;
    double slowest = timing_add(&digest->timing, run, id, at.modules[id], record);

    if (id == DARSHAN_MPIIO) {
        add_mpiio(run, record);
        return slowest;
    }
    struct digest_file *file = file_of(digest, record);

    for (int way = 0; way < 2; way++) {
        double seconds = record->values[roles->time[way]].real;

        add_counts(digest, id, record, way, file);
        run->sides[way].posix_summed_seconds += id == DARSHAN_POSIX ? seconds : 0;
        file->summed_seconds += isnan(slowest) ? 0 : seconds;
    }
    digest_sum(&run->meta_calls, digest_count(record, at.opens[id]));
    digest_sum(&run->meta_calls, digest_count(record, at.stats[id]));
    if (id == DARSHAN_POSIX) {
        digest_sum(&run->unaligned_calls, digest_count(record, at.unaligned_calls));
        digest_sum(&run->unaligned_buffers, digest_count(record, at.unaligned_buffers));
    }
    if (slowest > file->slowest_seconds)
        file->slowest_seconds = slowest;
    if (slowest > run->costliest_seconds) {
        run->costliest_seconds = slowest;
        digest->costliest_id = record->id;
    }
    return slowest;
}

static void finish_files(struct digest *digest)
{
    digest->run->files = digest->files.count;
    WEIR_EACH (file, &digest->files)
        for (int way = 0; way < 2; way++) {
            struct run_side *side = &digest->run->sides[way];

            if (file->bytes[way] == 0)
                continue;
            *(file->shared ? &side->shared_files : &side->unique_files) += 1;
            digest_sum(&side->shared_small_calls, file->shared ? file->small_calls[way] : 0);
            /* Some old releases kept offsets in 32 bits. */
            if (file->top_offset[way] > 0 && file->top_offset[way] != INT32_MAX)
                digest_sum(&side->repeated_bytes,
                           max64(file->bytes[way] - file->top_offset[way] - 1, 0));
        }
}

void digest_finish(struct digest *digest)
{
    timing_finish(&digest->timing, digest->run);
    finish_files(digest);
}

void digest_release(struct digest *digest)
{
    timing_release(&digest->timing);
    free(digest->file_index.slots);
    free(digest->files.at);
}

struct digest_file *digest_file(const struct digest *digest, uint64_t id)
{
    int64_t position = weir_index_find(&digest->file_index, id);

    return position < 0 ? NULL : &digest->files.at[position];
}
