/* A target is slow if the files on it take much longer for each byte than the job's other files of
 * the same size, and much longer than the targets differ among themselves. */
#include "logs/read/placement.h"

#include <fnmatch.h>
#include <limits.h>
#include <math.h>

#include "common/staging.h"
#include "common/units.h"
#include "darshan/records.h"
#include "logs/analysis/robust.h"
#include "logs/read/grouping.h"

#define SLOW_FACTOR 2.0
#define SLOW_DEVIATIONS 5.0

enum {
    FEWEST_TARGETS = 4,
    FEWEST_FILES = 3,
    WIDEST_COMPARED = 8,
    SIZE_CLASSES = 32,
    MANY_FILES = 1000
};

struct placed_file {
    struct digest_file *file;
    int64_t target;
    int size_class;
    double log_cost, seconds;
};

typedef WEIR_ARRAY(struct placed_file) placed_files;

static int64_t bytes_of(const struct digest_file *file)
{
    return file->storage.bytes[0] + file->storage.bytes[1];
}

/* Of the last component that the file reaches. */
static int64_t stripes_in_use(const struct darshan_layout *layout, const struct digest_file *file)
{
    int64_t top =
                max64(digest_file_size(file) - 1, max64(file->top_offset[0], file->top_offset[1])),
            stripes = 0;

    WEIR_EACH (component, &layout->components)
        stripes = component->start <= top ? component->stripe_count : stripes;
    return stripes;
}

static int by_target(const void *a, const void *b)
{
    return weir_order(((const struct placed_file *)a)->target,
                      ((const struct placed_file *)b)->target);
}

static void keep_commonest_size(placed_files *files, const double bytes[SIZE_CLASSES])
{
    int best = 0;
    int64_t kept = 0;

    for (int size_class = 0; size_class < SIZE_CLASSES; size_class++)
        best = bytes[size_class] > bytes[best] ? size_class : best;
    WEIR_EACH (file, files)
        if (file->size_class == best)
            files->at[kept++] = *file;
    files->count = kept;
}

static void find_slow_target(struct run *run, placed_files *files)
{
    double *values = weir_new(double, files->count), *medians = weir_new(double, files->count);
    int64_t targets = 0, worst_first = 0, worst_count = 0;
    double worst = -INFINITY;

    weir_sort(files, by_target);
    for (int64_t first = 0, count; first < files->count; first += count) {
        for (count = 0; first + count < files->count &&
                        files->at[first + count].target == files->at[first].target;
             count++)
            values[count] = files->at[first + count].log_cost;
        double median = medians[targets++] = robust_median(values, count);

        if (count >= FEWEST_FILES && median > worst) {
            worst = median;
            worst_first = first;
            worst_count = count;
        }
    }
    struct robust_spread usual = robust_spread(medians, targets);

    if (targets >= FEWEST_TARGETS && worst - usual.median >= log(SLOW_FACTOR) &&
        worst - usual.median >= SLOW_DEVIATIONS * usual.deviation) {
        for (int64_t i = 0; i < worst_count; i++) {
            values[i] = files->at[worst_first + i].seconds;
            files->at[worst_first + i].file->is_on_slow_target = true;
        }
        run->target = files->at[worst_first].target;
        run->target_files = worst_count;
        run->target_factor = exp(worst - usual.median);
        run->target_seconds = robust_median(values, worst_count) * (1 - 1 / run->target_factor);
    }
    free(values);
    free(medians);
}

/* The stripes of many small files tell nothing, and take long to inflate. */
static bool could_tell_anything(const struct digest *digest)
{
    const struct run_side *sides = digest->run->sides;

    for (int64_t i = 0; i < digest->files.count && sides[0].bytes + sides[1].bytes >= MIB; i++)
        if (bytes_of(&digest->files.at[i]) >= MIB)
            return true;
    return digest->grouping.files.count > 0 || digest->files.count < MANY_FILES;
}

const char *placement_read_layouts(const struct darshan_log *log, struct digest *digest)
{
    struct darshan_layout layout = { 0 };
    placed_files files = { 0 };
    double bytes[SIZE_CLASSES] = { 0 };

    if (!could_tell_anything(digest))
        return NULL;
    darshan_start_module(log, DARSHAN_LUSTRE);
    while (darshan_layouts_next(log, &layout)) {
        struct digest_file *file = digest_file(digest, layout.id);

        if (!file || file->stripes > 0)
            continue;
        file->stripes = (int)min64(max64(stripes_in_use(&layout, file), 0), INT_MAX);
        if (bytes_of(file) < MIB || file->stripes == 0)
            continue;
        double seconds = file->storage.summed_seconds[0] + file->storage.summed_seconds[1];

        if (layout.targets.count > WIDEST_COMPARED || seconds <= 0)
            continue;
        int size_class = (63 - __builtin_clzll(bytes_of(file))) / 2;

        bytes[size_class] += (double)bytes_of(file);
        WEIR_EACH (target, &layout.targets)
            *weir_push(&files) =
                (struct placed_file){ file, *target, size_class,
                                      log1p(seconds * 1e15 / (double)bytes_of(file)),
                                      file->slowest_seconds };
    }
    keep_commonest_size(&files, bytes);
    if (!region_damage(log->region))
        find_slow_target(digest->run, &files);
    darshan_layout_release(&layout);
    free(files.at);
    return region_damage(log->region);
}

