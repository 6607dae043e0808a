/* What all of a job's nodes together have of a file. */
#ifndef WEIR_MEM_JOB_SURVEY_H
#define WEIR_MEM_JOB_SURVEY_H

#include "mem/base/home.h"
#include "mem/job/mem.h"

/* A fragment that is held, or dirty, or both. */
struct entry {
    struct holding holding;
    bool held, dirty;
    const struct parity_holding *parity; /* or NULL */
};

/* Only the nodes with the newest version count. The lists need WITH_HOLDINGS. */
struct survey {
    struct head head; /* of version 0 if no node has the file; its size is up to date */
    char path[PATH_MAX];
    int64_t used_s;
    bool touched, written, flushing; /* as in struct node_report, on any node */
    extent_list sealed_dirty;        /* the manifest's */
    LIST(struct entry) entries;      /* by index */
    LIST(struct holding) duplicates; /* of the same or an earlier round */
    LIST(struct parity_holding) parities;
};

/* `ticket` has no session if the caller is in none. Release it whatever the result. */
int survey_take(struct cluster *cluster, struct mem_ticket ticket, unsigned flags,
                struct survey *survey, struct weir_error *err);
void survey_release(struct survey *survey);

static inline bool entry_is_missing(const struct entry *entry)
{
    return entry->dirty && (!entry->held || (entry->holding.damaged && !entry->holding.spilled));
}

/* Whether it is missing, and parity gives it back. */
bool survey_can_recover(const struct survey *survey, const struct entry *entry);

static inline bool survey_has_lost(const struct survey *survey, const struct entry *entry)
{
    return entry_is_missing(entry) && !survey_can_recover(survey, entry);
}

/* Whether it would outlive the loss of any one node. */
bool survey_is_protected(const struct survey *survey, const struct entry *entry);

/* An error that names the bytes, if any are missing for good. */
int survey_check_whole(const struct survey *survey, const char *action, struct weir_error *err);

/* The caller frees it. */
extent_list survey_dirty(const struct survey *survey);

bool survey_has_spills(const struct survey *survey);
bool survey_differs_from_home(const struct survey *survey);

enum condition {
    CONDITION_ABSENT,     /* or a clean copy of what PATH was before */
    CONDITION_SOUND,      /* but for fragments that may be missing */
    CONDITION_INCOMPLETE, /* a job died while writing it, or is writing it now */
    CONDITION_STALE,      /* unflushed, and PATH has changed since */
};

enum condition survey_condition(const struct survey *survey, const struct home_mark *home);

/* Tells the directory where the fragments are. */
int survey_publish(const struct survey *survey, struct cluster *cluster, struct mem_ticket ticket,
                   struct weir_error *err);

/* Has the nodes drop the duplicates, and with DROPS_PARITY all parity. */
int survey_tidy(const struct survey *survey, struct cluster *cluster, struct mem_ticket ticket,
                unsigned flags, struct weir_error *err);

/* Sends every node a head, with a manifest if the request enters or seals. */
int survey_announce(struct cluster *cluster, struct request request, const struct head *head,
                    const char *path, const extent_list *dirty, struct weir_error *err);

#endif
