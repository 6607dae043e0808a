#include "darshan/legacy.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "common/fail.h"

enum {
    OLDEST = 121,
    LAST_WITHOUT_MAGIC = 124,
    FIRST_WITH_MAGIC = 200,
    SMALL_JOB_BYTES = 1024
};

/* Where the POSIX and MPI-IO fields lie in an old record; the second holds stream calls. */
static struct sources {
    int device, of[2][DARSHAN_MOST_FIELDS][2];
} sources;

static int find(const char *prefix, const char *name)
{
    char full[64];

    snprintf(full, sizeof(full), "%s%s", prefix, name);
    return darshan_field_index(darshan_module(DARSHAN_LEGACY), full);
}

static void find_sources(void)
{
    sources.device = find("", "DEVICE");
    for (enum darshan_module_id id = DARSHAN_POSIX; id <= DARSHAN_MPIIO; id++)
        for (int i = 0; i < darshan_module(id)->field_count; i++) {
            const struct darshan_field *field = &darshan_module(id)->fields[i];
            int *at = sources.of[id][i];

            at[0] = field->real ? find(id == DARSHAN_POSIX ? "F_POSIX_" : "F_MPI_", field->name + 2)
                                : find("POSIX_", field->name);
            at[0] = at[0] < 0 ? find("", field->name) : at[0];
            at[1] = find("POSIX_F", field->name);
        }
}

static const struct sources *get_sources(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_sources);
    return &sources;
}

void darshan_legacy_convert(const struct darshan_record *from, enum darshan_module_id id,
                            struct darshan_record *to)
{
    const struct sources *found = get_sources();

    to->id = from->id;
    to->rank = from->rank;
    for (int i = 0; i < darshan_module(id)->field_count; i++) {
        const int *at = found->of[id][i];

        to->values[i].number = wrapping_add(at[0] < 0 ? 0 : from->values[at[0]].number,
                                            at[1] < 0 ? 0 : from->values[at[1]].number);
    }
}

/* darshan-parser lists them from the last to the first. */
static void split_mounts(struct darshan_job *job)
{
    char *line;

    job->mount_count = 0;
    while ((line = strrchr(job->exe, '\n'))) {
        *line++ = '\0';
        int64_t device = strtoll(strsep(&line, "\t"), NULL, 10);
        const char *type = strsep(&line, "\t");

        if (line && *line && job->mount_count < DARSHAN_MOST_MOUNTS)
            job->mounts[job->mount_count++] =
                (struct darshan_mount){ line, type, device, (int)strlen(line) };
    }
}

/* Returns where the command line starts. */
static int read_numbers(struct darshan_legacy *log, const unsigned char *stored)
{
    struct darshan_job *job = &log->job;
    int metadata_bytes = log->version <= 200   ? 0
                         : log->version <= 203 ? 64
                                               : DARSHAN_METADATA_BYTES;
    int64_t *numbers[] = { &job->uid, &job->start, &job->end, &job->nprocs, &job->jobid };

    *(char *)mempcpy(job->metadata, stored + 56, metadata_bytes) = '\0';
    if (log->version >= FIRST_WITH_MAGIC) {
        for (int i = 0; i < 5; i++)
            *numbers[i] = load64(stored + 16 + 8 * i, log->big_endian);
        return 56 + metadata_bytes;
    }
    for (int i = 0; i < 4; i++)
        *numbers[i] = load32(stored + 12 + 4 * i, log->big_endian);
    job->jobid = 0;
    return 28;
}

int darshan_legacy_open(struct darshan_legacy *log, struct darshan_bytes bytes,
                        struct weir_error *err)
{
    const struct darshan_module *module = darshan_module(DARSHAN_LEGACY);
    struct darshan_job *job = &log->job;

    memcpy(job->version, bytes.start, 5);
    log->version = 100 * (job->version[0] - '0') + (int)strtol(job->version + 2, NULL, 10);
    if (log->version < OLDEST || log->version > module->newest ||
        (log->version > LAST_WITHOUT_MAGIC && log->version < FIRST_WITH_MAGIC))
        return weir_fail(err, -ENOTSUP, "log version %s is unknown", job->version);
    int job_bytes = log->version <= 203 ? SMALL_JOB_BYTES : DARSHAN_JOB_BYTES;

    if (bytes.size < job_bytes)
        return weir_fail(err, -EBADMSG, "the job data is cut short");
    /* Before 2.0 Darshan ran only on Blue Gene. */
    log->big_endian =
        log->version < FIRST_WITH_MAGIC || load64(bytes.start + 8, true) == DARSHAN_MAGIC;
    if (!log->big_endian && load64(bytes.start + 8, false) != DARSHAN_MAGIC)
        return weir_fail(err, -EBADMSG, "the header's magic number is wrong");
    int exe_at = read_numbers(log, bytes.start);

    *(char *)mempcpy(job->exe, bytes.start + exe_at, job_bytes - exe_at) = '\0';
    split_mounts(job);
    job->run_seconds = (double)job->end - (double)job->start + 1;
    log->rest = (struct darshan_bytes){ bytes.start + job_bytes, bytes.size - job_bytes };
    log->damage = NULL;
    log->record_bytes = 32;
    for (int i = 0; i < module->field_count; i++)
        log->record_bytes += module->fields[i].since <= log->version ? 8 : 0;
    return darshan_job_check(job, err);
}

static void decode(struct darshan_legacy *log, const unsigned char *stored)
{
    const struct darshan_module *module = darshan_module(DARSHAN_LEGACY);
    bool first_series = log->version < FIRST_WITH_MAGIC;
    const unsigned char *value = stored + (first_series ? 16 : 32);

    log->record.id = load64(stored, log->big_endian);
    log->record.rank = first_series ? (int32_t)load32(stored + 8, log->big_endian)
                                    : load64(stored + 8, log->big_endian);
    for (int i = 0; i < module->field_count; i++) {
        bool present = module->fields[i].since <= log->version;

        log->record.values[i].number = present ? load64(value, log->big_endian) : 0;
        value += present ? 8 : 0;
    }
    *(char *)mempcpy(log->name_end, first_series ? value : stored + 16, first_series ? 12 : 15) = 0;
}

bool darshan_legacy_next(struct darshan_legacy *log)
{
    if (log->rest.size < log->record_bytes) {
        log->damage = log->rest.size > 0 ? "it ends in the middle of a record" : NULL;
        return false;
    }
    decode(log, log->rest.start);
    log->rest.start += log->record_bytes;
    log->rest.size -= log->record_bytes;
    log->mount = NULL;
    for (int i = log->job.mount_count - 1; i >= 0; i--)
        if (log->job.mounts[i].device == log->record.values[get_sources()->device].number)
            log->mount = &log->job.mounts[i];
    if (log->record.rank < DARSHAN_ALL_RANKS || log->record.rank >= log->job.nprocs)
        log->damage = "a record names a rank that the job does not have";
    return !log->damage;
}
