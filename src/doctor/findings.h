/* What weir doctor found: plain data, which the probes add to and print.c shows. */
#ifndef WEIR_DOCTOR_FINDINGS_H
#define WEIR_DOCTOR_FINDINGS_H

#include <stdbool.h>

#include "common/memory.h"

enum topic {
    TOPIC_MPI,
    TOPIC_FILESYSTEM,
    TOPIC_KERNEL,
    TOPIC_PART,
    TOPIC_COUNT
};

enum state {
    STATE_OK,
    STATE_LIMITED,
    STATE_ABSENT,
};

/* A further member of a finding's JSON object. */
struct fact {
    const char *key;
    char *value; /* NULL: not known */
    bool quoted;
};

struct finding {
    enum topic topic;
    enum state state;
    char *name, *summary;
    char *advice; /* NULL: there is nothing to change */
    WEIR_ARRAY(struct fact) facts;
};

typedef WEIR_ARRAY(struct finding) finding_list;

/* It starts as STATE_OK, with nothing said. The address holds until the next one is added. */
struct finding *findings_add(finding_list *findings, enum topic topic, const char *name);

/* NULL if there is none. */
const struct finding *findings_get(const finding_list *findings, enum topic topic,
                                   const char *name);
void findings_clear(finding_list *findings);

/* Adds a clause to the summary, and makes the state no better than `state`. */
void finding_say(struct finding *finding, enum state state, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void finding_advise(struct finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* `key` must outlive the finding. A text of NULL is null. */
void finding_note_text(struct finding *finding, const char *key, const char *text);
void finding_note_flag(struct finding *finding, const char *key, bool flag);
void finding_note_number(struct finding *finding, const char *key, int64_t number);

#endif
