/* A module's totals, exactly as `darshan-parser --total` folds them, quirks included. */
#ifndef WEIR_DARSHAN_TOTAL_H
#define WEIR_DARSHAN_TOTAL_H

#include "darshan/schema.h"

/* Start from { 0 }. */
struct darshan_total {
    union darshan_value values[DARSHAN_MOST_FIELDS];
    int64_t records;
    uint64_t first_id;
    bool several_files;
};

void darshan_total_add(struct darshan_total *total, enum darshan_module_id id,
                       const struct darshan_record *record);

/* Meta, read and write time together. */
static inline double darshan_record_seconds(const struct darshan_roles *roles,
                                            const struct darshan_record *record)
{
    return record->values[roles->meta_time].real + record->values[roles->time[0]].real +
           record->values[roles->time[1]].real;
}

#endif
