#ifndef WEIR_COMMON_LOAD_H
#define WEIR_COMMON_LOAD_H

#include <stdint.h>

#include <weir/error.h>

/* A whole text file or pipe, without a byte order mark and with "\n" ending its lines. The caller
 * frees it. Ends the process if memory runs out. */
int weir_load_text(const char *path, int64_t most_bytes, char **text, struct weir_error *err);

#endif
