/* What cost a run time, by how much, and what to do. docs/logs-method.md gives the estimates. */
#ifndef WEIR_LOGS_ANALYSIS_FINDINGS_H
#define WEIR_LOGS_ANALYSIS_FINDINGS_H

#include "logs/run.h"

enum {
    FINDING_KINDS = 12
};

struct finding {
    int kind;
    const char *name, *title, *fix;
    double seconds;
};

/* Those that are worth a mention, the costliest first. Returns their number. */
int findings_of(const struct run *run, struct finding found[FINDING_KINDS]);

/* A sentence, which the caller frees. */
char *finding_evidence(const struct run *run, const struct finding *finding);

#endif
