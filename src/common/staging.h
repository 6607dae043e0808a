/* The staging files of weir mem's format 1, whose names stored fragments and logs still hold. */
#ifndef WEIR_COMMON_STAGING_H
#define WEIR_COMMON_STAGING_H

#include <inttypes.h>

/* Takes the file's id and the round. */
#define WEIR_STAGING_FORMAT ".weir-%016" PRIx64 "-%" PRIu32
#define WEIR_STAGING_GLOB "*/.weir-*-[0-9]*"

#endif
