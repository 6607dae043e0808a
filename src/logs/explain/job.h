/* The runs of a job, summed. A single run is a job of one. */
#ifndef WEIR_LOGS_EXPLAIN_JOB_H
#define WEIR_LOGS_EXPLAIN_JOB_H

#include "common/hash.h"
#include "common/memory.h"
#include "logs/analysis/findings.h"

enum {
    JOB_FILES_SHOWN = 5
};

/* Start from { 0 }. It owns all its texts. */
struct job {
    int64_t jobid, runs, nprocs, start, end;
    bool is_mixed, synthetic; /* the former: its runs have different ids */
    char *app, *user;         /* of the run that waited longest */
    double run_seconds, waited_seconds, longest_wait_seconds, meta_seconds, mpiio_seconds;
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
    WEIR_ARRAY(char *) paths;
    WEIR_ARRAY(char *) remarks;
    char *verdict; /* against its peers; NULL without a collection */
};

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
