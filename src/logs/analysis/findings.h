/* The kinds of finding, and the tally of what each cost a run. docs/logs-method.md has the rules.
 */
#ifndef WEIR_LOGS_ANALYSIS_FINDINGS_H
#define WEIR_LOGS_ANALYSIS_FINDINGS_H

#include "logs/run.h"
#include "logs/run_parts.h"

enum finding_kind {
    FINDING_STALL,
    FINDING_DATASET,
    FINDING_REOPEN,
    FINDING_METADATA,
    FINDING_SYNC,
    FINDING_SLOW_TARGET,
    FINDING_FINE_GRAINED,
    FINDING_SMALL,
    FINDING_COLLECTIVES,
    FINDING_STDIO,
    FINDING_STRIPING,
    FINDING_REPEATED,
    FINDING_RANDOM,
    FINDING_IMBALANCE,
    FINDING_STRAGGLER,
    FINDING_UNALIGNED,
    FINDING_KINDS
};

enum {
    FINDING_NAMED_FILES = 3
};

/* -1 for a name that is none of these. */
int finding_kind_called(const char *name);
const char *finding_name(int kind);
const char *finding_title(int kind);

/* Start from { 0 }. */
struct diagnosis {
    struct tallied_cause {
        struct finding finding; /* its texts are owned, and are of the costliest file */
        struct charged_file {
            int64_t key; /* the caller's */
            double seconds;
        } costliest[FINDING_NAMED_FILES];
    } of[FINDING_KINDS];
    const char *fine_sign;
};

/* Returns the finding, without its texts, if this is its costliest file so far; otherwise NULL. */
struct finding *diagnosis_charge(struct diagnosis *diagnosis, enum finding_kind kind, int64_t key,
                                 double seconds, double file_seconds);

/* Whether it is worth a mention. */
bool diagnosis_shows(const struct diagnosis *diagnosis, enum finding_kind kind,
                     const struct run *run);

/* Those that are, the costliest first, as a run holds them. The caller frees it. */
char *diagnosis_pack(const struct diagnosis *diagnosis, const struct run *run);
void diagnosis_release(struct diagnosis *diagnosis);

/* A run's findings, the costliest first. They point into `text`. */
struct findings {
    struct finding at[FINDING_KINDS];
    int count;
    double waited_seconds, explained_seconds;
    char *text; /* the caller frees it */
};

/* A run that was collected without its files is judged by its totals. */
struct findings findings_of(const struct run *run);

#endif
