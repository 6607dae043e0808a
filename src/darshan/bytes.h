/* Numbers in the byte order of the machine that wrote a log, at any alignment. */
#ifndef WEIR_DARSHAN_BYTES_H
#define WEIR_DARSHAN_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "darshan/schema.h"

enum {
    DARSHAN_MAGIC = 6567223
};

struct darshan_bytes {
    const unsigned char *start;
    int64_t size;
};

static inline int64_t load64(const unsigned char *at, bool big_endian)
{
    uint64_t word;

    memcpy(&word, at, sizeof(word));
    return (int64_t)(big_endian ? be64toh(word) : le64toh(word));
}

static inline uint32_t load32(const unsigned char *at, bool big_endian)
{
    uint32_t word;

    memcpy(&word, at, sizeof(word));
    return big_endian ? be32toh(word) : le32toh(word);
}

static inline double load_real(const unsigned char *at, bool big_endian)
{
    return (union darshan_value){ .number = load64(at, big_endian) }.real;
}

/* A damaged log may hold any numbers, and their sum must still be defined. */
static inline int64_t wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

#endif
