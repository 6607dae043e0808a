/* A log's header and job data. The readers borrow the log's bytes and never write to them. */
#ifndef WEIR_DARSHAN_LOG_H
#define WEIR_DARSHAN_LOG_H

#include <weir/error.h>

#include "darshan/region.h"

/* The first data line of each log's text. */
#define DARSHAN_TEXT_KEY "# darshan log version:"

enum darshan_form {
    DARSHAN_FORM_OTHER,
    DARSHAN_FORM_BINARY,    /* 3.x */
    DARSHAN_FORM_LEGACY,    /* 1.x or 2.x, once its gzip or bzip2 is taken off */
    DARSHAN_FORM_TEXT,      /* from darshan-parser */
    DARSHAN_FORM_UNFINISHED /* the header, which is written last, is missing */
};

enum {
    DARSHAN_SNIFFED_BYTES = 4096,
    DARSHAN_JOB_BYTES = 4096,
    DARSHAN_METADATA_BYTES = 1024,
    DARSHAN_MOST_MOUNTS = 1024,
    DARSHAN_MOST_RANKS = 1 << 28
};

/* From the first DARSHAN_SNIFFED_BYTES, or all if there are fewer. */
enum darshan_form darshan_recognise(struct darshan_bytes start);

struct darshan_mount {
    const char *point, *type;
    int64_t device; /* before 3.0 */
    int length;     /* of the point */
};

/* Points into itself, so it must not be moved. */
struct darshan_job {
    char version[9];
    int64_t uid, jobid, nprocs, start, end;
    double run_seconds;
    char metadata[DARSHAN_METADATA_BYTES + 1];
    char exe[DARSHAN_JOB_BYTES + 1]; /* the mounts' texts follow its end */
    int mount_count;
    struct darshan_mount mounts[DARSHAN_MOST_MOUNTS];
};

struct darshan_extent {
    uint64_t offset, size; /* not checked against the file */
    uint32_t version;
    bool partial;
};

struct darshan_log {
    struct darshan_bytes bytes;
    struct region *region;
    bool big_endian;
    enum darshan_compression compression;
    int64_t job_bytes;
    struct darshan_extent names, modules[DARSHAN_MODULES];
    struct darshan_job job;
};

/* For DARSHAN_FORM_BINARY. The sentence of an error does not name the file. */
int darshan_open(struct darshan_log *log, struct darshan_bytes bytes, struct region *region,
                 struct weir_error *err);

/* From the first DARSHAN_SNIFFED_BYTES: the extents of the two traces, which can be most of a log.
 * They are empty if the header is unsound, or puts another region inside them. */
void darshan_find_traces(struct darshan_bytes start, struct darshan_extent traces[2]);

bool darshan_module_is_newer(const struct darshan_log *log, enum darshan_module_id id);

/* Why a module's records cannot be read, as far as the header tells; or NULL. */
const char *darshan_module_fault(const struct darshan_log *log, enum darshan_module_id id);

/* Each starts the log's region, which a fault in the header leaves damaged. */
void darshan_start_module(const struct darshan_log *log, enum darshan_module_id id);
void darshan_start_names(const struct darshan_log *log);

/* Whether the numbers could be those of a job. */
int darshan_job_check(const struct darshan_job *job, struct weir_error *err);

/* The longest mount point that starts `name`, or NULL. With `whole_folders`, /scratch does not
 * claim /scratch2 as it does in darshan-parser. */
const struct darshan_mount *darshan_mount_of(const struct darshan_job *job, const char *name,
                                             bool whole_folders);

#endif
