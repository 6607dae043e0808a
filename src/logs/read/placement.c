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
#include "logs/analysis/stripes.h"
#include "logs/read/grouping.h"

#define SLOW_FACTOR 2.0
#define SLOW_DEVIATIONS 5.0

enum {
    FEWEST_TARGETS = 4,
    FEWEST_FILES = 3,
    WIDEST_COMPARED = 8,
    SIZE_CLASSES = 32
};

struct placed_file {
    int64_t target;
    int size_class;
    double log_cost, seconds;
};

typedef WEIR_ARRAY(struct placed_file) placed_files;

static int64_t bytes_of(const struct digest_file *file)
{
    return file->bytes[0] + file->bytes[1];
}

/* Of the last component that the file reaches. */
static int64_t stripes_in_use(const struct darshan_layout *layout, const struct digest_file *file)
{
    int64_t top = max64(file->top_offset[0], file->top_offset[1]), stripes = 0;

    WEIR_EACH (component, &layout->components)
        stripes = component->start <= top ? component->stripe_count : stripes;
    return stripes;
}

static void judge_width(struct run *run, const struct darshan_layout *layout,
                        const struct digest_file *file, uint64_t *narrow_id)
{
    int64_t size = max64(file->top_offset[0], file->top_offset[1]) + 1, stripes = file->stripes;
    int64_t wanted = stripes_wanted(size, max64(file->users[0], file->users[1]));

    if (!file->shared || !stripes_are_too_few(stripes, wanted))
        return;
    double seconds = file->slowest_seconds * (1 - (double)stripes / (double)wanted);

    if (isnan(run->narrow_seconds) || size > run->narrow_bytes) {
        run->narrow_stripes = stripes;
        run->narrow_bytes = size;
        *narrow_id = layout->id;
    }
    run->narrow_seconds = fmax(run->narrow_seconds, 0) + seconds;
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
        for (int64_t i = 0; i < worst_count; i++)
            values[i] = files->at[worst_first + i].seconds;
        run->target = files->at[worst_first].target;
        run->target_files = worst_count;
        run->target_factor = exp(worst - usual.median);
        run->target_seconds = robust_median(values, worst_count) * (1 - 1 / run->target_factor);
    }
    free(values);
    free(medians);
}

static bool could_tell_anything(const struct digest *digest)
{
    int64_t with_bytes = 0;

    WEIR_EACH (file, &digest->files) {
        if (file->shared && bytes_of(file) >= 2 * STRIPES_BYTES_EACH)
            return true;
        with_bytes += bytes_of(file) >= MIB;
    }
    return digest->grouping.files.count > 0 || with_bytes >= FEWEST_TARGETS + FEWEST_FILES - 1;
}

const char *placement_read_layouts(const struct darshan_log *log, struct digest *digest,
                                   uint64_t *narrow_id)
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
        judge_width(digest->run, &layout, file, narrow_id);
        if (layout.targets.count > WIDEST_COMPARED || file->summed_seconds <= 0)
            continue;
        int size_class = (63 - __builtin_clzll(bytes_of(file))) / 2;

        bytes[size_class] += (double)bytes_of(file);
        WEIR_EACH (target, &layout.targets)
            *weir_push(&files) =
                (struct placed_file){ *target, size_class,
                                      log1p(file->summed_seconds * 1e15 / (double)bytes_of(file)),
                                      file->slowest_seconds };
    }
    keep_commonest_size(&files, bytes);
    if (!region_damage(log->region))
        find_slow_target(digest->run, &files);
    darshan_layout_release(&layout);
    free(files.at);
    return region_damage(log->region);
}

void placement_choose_mount(struct digest *digest, const double *bytes)
{
    int best = 0;

    for (int i = 0; i < digest->job->mount_count; i++)
        best = bytes[i] > bytes[best] ? i : best;
    if (bytes[best] > 0)
        digest->run->mount = run_text(digest->job->mounts[best].point, -1);
}

static void name_mpiio_file(struct digest *digest, const struct darshan_name *name)
{
    char *text = weir_need(strndup(name->text, name->length));

    grouping_name(digest, name->id, text, darshan_mount_of(digest->job, text, true));
    free(text);
}

const char *placement_read_names(const struct darshan_log *log, struct digest *digest,
                                 uint64_t narrow_id)
{
    double *bytes = weir_new(double, log->job.mount_count);
    bool *counted = weir_new(bool, digest->files.count);
    char start[DARSHAN_JOB_BYTES];
    struct darshan_name name;

    darshan_start_names(log);
    for (int64_t missing = digest->files_with_bytes; darshan_names_next(log, &name);) {
        if (name.id == digest->costliest_id && name.length > 0 && !digest->run->costliest_file)
            digest->run->costliest_file = run_text(name.text, (int)min64(name.length, PATH_MAX));
        if (name.length > 0 && name.length < PATH_MAX && grouping_wants_name(digest, name.id))
            name_mpiio_file(digest, &name);
        const struct digest_file *file = missing > 0 ? digest_file(digest, name.id) : NULL;

        if (!file || bytes_of(file) == 0 || name.length == 0 || counted[file - digest->files.at])
            continue;
        counted[file - digest->files.at] = true;
        missing--;
        *(char *)mempcpy(start, name.text, min64(name.length, sizeof(start) - 1)) = '\0';
        const struct darshan_mount *mount = darshan_mount_of(&log->job, start, true);

        if (mount)
            bytes[mount - log->job.mounts] += (double)bytes_of(file);
        if (digest->grouping.files.count > 0 && fnmatch(WEIR_STAGING_GLOB, start, 0) == 0)
            digest_sum(&digest->staged_bytes[DARSHAN_WRITE], file->bytes[DARSHAN_WRITE]);
        if (name.id == narrow_id && digest->run->narrow_seconds > 0)
            digest->run->narrow_file = run_text(start, -1);
    }
    placement_choose_mount(digest, bytes);
    free(bytes);
    free(counted);
    return region_damage(log->region);
}
