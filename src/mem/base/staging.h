/* Format 1 spilled fragments to staging files beside PATH. Their bytes must still be flushed. */
#ifndef WEIR_MEM_BASE_STAGING_H
#define WEIR_MEM_BASE_STAGING_H

#include <weir/error.h>

#include "mem/base/facts.h"

/* Reads a whole fragment. -EBADMSG if what comes back fails its checksum. */
int staging_read(const char *path, const struct head *head, uint32_t round, struct member fragment,
                 char *bytes, struct weir_error *err);

void staging_remove(const char *path, const struct head *head);

#endif
