/* Values of lustre.lov, as a Lustre 2.17 client returned them. */
#ifndef WEIR_TESTS_ACCESS_LUSTRE_SAMPLES_H
#define WEIR_TESTS_ACCESS_LUSTRE_SAMPLES_H

#include <stdint.h>

/* lfs setstripe -c 2 -S 1M; little-endian words */
static const uint32_t PLAIN_SAMPLE[] = {
    0x0bd10bd0, 1, 0x33, 0, 0x401,      2, 0x100000, 0xffff0002, 0x40000400, 2,
    0x19,       0, 0,    0, 0x80000400, 2, 0x18,     0,          0,          1,
};

/* lfs setstripe -E 4M -c 1 -S 1M -E eof -c 2 -S 4M, with one byte written */
static const uint32_t PROGRESSIVE_SAMPLE[] = {
    0x0bd60bd0, 0xd8,       2,    0x20000, 0,        0,          0,          0,
    1,          0x10,       0,    0,       0x400000, 0,          0x80,       0x38,
    0,          0,          0,    0,       2,        0,          0x400000,   0,
    0xffffffff, 0xffffffff, 0xb8, 0x20,    0,        0,          0,          0,
    0x0bd10bd0, 1,          0,    0,       0,        0,          0x100000,   0xffff0001,
    0x80000400, 2,          0x17, 0,       0,        1,          0x0bd10bd0, 1,
    0,          0,          0,    0,       0x400000, 0xffff0002,
};

#endif
