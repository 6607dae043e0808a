/* The runs of a job, summed. A single run is a job of one. */
#ifndef WEIR_LOGS_EXPLAIN_JOB_H
#define WEIR_LOGS_EXPLAIN_JOB_H

#include "common/hash.h"
#include "common/memory.h"
#include "logs/analysis/findings.h"

#define JOB_FILES_CAVEAT                                                                           \
    "These are sums over the five costliest files of each log, so a file that all logs use a "     \
    "little may be missing."

enum {
    JOB_FILES_SHOWN = 5
};

/* Start from { 0 }. It owns all its texts. */
struct job {
    int64_t jobid, uid, runs, nprocs, start, end;
    bool is_mixed, synthetic; /* the former: its runs have different ids or users */
    char *app, *user;         /* of the run that ran longest */
    double run_seconds, waited_seconds, longest_seconds, meta_seconds, mpiio_seconds;
    int64_t bytes[2], calls[2], opens, syncs;
    struct job_finding {
        struct finding sum; /* with the texts of the costliest */
        int kind;
        int64_t runs;
        double worst_seconds;
    } findings[FINDING_KINDS];
    int finding_count;
    struct weir_index file_index;
    WEIR_ARRAY(struct job_file {
        struct run_file sum;
        int64_t readers;
    })
    files;
    int64_t slow_target; /* one more than the OST that a run names; 0 for none */
    WEIR_ARRAY(struct job_log {
        char *path;
        uint64_t key;
    })
    logs;
    WEIR_ARRAY(char *) remarks;
    char *verdict; /* against its peers; NULL without a collection */
};

/* Tells the log of that run from another at its path. */
uint64_t job_key_of(const struct run *run);

void job_add(struct job *job, const struct run *run);

/* Ranks the findings and the files. No run may follow. */
void job_finish(struct job *job);

double job_unexplained_seconds(const struct job *job);

/* A sentence on the files that several of its runs read, or NULL. The caller frees it. */
char *job_describe_rereading(const struct job *job);

/* "A, B and 7 more files; dataset D", or NULL. The caller frees it. */
char *job_describe_files(const struct finding *finding);
void job_release(struct job *job);

#endif
