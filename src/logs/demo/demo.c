/* Speeds have Student's t noise with 5 degrees of freedom in their logarithm, for a CoV of 16%.
 * Planted, each by a factor that is uniform in its logarithm:
 *
 *   slow runs     2% of the runs, 2 to 5 times
 *   incidents     one in each week, of 4 to 24 hours on one file system, 1.3 to 3 times;
 *                 in every other one, a target is 4 times slower still
 *   regressions   every third application, from some day on, 1.3 to 3 times
 *   heavy jobs    with 0.3 to 3 times a file system's usual bytes, calls or opens. One is the
 *                 culprit of each incident without a target, and lasts about as long. Two more
 *                 start each day, last 2 to 48 hours, and do no harm
 *
 * A quarter of each application's runs belong to campaigns: for some days, a size of their own.
 * Three applications use MPI-IO: climate well, seismic in small calls that are not merged, and
 * weather with datatypes that cost more than the file system does.
 */
#include "logs/demo/demo.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <math.h>
#include <sys/stat.h>

#include "common/fail.h"
#include "common/hash.h"
#include "common/memory.h"
#include "common/progress.h"
#include "common/replace.h"
#include "common/units.h"
#include "logs/demo/writer.h"

#define NOISE_SCALE 0.12
#define SLOW_RUN_SHARE 0.02
#define CAMPAIGN_SHARE 0.25

enum {
    DAY = 86400,
    FIRST_DAY = 19723, /* 1 January 2024 */
    TARGETS = 6,
    MOST_FILES = 18,
    MEASURES = 3, /* bytes, calls and opens */
    HEAVY_PROGRAMS = 8
};

static const char *const MOUNTS[] = { "/scratch", "/project" };

static const struct application {
    const char *name;
    int64_t nprocs, files; /* 0 files: one that all share */
    int64_t mib, call_bytes;
    double mib_per_second, meta_share;
    double amounts[2]; /* read and written, in `mib` */
    int64_t campaign_days;
    double mpiio_time_factor; /* over the time in POSIX calls; 0 without MPI-IO */
} applications[] = {
    { "climate", 512, 0, 40000, 4 * MIB, 2500, 0.02, { 0.4, 1 }, 9, 1.1 },
    { "lattice", MOST_FILES, MOST_FILES, 9000, MIB, 900, 0.03, { 0.2, 1 }, 5, 0 },
    { "genomics", 1, 1, 700, 4 * KIB, 30, 0.4, { 1, 0 }, 2, 0 },
    { "cosmology", 2048, 0, 200000, 16 * MIB, 9000, 0.02, { 0.4, 1 }, 20, 0 },
    { "seismic", 128, 0, 1200, 2 * KIB, 25, 0.05, { 1, 0.5 }, 3, 1.05 },
    { "fusion", 256, 0, 8000, 512 * KIB, 700, 0.05, { 0, 1 }, 12, 0 },
    { "molecules", 4, 4, 60, 200 * KIB, 40, 0.1, { 0.4, 1 }, 2, 0 },
    { "weather", 768, 0, 15000, 2 * MIB, 1800, 0.04, { 1, 1 }, 7, 4 },
    { "materials", 64, 0, 400, 256 * KIB, 120, 0.1, { 0.1, 1 }, 4, 0 },
    { "combustion", 1024, 0, 90000, 8 * MIB, 5000, 0.01, { 0, 1 }, 16, 0 },
    { "imaging", MOST_FILES, MOST_FILES, 3000, MIB, 300, 0.05, { 1, 0.3 }, 6, 0 },
    { "ocean", 384, 0, 22000, MIB, 1500, 0.03, { 0.4, 1 }, 10, 0 },
    { "explorer", 32, 0, 1000, MIB, 400, 0.05, { 0.4, 1 }, 1, 0 }, /* only for the distinct runs */
};

#define APPLICATIONS (WEIR_COUNT_OF(applications) - 1)

struct trouble {
    int64_t start, end, target;
    double factor;
    int mount;
};

struct centre {
    uint64_t state;
    struct trouble regressions[APPLICATIONS + 1];
    WEIR_ARRAY(struct trouble) incidents;
    struct writer *writer;
    FILE *planted;
    int64_t jobs;
    double load[WEIR_COUNT_OF(MOUNTS)][MEASURES]; /* of the usual jobs */
};

static double uniform(struct centre *c)
{
    return ((double)(weir_mix(weir_mix(++c->state)) >> 11) + 0.5) / 9007199254740992.0;
}

static double factor_between(struct centre *c, double low, double high)
{
    return low * pow(high / low, uniform(c));
}

