/* What a process owes before it ends: open files, write-backs to come, and those that failed. */
#ifndef WEIR_MEM_CLIENT_FLUSHER_H
#define WEIR_MEM_CLIENT_FLUSHER_H

#include "mem/client/file.h"

/* Before the first open. mem_finish undoes it. */
int flusher_prepare(struct cluster *cluster, struct weir_error *err);

void flusher_track(struct mem_file *file);
void flusher_untrack(struct mem_file *file);

/* Has a thread call close_in_background. */
void flusher_defer(struct mem_file *file);

/* What came of a file after its close. All but the first make the job fail, unless it is mended. */
enum fate {
    FATE_ON_DISK,
    FATE_KEPT, /* in memory, and worth another write-back */
    FATE_LOST
};

void flusher_note(const struct mem_file *file, enum fate fate);

/* Forgets the failures, for a caller who has reported them. */
void flusher_forgive(struct cluster *cluster);

#endif
