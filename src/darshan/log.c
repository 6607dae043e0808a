#include "darshan/log.h"

#include <errno.h>
#include <inttypes.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/units.h"

/* What differs between the versions of the log. */
static const struct edition {
    const char *version;
    int slots, flags_at, flag_bits;
    enum darshan_module_id last;
    bool has_h5d, has_nanoseconds;
} editions[] = {
    { "3.00", 16, 20, 32, DARSHAN_MDHIM, false, false },
    { "3.10", 16, 20, 32, DARSHAN_MDHIM, false, false },
    { "3.20", 16, 20, 32, DARSHAN_HEATMAP, true, false },
    { "3.21", 16, 20, 32, DARSHAN_HEATMAP, true, false },
    { "3.41", 64, 24, 64, DARSHAN_DAOS, true, true },
};

static bool starts_with_version(struct darshan_bytes bytes, unsigned char major)
{
    const unsigned char *at = bytes.start;

    return bytes.size >= 5 && at[0] == major && at[1] == '.' && at[2] - (unsigned)'0' < 10 &&
           at[3] - (unsigned)'0' < 10 && at[4] == '\0';
}

enum darshan_form darshan_recognise(struct darshan_bytes start)
{
    static const char key[] = DARSHAN_TEXT_KEY, zeros[16];
    int64_t size = min64(start.size, DARSHAN_SNIFFED_BYTES);

    if (size == 0 || memcmp(start.start, zeros, min64(size, sizeof(zeros))) == 0)
        return DARSHAN_FORM_UNFINISHED;
    if (starts_with_version(start, '1') || starts_with_version(start, '2'))
        return DARSHAN_FORM_LEGACY;
    if (starts_with_version(start, '3') || starts_with_version(start, '4'))
        return DARSHAN_FORM_BINARY;
    const unsigned char *found = memmem(start.start, size, key, sizeof(key) - 1);

    return found && !memchr(start.start, '\0', found - start.start) ? DARSHAN_FORM_TEXT
                                                                    : DARSHAN_FORM_OTHER;
}

static int regions_at(const struct edition *edition)
{
    return edition->flags_at + edition->flag_bits / 8;
}

static int header_bytes(const struct edition *edition)
{
    return regions_at(edition) + 16 + edition->slots * 20;
}

static struct darshan_extent extent_at(const struct darshan_log *log, int at)
{
    return (struct darshan_extent){ .offset = load64(log->bytes.start + at, log->big_endian),
                                    .size = load64(log->bytes.start + at + 8, log->big_endian) };
}

static void read_slots(struct darshan_log *log, const struct edition *edition)
{
    const unsigned char *header = log->bytes.start;
    uint64_t flags = edition->flag_bits == 64
                         ? (uint64_t)load64(header + edition->flags_at, log->big_endian)
                         : load32(header + edition->flags_at, log->big_endian);
    int modules_at = regions_at(edition) + 16, versions_at = modules_at + 16 * edition->slots;
    int slot = 0;

    log->names = extent_at(log, regions_at(edition));
    memset(log->modules, 0, sizeof(log->modules));
    for (enum darshan_module_id id = 0; id <= edition->last; id++) {
        if ((id == DARSHAN_H5D && !edition->has_h5d) ||
            (id == DARSHAN_PNETCDF_VAR && edition->last != DARSHAN_DAOS))
            continue;
        slot++;
        log->modules[id] = extent_at(log, modules_at + 16 * slot);
        log->modules[id].version = load32(header + versions_at + 4 * slot, log->big_endian);
        log->modules[id].partial = flags >> slot & 1;
    }
}

static uint64_t job_end(const struct darshan_log *log)
{
    uint64_t end = log->names.offset;

    for (int id = 0; id < DARSHAN_MODULES && end == 0; id++)
        end = log->modules[id].offset;
    return end ? end : (uint64_t)log->bytes.size;
}

