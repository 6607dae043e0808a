#include "logs/read/digest.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>

#include "common/units.h"

/* No real counter comes near this, and no sum of a few can overflow. */
#define LARGEST_COUNT (INT64_C(1) << 58)

enum {
    SMALL_BINS = 4
};

static const int64_t BIN_LIMITS[DARSHAN_BINS] = {
    100, KIB, 10 * KIB, 100 * KIB, MIB, 4 * MIB, 10 * MIB, 100 * MIB, GIB, INT64_MAX
};

static struct {
    const struct darshan_module *modules[DARSHAN_MODULES];
    int meta_calls[DARSHAN_MODULES][2];
    int unaligned_calls, unaligned_buffers;
    int independent, collective, split, nonblocking; /* each is followed by that of writes */
} at;

static void find_fields(void)
{
    const struct darshan_module *posix = darshan_module(DARSHAN_POSIX);
    const struct darshan_module *mpiio = darshan_module(DARSHAN_MPIIO);

    for (int id = 0; id < DARSHAN_MODULES; id++) {
        at.modules[id] = darshan_module(id);
        at.meta_calls[id][0] = darshan_field_index(darshan_module(id), "OPENS");
        at.meta_calls[id][1] = darshan_field_index(darshan_module(id), "STATS");
    }
    at.unaligned_calls = darshan_field_index(posix, "FILE_NOT_ALIGNED");
    at.unaligned_buffers = darshan_field_index(posix, "MEM_NOT_ALIGNED");
    at.independent = darshan_field_index(mpiio, "INDEP_READS");
    at.collective = darshan_field_index(mpiio, "COLL_READS");
    at.split = darshan_field_index(mpiio, "SPLIT_READS");
    at.nonblocking = darshan_field_index(mpiio, "NB_READS");
}

static int64_t count_at(const struct darshan_record *record, int index)
{
    return index < 0 ? 0 : min64(max64(record->values[index].number, 0), LARGEST_COUNT);
}

static void add(int64_t *total, int64_t count)
{
    *total = min64(*total + count, LARGEST_COUNT);
}

static char *application(const char *word, int64_t uid)
{
    char *name = run_text(word, (int)strcspn(word, " \t"));
    char *app = weir_print("%s_%" PRId64, *name ? name : "unknown", uid);

    free(name);
    return app;
}

static const char *after_last_slash(const char *text, size_t length)
{
    const char *slash = memrchr(text, '/', length);

    return slash ? slash + 1 : text;
}

/* Darshan names a log USER_PROGRAM_idJOB..., and both may hold underscores. */
static char *user_of(const struct run *run)
{
    char *marker = weir_print("_%.*s_id", (int)(strrchr(run->app, '_') - run->app), run->app);
    const char *end = strstr(run->file, marker);

    free(marker);
    return end && end > run->file ? run_text(run->file, (int)(end - run->file))
                                  : weir_print("%" PRId64, run->uid);
}

