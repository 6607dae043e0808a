/* What a record adds to the activity on its file, whichever module it is of. */
#ifndef WEIR_LOGS_READ_ACTIVITY_H
#define WEIR_LOGS_READ_ACTIVITY_H

#include "logs/analysis/causes.h"

/* Once, before all else here. */
void activity_prepare(void);

/* LAYERS for a module that has no times. */
enum layer activity_layer(enum darshan_module_id id);

/* That of the enclosing file, for a dataset; 0 if the record does not say. */
uint64_t activity_file_id(enum darshan_module_id id, const struct darshan_record *record);

/* For a record of so many ranks. Its times count only if they are `sound`. */
void activity_add(struct activity *activity, enum darshan_module_id id,
                  const struct darshan_record *record, int64_t ranks, bool sound);

/* The sum of its ranks' squared bytes. */
double activity_squared_bytes(enum darshan_module_id id, const struct darshan_record *record,
                              int64_t ranks);

#endif
