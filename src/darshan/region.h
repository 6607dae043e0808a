/* The content of one region of a log, which is any number of compressed streams end to end.
 * It is read once, from the start, in memory that does not depend on its size. */
#ifndef WEIR_DARSHAN_REGION_H
#define WEIR_DARSHAN_REGION_H

#include "darshan/bytes.h"

enum darshan_compression {
    DARSHAN_ZLIB,
    DARSHAN_BZIP2,
    DARSHAN_UNCOMPRESSED
};

enum {
    REGION_MOST_TAKEN = 4 << 20,
    /* Real regions inflate about 50-fold at most. Past this, beyond a first 16 MiB, it is a bomb.
     */
    DARSHAN_MOST_INFLATION = 400
};

/* A reader with its buffers, which serves one region after another. Keep one for each thread. */
struct region;

struct region *region_create(void);
void region_destroy(struct region *region);

void region_start(struct region *region, struct darshan_bytes stored,
                  enum darshan_compression compression);

/* The bytes that come next: at least `wanted`, unless the region ends or is damaged before.
 * They stay valid until the next look or take. */
struct darshan_bytes region_look(struct region *region, int64_t wanted);

/* Moves past `size` bytes and returns them. NULL, with the region damaged, if they are not there.
 */
const unsigned char *region_take(struct region *region, int64_t size);

/* Whether there is more, and no damage so far. */
bool region_continues(struct region *region);

/* Keeps the first cause, which is a static string. Returns false. */
bool region_fail(struct region *region, const char *cause);

/* NULL if there is none. */
const char *region_damage(const struct region *region);

#endif
