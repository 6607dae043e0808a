/* Whether a change helped. Runs are set against those of the same program that had as many ranks
 * and read or wrote about as many bytes. docs/logs-method.md gives the statistics. */
#ifndef WEIR_LOGS_COMPARE_COMPARE_H
#define WEIR_LOGS_COMPARE_COMPARE_H

#include "common/memory.h"
#include "logs/compare/contrast.h"
#include "logs/store/db.h"

/* Four fifths of its bytes are read, or written, or neither. */
enum compare_mix {
    COMPARE_READS,
    COMPARE_WRITES,
    COMPARE_BOTH
};

struct compared_run {
    char *program;
    int side; /* 0 before the change, 1 after */
    bool through_mpiio;
    enum compare_mix mix;
    int64_t nprocs, jobid;
    int64_t fingerprint;
    double bytes, io_seconds, wall_seconds;
};

enum compare_verdict {
    COMPARE_HELPED,
    COMPARE_HURT,
    COMPARE_MIXED,
    COMPARE_UNCLEAR,
    COMPARE_TOO_FEW
};

struct compared_case {
    const struct compared_run *like; /* one of its runs */
    bool through_mpiio;              /* all of them */
    int64_t runs[2], observations[2];
    double least_bytes, most_bytes;
    double core_seconds; /* in I/O */
    struct contrast io, wall;
    enum compare_verdict verdict;
};

/* Start from { 0 }. */
struct comparison {
    WEIR_ARRAY(struct compared_run) runs;
    bool synthetic;
    int64_t unmatched[2];
    WEIR_ARRAY(struct unmatched_program {
        const char *program;
        int side;
        bool is_on_other_side; /* with other ranks or bytes */
        int64_t runs;
        double core_seconds;
    })
    unmatched_programs; /* the costliest first */
    int64_t on_both_sides;
    WEIR_ARRAY(struct compared_case) cases; /* the costliest first */
};

/* Adds the runs of the view `runs` that did any I/O. Those that started
 * before `change`, in seconds since 1970, are on side 0. */
void comparison_add(struct comparison *comparison, struct db *db, int64_t change);

void comparison_judge(struct comparison *comparison);
void comparison_print(const struct comparison *comparison, bool json);
void comparison_release(struct comparison *comparison);

#endif