void digest_start(struct digest *digest, struct run *run, const struct darshan_job *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *command = job->exe + strspn(job->exe, " ");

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
        run->exe = run_text(command, -1);
        run->version = run_text(job->version, -1);
        run->app = application(after_last_slash(command, strcspn(command, " \t")), job->uid);
        run->lion_app = application(after_last_slash(command, strlen(command)), job->uid);
        run->user = user_of(run);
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
    int64_t bytes = count_at(record, roles->bytes[way]),
            calls = count_at(record, roles->calls[way]);

    if (bytes == 0 && calls == 0 && id != DARSHAN_DAOS)
        return;
    int64_t ranks = record->rank == DARSHAN_ALL_RANKS ? digest->run->nprocs : 1;
    int64_t bins[DARSHAN_BINS] = { 0 }, binned = 0;
    int mean_bin = 0;

    digest->files_with_bytes += bytes > 0 && file->bytes[0] + file->bytes[1] == 0;
    for (int bin = 0; bin < DARSHAN_BINS && roles->bins[way] >= 0; bin++)
        add(&binned, bins[bin] = count_at(record, roles->bins[way] + bin));
    /* STDIO keeps no histogram. */
    while (roles->bins[way] < 0 && bytes / max64(calls, 1) > BIN_LIMITS[mean_bin])
        mean_bin++;
    bins[mean_bin] += roles->bins[way] < 0 ? calls : 0;
    for (int bin = 0; bin < DARSHAN_BINS; bin++) {
        add(&side->bins[bin], bins[bin]);
        if (id == DARSHAN_POSIX)
            add(&side->posix_bins[bin], bins[bin]);
        if (id == DARSHAN_POSIX && bin < SMALL_BINS)
            add(&file->small_calls[way], bins[bin]);
    }
    add(&side->bytes, bytes);
    add(&side->calls, max64(calls, binned));
    add(&file->bytes[way], bytes);
    add(&file->users[way], ranks);
    file->top_offset[way] = max64(file->top_offset[way], count_at(record, roles->top_offset[way]));
    if (id == DARSHAN_STDIO)
        add(&digest->run->stdio_bytes, bytes);
    if (id != DARSHAN_POSIX)
        return;
    add(&side->posix_bytes, bytes);
    /* The first access after an open is never counted as sequential. */
    int64_t firsts = max64(ranks, count_at(record, at.meta_calls[id][0]));

    add(&side->random_calls, max64(calls - count_at(record, roles->sequential[way]) - firsts, 0));
}

static void add_mpiio(struct run *run, const struct darshan_record *record)
{
    for (int way = 0; way < 2; way++) {
        struct run_side *side = &run->sides[way];

        add(&side->mpiio_bytes, count_at(record, at.modules[DARSHAN_MPIIO]->roles.bytes[way]));
        add(&side->independent_calls, count_at(record, at.independent + way));
        add(&side->collective_calls,
            count_at(record, at.collective + way) + count_at(record, at.split + way));
        add(&side->nonblocking_calls, count_at(record, at.nonblocking + way));
    }
}

void digest_add(struct digest *digest, enum darshan_module_id id,
                const struct darshan_record *record)
{
    const struct darshan_roles *roles = &at.modules[id]->roles;
    struct run *run = digest->run;
    double slowest = timing_add(&digest->timing, run, id, at.modules[id], record);

    if (id == DARSHAN_MPIIO) {
        add_mpiio(run, record);
        return;
    }
    struct digest_file *file = file_of(digest, record);

    for (int way = 0; way < 2; way++) {
        double seconds = record->values[roles->time[way]].real;

        add_counts(digest, id, record, way, file);
        add(&run->meta_calls, count_at(record, at.meta_calls[id][way]));
        run->sides[way].posix_summed_seconds += id == DARSHAN_POSIX ? seconds : 0;
        file->summed_seconds += isnan(slowest) ? 0 : seconds;
    }
    if (id == DARSHAN_POSIX) {
        add(&run->unaligned_calls, count_at(record, at.unaligned_calls));
        add(&run->unaligned_buffers, count_at(record, at.unaligned_buffers));
    }
    if (slowest > file->slowest_seconds)
        file->slowest_seconds = slowest;
    if (slowest > run->costliest_seconds) {
        run->costliest_seconds = slowest;
        digest->costliest_id = record->id;
    }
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
            add(&side->shared_small_calls, file->shared ? file->small_calls[way] : 0);
            /* Some old releases kept offsets in 32 bits. */
            if (file->top_offset[way] > 0 && file->top_offset[way] != INT32_MAX)
                add(&side->repeated_bytes, max64(file->bytes[way] - file->top_offset[way] - 1, 0));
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

const struct digest_file *digest_file(const struct digest *digest, uint64_t id)
{
    int64_t position = weir_index_find(&digest->file_index, id);

    return position < 0 ? NULL : &digest->files.at[position];
}