/* Longest first, and otherwise as stored. */
static void insert_mount(struct darshan_job *job, const char *point, const char *type)
{
    struct darshan_mount mount = { point, type, .length = (int)strlen(point) };
    int at = job->mount_count++;

    for (; at > 0 && job->mounts[at - 1].length < mount.length; at--)
        job->mounts[at] = job->mounts[at - 1];
    job->mounts[at] = mount;
}

static void split_mounts(struct darshan_job *job)
{
    char *rest = job->exe;

    job->mount_count = 0;
    strsep(&rest, "\n");
    while (rest && job->mount_count < DARSHAN_MOST_MOUNTS) {
        char *point = strsep(&rest, "\n");
        const char *type = strsep(&point, "\t");

        if (point && *point)
            insert_mount(job, point, type);
    }
}

static int read_job(struct darshan_log *log, const struct edition *edition, struct weir_error *err)
{
    struct darshan_job *job = &log->job;
    int fine = edition->has_nanoseconds, text_at = 40 + 16 * fine;
    int exe_at = text_at + DARSHAN_METADATA_BYTES;
    struct darshan_bytes data = region_look(log->region, DARSHAN_JOB_BYTES);
    int64_t numbers[7] = { 0 };

    if (data.size < exe_at || region_damage(log->region)) {
        region_fail(log->region, "it is too short");
        return weir_fail(err, -EBADMSG, "the job data is damaged: %s", region_damage(log->region));
    }
    for (int i = 0; i < text_at / 8; i++)
        numbers[i] = load64(data.start + 8 * i, log->big_endian);
    job->uid = numbers[0];
    job->start = numbers[1];
    job->end = numbers[2 + fine];
    job->nprocs = numbers[3 + 2 * fine];
    job->jobid = numbers[4 + 2 * fine];
    job->run_seconds = fine ? ((double)job->end + (double)numbers[4] / 1e9) -
                                  ((double)job->start + (double)numbers[2] / 1e9)
                            : (double)job->end - (double)job->start + 1;
    *(char *)mempcpy(job->metadata, data.start + text_at, DARSHAN_METADATA_BYTES) = '\0';
    *(char *)mempcpy(job->exe, data.start + exe_at, min64(data.size, DARSHAN_JOB_BYTES) - exe_at) =
        '\0';
    split_mounts(job);
    return darshan_job_check(job, err);
}

static const struct edition *edition_of(struct darshan_bytes bytes)
{
    for (int i = 0; i < WEIR_COUNT_OF(editions); i++)
        if (strcmp(editions[i].version, (const char *)bytes.start) == 0)
            return &editions[i];
    return NULL;
}

static bool overlap(const struct darshan_extent *a, const struct darshan_extent *b)
{
    return a->offset < b->offset ? b->offset - a->offset < a->size
                                 : a->offset - b->offset < b->size;
}

static struct darshan_extent if_apart(const struct darshan_log *log, enum darshan_module_id id)
{
    const struct darshan_extent *own = &log->modules[id];
    bool apart = own->offset >= job_end(log) && !overlap(own, &log->names);

    for (enum darshan_module_id other = 0; other < DARSHAN_MODULES; other++)
        apart &=
            other == id || log->modules[other].size == 0 || !overlap(own, &log->modules[other]);
    return apart ? *own : (struct darshan_extent){ 0 };
}

void darshan_find_traces(struct darshan_bytes start, struct darshan_extent traces[2])
{
    const struct edition *edition = edition_of(start);
    struct darshan_log *log = weir_new(struct darshan_log, 1);

    if (edition && start.size >= header_bytes(edition)) {
        log->bytes = start;
        log->big_endian = load64(start.start + 8, true) == DARSHAN_MAGIC;
        read_slots(log, edition);
    }
    traces[0] = if_apart(log, DARSHAN_DXT_POSIX);
    traces[1] = if_apart(log, DARSHAN_DXT_MPIIO);
    free(log);
}

int darshan_open(struct darshan_log *log, struct darshan_bytes bytes, struct region *region,
                 struct weir_error *err)
{
    const struct edition *edition = edition_of(bytes);

