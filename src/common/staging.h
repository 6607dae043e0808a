/* The name of the file into which weir mem writes back, and by which weir logs knows it. */
#ifndef WEIR_COMMON_STAGING_H
#define WEIR_COMMON_STAGING_H

#include <inttypes.h>

/* Takes the lineage and the round. Stored logs hold such names, so the glob must keep matching. */
#define WEIR_STAGING_FORMAT ".weir-%016" PRIx64 "-%" PRIu32
#define WEIR_STAGING_GLOB "*/.weir-*-[0-9]*"

#endif