static double normal(struct centre *c)
{
    double radius = sqrt(-2 * log(uniform(c)));

    return radius * cos(2 * M_PI * uniform(c));
}

static double noise(struct centre *c)
{
    double squares = 0;

    for (int i = 0; i < 5; i++)
        squares += pow(normal(c), 2);
    return exp(NOISE_SCALE * normal(c) / sqrt(squares / 5));
}

static void plant(struct centre *c, int64_t days)
{
    for (int64_t week = 0; week < days / 7; week++) {
        struct trouble *t = weir_push(&c->incidents);

        t->start = (int64_t)(((double)(FIRST_DAY + 7 * week) + 0.5 + 5 * uniform(c)) * DAY);
        t->end = t->start + (int64_t)(3600 * factor_between(c, 4, 24));
        t->factor = factor_between(c, 1.3, 3);
        t->mount = uniform(c) < 0.5;
        t->target = week % 2 ? -1 : (int64_t)(uniform(c) * TARGETS);
        fprintf(c->planted, "incident,%s,%lld,%lld,%.3f,%d\n", MOUNTS[t->mount],
                (long long)t->start, (long long)t->end, t->factor, (int)t->target);
    }
    for (int i = 0; i < APPLICATIONS && days >= 14; i += 3) {
        struct trouble *t = &c->regressions[i];

        t->start = (int64_t)((FIRST_DAY + (double)days * (0.25 + 0.5 * uniform(c))) * DAY);
        t->factor = factor_between(c, 1.3, 3);
        fprintf(c->planted, "regression,%s_%d,%lld,,%.3f,\n", applications[i].name, 1000 + i,
                (long long)t->start, t->factor);
    }
}

/* Returns the seconds of its slowest rank. */
static double fill_record(struct centre *c, const struct application *app, double scale,
                          const double slowness[2], struct darshan_record *record)
{
    const struct darshan_roles *roles = &darshan_module(DARSHAN_POSIX)->roles;
    union darshan_value *v = record->values;
    double ranks = app->files ? 1 : (double)app->nprocs, files = (double)max64(app->files, 1),
           slowest = 0;

    for (int way = 0; way < 2; way++) {
        if (app->amounts[way] == 0)
            continue;
        double mib = (double)app->mib * scale * app->amounts[way] * (1 + 0.002 * normal(c));
        double seconds = mib / app->mib_per_second * slowness[way];
        int64_t bytes = (int64_t)(mib / files * MIB), calls = bytes / app->call_bytes + 1;

        v[roles->bytes[way]].number = bytes;
        v[roles->top_offset[way]].number = bytes - 1;
        v[roles->calls[way]].number = v[roles->sequential[way]].number = calls;
        v[roles->bins[way] + darshan_bin_of(app->call_bytes)].number += calls;
        for (int bin = 0; bin < 4 && app == &applications[APPLICATIONS]; bin++)
            v[roles->bins[way] + bin].number += (int64_t)factor_between(c, 10, 10000);
        v[roles->time[way]].real = seconds * (1 - app->meta_share) * ranks * (app->files ? 1 : 0.9);
        v[roles->meta_time].real += seconds * app->meta_share * ranks * (app->files ? 1 : 0.9);
        slowest += seconds;
    }
    v[0].number = (int64_t)(ranks * (1 + 2000 * app->meta_share * app->meta_share)); /* opens */
    v[roles->slowest_time].real = app->files ? 0 : slowest;
    v[roles->slowest_rank + 1].number =
        (int64_t)((double)(v[roles->bytes[0]].number + v[roles->bytes[1]].number) / ranks);
    return slowest;
}

/* Each POSIX call comes from one collective call. Returns the seconds of its slowest rank. */
static double add_mpiio(struct centre *c, const struct application *app, const char *path,
                        const struct darshan_record *posix)
{
    const struct darshan_module *mpiio = darshan_module(DARSHAN_MPIIO);
    const struct darshan_roles *own = &mpiio->roles, *below = &darshan_module(DARSHAN_POSIX)->roles;
    struct darshan_record record = { .rank = posix->rank };
    union darshan_value *v = record.values;
    int collective = darshan_field_index(mpiio, "COLL_READS");

    for (int way = 0; way < 2; way++) {
        v[own->bytes[way]] = posix->values[below->bytes[way]];
        v[collective + way] = v[own->bins[way] + darshan_bin_of(app->call_bytes)] =
            posix->values[below->calls[way]];
        v[own->time[way]].real = app->mpiio_time_factor * posix->values[below->time[way]].real;
    }
    v[darshan_field_index(mpiio, "COLL_OPENS")].number = app->nprocs;
    v[darshan_field_index(mpiio, "VIEWS")].number = app->nprocs;
    v[own->meta_time] = posix->values[below->meta_time];
    v[own->slowest_rank + 1] = posix->values[below->slowest_rank + 1];
    v[own->slowest_time].real = app->mpiio_time_factor * posix->values[below->slowest_time].real;
    writer_add_mpiio(c->writer, path, &record);
    return v[own->slowest_time].real;
}

