/* The settings that a run's use of a group of files calls for. docs/profiles.md gives the reasons.
 */
#ifndef WEIR_LOGS_ADVICE_RULES_H
#define WEIR_LOGS_ADVICE_RULES_H

#include "logs/file_group.h"

enum advice_kind {
    ADVICE_STRIPES,
    ADVICE_AGGREGATE_READS,
    ADVICE_AGGREGATE_WRITES,
    ADVICE_MEMORY,
    ADVICE_KINDS
};

extern const char *const advice_keys[ADVICE_KINDS];

struct usage {
    struct file_group group;
    /* Seconds until the user's next run read what this one wrote, and since the last one wrote
     * what this one read. Negative if there is no such run. */
    int64_t read_after_s, written_before_s;
};

struct verdict {
    char value[24];
    char evidence[200];
};

/* Returns whether the rule applies, and if so fills in the verdict. */
bool rules_judge(enum advice_kind kind, const struct usage *usage, struct verdict *verdict);

#endif