/* Bytes decide, or else opens and stats. */
static bool is_busier(const struct run_mount *a, const struct run_mount *b)
{
    return a->bytes != b->bytes ? a->bytes > b->bytes : a->meta_calls > b->meta_calls;
}

void placement_set_mounts(struct digest *digest, const struct run_mount *mounts)
{
    const struct darshan_job *job = digest->job;
    struct run *run = digest->run;
    int best = 0, used = 0;
    size_t length;

    for (int i = 0; i < job->mount_count; i++) {
        best = is_busier(&mounts[i], &mounts[best]) ? i : best;
        used += is_busier(&mounts[i], &(struct run_mount){ 0 });
    }
    if (used > 0)
        run->mount = run_text(job->mounts[best].point, -1);
    if (used < 2)
        return;
    FILE *out = weir_need(open_memstream(&run->packed_mounts, &length));

    for (int i = 0; i < job->mount_count; i++) {
        struct run_mount row = mounts[i];

        if (!is_busier(&row, &(struct run_mount){ 0 }))
            continue;
        row.mount = run_text(job->mounts[i].point, -1);
        packed_put(out, run_mount_columns, &row, 0);
        free(row.mount);
    }
    weir_need(fclose(out) == 0 ? run->packed_mounts : NULL);
}

/* Neighbours in a log mostly share their folder, and so their mount. */
struct mount_finder {
    char name[DARSHAN_JOB_BYTES];
    int folder_length;
    const struct darshan_mount *mount;
};

static const struct darshan_mount *find_mount(struct mount_finder *finder,
                                              const struct darshan_job *job,
                                              const struct darshan_name *name)
{
    int length = (int)min64(name->length, sizeof(finder->name) - 1);
    const char *slash = memrchr(name->text, '/', length);
    int folder_length = slash ? (int)(slash - name->text) : 0;

    if (folder_length > 0 && folder_length == finder->folder_length &&
        memcmp(name->text, finder->name, folder_length) == 0)
        return finder->mount;
    *(char *)mempcpy(finder->name, name->text, length) = '\0';
    finder->mount = darshan_mount_of(job, finder->name, true);
    finder->folder_length =
        finder->mount && finder->mount->length > folder_length ? 0 : folder_length;
    return finder->mount;
}

static void note_staging(struct digest *digest, const struct digest_file *file,
                         const struct darshan_name *name)
{
    char *text = weir_need(strndup(name->text, name->length));

    if (fnmatch(WEIR_STAGING_GLOB, text, 0) == 0)
        digest_sum(&digest->staged_bytes[DARSHAN_WRITE], file->storage.bytes[DARSHAN_WRITE]);
    free(text);
}

static void name_mpiio_file(struct digest *digest, const struct darshan_name *name)
{
    char *text = weir_need(strndup(name->text, name->length));

    grouping_name(digest, name->id, text, darshan_mount_of(digest->job, text, true));
    free(text);
}

const char *placement_read_names(const struct darshan_log *log, struct digest *digest,
                                 struct account *account)
{
    struct run_mount *mounts = weir_new(struct run_mount, log->job.mount_count);
    struct mount_finder finder;
    struct darshan_name name;
    int64_t next = 0;

    finder.folder_length = 0;
    darshan_start_names(log);
    while (darshan_names_next(log, &name)) {
        account_name(account, name.id, name.text, name.length);
        if (name.id == digest->costliest_id && name.length > 0 && !digest->run->costliest_file)
            digest->run->costliest_file = run_text(name.text, (int)min64(name.length, PATH_MAX));
        if (name.length > 0 && name.length < PATH_MAX && grouping_wants_name(digest, name.id))
            name_mpiio_file(digest, &name);
        /* Names mostly come in the order of the records. */
        struct digest_file *file =
            next < digest->files.count && digest->files.at[next].id == name.id
                ? &digest->files.at[next]
                : digest_file(digest, name.id);

        if (!file || name.length == 0 || file->is_named)
            continue;
        next = file - digest->files.at + 1;
        file->is_named = true;
        const struct darshan_mount *mount = find_mount(&finder, &log->job, &name);
        const struct activity *a = &file->storage;

        if (mount) {
            struct run_mount *sum = &mounts[mount - log->job.mounts];

            digest_sum(&sum->bytes, bytes_of(file));
            digest_sum(&sum->calls, a->calls[0] + a->calls[1]);
            digest_sum(&sum->meta_calls, a->opens + a->stats);
        }
        if (digest->grouping.files.count > 0 && a->bytes[DARSHAN_WRITE] > 0)
            note_staging(digest, file, &name);
    }
    placement_set_mounts(digest, mounts);
    free(mounts);
    return region_damage(log->region);
}