static double scale_of(struct centre *c, int index, int64_t start)
{
    int64_t campaign = (start / DAY + index) / applications[index].campaign_days;

    if (index == APPLICATIONS)
        return factor_between(c, 0.1, 100);
    return uniform(c) < CAMPAIGN_SHARE ? 0.3 * pow(1.25, (double)(campaign % 16)) : 1;
}

static void add_load(double load[MEASURES], const struct darshan_record *record)
{
    const struct darshan_roles *roles = &darshan_module(DARSHAN_POSIX)->roles;

    for (int way = 0; way < 2; way++) {
        load[0] += (double)record->values[roles->bytes[way]].number;
        load[1] += (double)record->values[roles->calls[way]].number;
    }
    load[2] += (double)record->values[0].number;
}

static struct darshan_bytes make_log(struct centre *c, int index, int64_t start, const char *name)
{
    const struct application *app = &applications[index];
    double scale = scale_of(c, index, start);
    double factor = c->regressions[index].factor > 0 && start >= c->regressions[index].start
                        ? c->regressions[index].factor
                        : 1;
    int64_t slow_target = -1;
    double longest = 0;
    char path[96];

    WEIR_EACH (t, &c->incidents)
        if (t->mount == index % 2 && start >= t->start && start < t->end) {
            factor *= t->factor;
            slow_target = t->target;
        }
    if (uniform(c) < SLOW_RUN_SHARE) {
        double own = factor_between(c, 2, 5);

        fprintf(c->planted, "run,%s,%lld,,%.3f,\n", name, (long long)start, own);
        factor *= own;
    }
    double slowness[2] = { factor * noise(c), 0 };

    slowness[1] = factor * noise(c);
    for (int64_t file = 0; file < max64(app->files, 1); file++) {
        struct darshan_record record = { .rank = app->files ? file : DARSHAN_ALL_RANKS };
        int64_t target = app->files == MOST_FILES ? file % TARGETS : -1;
        double extra = target >= 0 && target == slow_target ? 4 : 1;

        longest = fmax(longest, fill_record(c, app, scale,
                                            (double[]){ extra * slowness[0], extra * slowness[1] },
                                            &record));
        snprintf(path, sizeof(path), "%s/%s/data.%d", MOUNTS[index % 2], app->name, (int)file);
        writer_add_file(c->writer, path, &record, target);
        add_load(c->load[index % 2], &record);
        if (app->mpiio_time_factor > 0)
            longest = add_mpiio(c, app, path, &record);
    }
    snprintf(path, sizeof(path), "/apps/%s --input in/deck", app->name);
    return writer_finish(c->writer, &(struct written_job){ path, 1000 + index, c->jobs, app->nprocs,
                                                           start, start + (int64_t)longest + 600 });
}

/* Takes `name` over. */
static bool add_member(struct archive *tar, char *name, struct darshan_bytes log)
{
    struct archive_entry *entry = weir_need(archive_entry_new());

    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, S_IFREG | 0600);
    archive_entry_set_size(entry, log.size);
    bool written = archive_write_header(tar, entry) == ARCHIVE_OK &&
                   archive_write_data(tar, log.start, log.size) == log.size;

    archive_entry_free(entry);
    free(name);
    return written;
}

static bool add_run(struct centre *c, struct archive *tar, int index, int64_t day)
{
    int64_t start = (int64_t)(((double)(FIRST_DAY + day) + uniform(c)) * DAY);
    char *name = weir_print("user%d_%s_id%lld_synthetic.darshan", index, applications[index].name,
                            (long long)++c->jobs);

    return add_member(tar, name, make_log(c, index, start, name));
}