    log->bytes = bytes;
    log->region = region;
    memcpy(log->job.version, bytes.start, 5);
    if (!edition)
        return weir_fail(err, -ENOTSUP, "log version %s is unknown; a newer Weir may read it",
                         log->job.version);
    if (bytes.size < header_bytes(edition))
        return weir_fail(err, -EBADMSG, "the header is cut short");
    log->big_endian = load64(bytes.start + 8, true) == DARSHAN_MAGIC;
    if (load64(bytes.start + 8, log->big_endian) != DARSHAN_MAGIC)
        return weir_fail(err, -EBADMSG, "the header's magic number is wrong");
    if (bytes.start[16] > DARSHAN_UNCOMPRESSED)
        return weir_fail(err, -EBADMSG, "compression method %d is unknown", bytes.start[16]);
    log->compression = bytes.start[16];
    read_slots(log, edition);
    if (job_end(log) > (uint64_t)bytes.size || job_end(log) < (uint64_t)header_bytes(edition))
        return weir_fail(err, -EBADMSG, "the job data is cut short");
    log->job_bytes = (int64_t)job_end(log) - header_bytes(edition);
    region_start(region,
                 (struct darshan_bytes){ bytes.start + header_bytes(edition), log->job_bytes },
                 log->compression);
    return read_job(log, edition, err);
}

int darshan_job_check(const struct darshan_job *job, struct weir_error *err)
{
    const int64_t latest = INT64_C(1) << 33;

    if (job->nprocs < 1 || job->nprocs > DARSHAN_MOST_RANKS)
        return weir_fail(err, -EBADMSG, "the job claims %" PRId64 " processes", job->nprocs);
    if (job->start < 0 || job->start > latest || job->end < 0 || job->end > latest)
        return weir_fail(err, -EBADMSG, "the job's start or end is no date");
    return 0;
}

static const char *extent_fault(const struct darshan_log *log, const struct darshan_extent *extent)
{
    uint64_t size = log->bytes.size;

    if (extent->size > 0 && (extent->offset > size || extent->size > size - extent->offset))
        return "it reaches past the end of the file";
    return NULL;
}

bool darshan_module_is_newer(const struct darshan_log *log, enum darshan_module_id id)
{
    uint32_t newest = darshan_module(id)->newest;

    return log->modules[id].size > 0 && newest > 0 && log->modules[id].version > newest;
}

const char *darshan_module_fault(const struct darshan_log *log, enum darshan_module_id id)
{
    const struct darshan_extent *extent = &log->modules[id];

    if (darshan_module_is_newer(log, id))
        return "its version is unknown; a newer Weir may read it";
    if (extent->size > 0 && darshan_module(id)->newest > 0 && extent->version == 0)
        return "it has no version";
    return extent_fault(log, extent);
}

static void start(const struct darshan_log *log, const struct darshan_extent *extent,
                  const char *fault)
{
    struct darshan_bytes stored = { log->bytes.start, 0 };

    if (!fault && extent->size > 0)
        stored = (struct darshan_bytes){ stored.start + extent->offset, (int64_t)extent->size };
    region_start(log->region, stored, log->compression);
    region_fail(log->region, fault);
}

void darshan_start_module(const struct darshan_log *log, enum darshan_module_id id)
{
    start(log, &log->modules[id], darshan_module_fault(log, id));
}

void darshan_start_names(const struct darshan_log *log)
{
    start(log, &log->names, extent_fault(log, &log->names));
}

const struct darshan_mount *darshan_mount_of(const struct darshan_job *job, const char *name,
                                             bool whole_folders)
{
    int length = (int)strnlen(name, DARSHAN_JOB_BYTES);

    for (const struct darshan_mount *m = job->mounts; m < job->mounts + job->mount_count; m++)
        if (m->length <= length && m->point[m->length - 1] == name[m->length - 1] &&
            memcmp(m->point, name, m->length) == 0 &&
            (!whole_folders || m->length == 1 || m->length == length || name[m->length] == '/'))
            return m;
    return NULL;
}
