/* The syntax of each trace format. */
#ifndef WEIR_POOL_FORMATS_H
#define WEIR_POOL_FORMATS_H

#include "pool/sim/trace.h"

/* TRACE_AUTO if the content resembles none. */
enum trace_format formats_recognise(const char *bytes, int64_t size_bytes);

/* Appends the accesses as they stand in the file, read in `trace->format`. */
int formats_read(struct trace *trace, const char *name, const char *bytes, int64_t size_bytes,
                 struct weir_error *err);

#endif
