/* The result of a user's SQL, on standard output. */
#ifndef WEIR_LOGS_QUERY_H
#define WEIR_LOGS_QUERY_H

#include "logs/store/db.h"

enum output_format {
    OUTPUT_TEXT,
    OUTPUT_CSV,
    OUTPUT_JSON /* an array of objects, without a line end */
};

/* A failure stays in the database. */
void query_print(struct db *db, const char *sql, enum output_format format);

#endif