/* Its calls take no time to speak of, so that it is no finding. */
static bool add_heavy_job(struct centre *c, struct archive *tar, int mount, double start,
                          double seconds, int64_t days)
{
    const struct darshan_roles *roles = &darshan_module(DARSHAN_POSIX)->roles;
    int measure = (int)(uniform(c) * MEASURES), program = (int)(uniform(c) * HEAVY_PROGRAMS);
    int64_t amounts[MEASURES] = { MIB, 16, 1 };
    struct darshan_record record = { .rank = 0 };
    char path[64];

    amounts[measure] += (int64_t)(c->load[mount][measure] / (double)(days * DAY) * seconds *
                                  factor_between(c, 0.3, 3));
    record.values[roles->bytes[DARSHAN_READ]].number = amounts[0];
    record.values[roles->top_offset[DARSHAN_READ]].number = amounts[0] - 1;
    record.values[roles->calls[DARSHAN_READ]].number = amounts[1];
    record.values[roles->time[DARSHAN_READ]].real = 1;
    record.values[0].number = amounts[2];
    snprintf(path, sizeof(path), "%s/heavy%d/data", MOUNTS[mount], program);
    writer_add_file(c->writer, path, &record, -1);
    snprintf(path, sizeof(path), "/apps/heavy%d", program);
    c->jobs++;
    return add_member(tar,
                      weir_print("user%d_heavy%d_id%lld_synthetic.darshan", 100 + program, program,
                                 (long long)c->jobs),
                      writer_finish(c->writer, &(struct written_job){
                                                   path, 1100 + program, c->jobs, 1, (int64_t)start,
                                                   (int64_t)(start + seconds) }));
}

static bool add_heavy_jobs(struct centre *c, struct archive *tar, int64_t days)
{
    bool written = true;

    for (int64_t i = 0; i < 2 * days && c->incidents.count > 0 && written; i++) {
        double start = (FIRST_DAY + uniform(c) * (double)(days - 2)) * DAY,
               seconds = 3600 * factor_between(c, 2, 48);

        written = add_heavy_job(c, tar, uniform(c) < 0.5, start, seconds, days);
    }
    WEIR_EACH (t, &c->incidents) {
        double length = (double)(t->end - t->start),
               start = (double)t->start + length * 0.4 * (uniform(c) - 0.5);

        if (t->target >= 0 || !written)
            continue;
        written =
            add_heavy_job(c, tar, t->mount, start, length * factor_between(c, 0.7, 1.3), days);
        fprintf(c->planted, "culprit,%lld,%lld,%lld,,\n", (long long)c->jobs, (long long)t->start,
                (long long)t->end);
    }
    return written;
}

static int write_day(struct centre *c, const char *folder, const struct demo_settings *s,
                     int64_t day, struct weir_error *err)
{
    char *path = weir_print("%s/" DEMO_LOGS "/day-%04d.tar", folder, (int)day + 1);
    int64_t usual = s->runs * (day + 1) / s->days - s->runs * day / s->days;
    int64_t distinct = s->distinct * (day + 1) / s->days - s->distinct * day / s->days;
    struct archive *tar = weir_need(archive_write_new());
    bool written = archive_write_set_format_ustar(tar) == ARCHIVE_OK &&
                   archive_write_open_filename(tar, path) == ARCHIVE_OK;

    for (int64_t i = 0; i < usual + distinct && written; i++)
        written = add_run(c, tar, i < usual ? (int)(uniform(c) * APPLICATIONS) : APPLICATIONS, day);
    /* Only now is the usual load known. */
    if (written && day == s->days - 1)
        written = add_heavy_jobs(c, tar, s->days);
    int rc = written && archive_write_close(tar) == ARCHIVE_OK
                 ? 0
                 : weir_fail_errno(err, -archive_errno(tar), path, "write");

    archive_write_free(tar);
    free(path);
    return rc;
}

static int make_new_folder(const char *path, struct weir_error *err)
{
    if (mkdir(path, 0700) == 0)
        return 0;
    if (errno != EEXIST)
        return weir_fail_errno(err, -errno, path, "make the folder");
    return weir_fail(err, -EEXIST,
                     "%.200s is left from an earlier demo; remove it, or choose a new folder",
                     path);
}

int demo_generate(const char *folder, const struct demo_settings *settings, struct weir_error *err)
{
    char *logs = weir_print("%s/" DEMO_LOGS, folder), *truth = weir_print("%s/planted.csv", folder);
    struct weir_progress progress = weir_progress_start("synthetic logs");
    struct weir_replacement planted;
    int rc = make_new_folder(logs, err);

    if (rc == 0 && (rc = weir_replace_begin(&planted, truth, err)) == 0) {
        struct centre c = { weir_mix(settings->seed), .writer = writer_create(),
                            .planted = planted.stream };

        fputs("kind,name,start,end,factor,target\n", c.planted);
        plant(&c, settings->days);
        for (int64_t day = 0; day < settings->days && rc == 0; day++) {
            rc = write_day(&c, folder, settings, day, err);
            weir_progress_show(&progress, c.jobs, (double)(day + 1) / (double)settings->days);
        }
        weir_progress_end(&progress);
        if (rc == 0)
            rc = weir_replace_commit(&planted, true, err);
        else
            weir_replace_abandon(&planted);
        writer_destroy(c.writer);
        free(c.incidents.at);
    }
    free(logs);
    free(truth);
    return rc;
}
