/* What a process owes before it ends: open files, write-backs to come, and those that failed. */
#ifndef WEIR_MEM_CLIENT_LEDGER_H
#define WEIR_MEM_CLIENT_LEDGER_H

#include "mem/client/file.h"

/* Before the first open. */
int ledger_prepare(struct cluster *cluster, struct weir_error *err);

void ledger_add_open(struct mem_file *file);
void ledger_remove_open(struct mem_file *file);

/* Any file that is open, or NULL. */
struct mem_file *ledger_any_open(struct cluster *cluster);

/* Has a thread call `finish` on the file, after those that came before. */
void ledger_defer(struct mem_file *file, void (*finish)(struct mem_file *file));

/* What came of a file after its close. The last makes the job fail, as does the second unless it is
 * mended. */
enum fate {
    FATE_ON_DISK,
    FATE_KEPT, /* in memory, and worth another write-back */
    FATE_LOST
};

void ledger_note(const struct mem_file *file, enum fate fate);

/* Waits for the thread, calls `mend` on each failure, and frees the ledger. False if any remains.
 */
bool ledger_close(struct cluster *cluster,
                  bool (*mend)(struct cluster *cluster, const char *path, enum fate fate));

#endif
