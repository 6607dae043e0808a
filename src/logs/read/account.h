/* Where a run's time went: by file, and then by cause.
 *
 * A file's time is that of the highest layer that saw all of it. The run waited for the slowest
 * rank of each file that all ranks share, and for the one rank that spent most on the others: the
 * critical rank. What other ranks spent meanwhile is their files' own time, but is not counted.
 */
#ifndef WEIR_LOGS_READ_ACCOUNT_H
#define WEIR_LOGS_READ_ACCOUNT_H

#include "logs/read/digest.h"

struct account;

/* After digest_finish and the layouts. Sets the run's waited_seconds and narrow_*. */
struct account *account_settle(struct digest *digest);

/* Offers the name of a record, which is not terminated. */
void account_name(struct account *account, uint64_t id, const char *name, int length);

/* Packs the files and the findings into the run, and frees the account. */
void account_close(struct account *account);

#endif
