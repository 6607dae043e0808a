/* A flaw of AMD's Zen 3 and Zen 4: a string move runs ten times slower if its target lies 1 to 31
 * bytes past its source, modulo 4096. Linux copies file data with string moves, and a large block
 * from malloc starts 16 bytes into a page, so most large reads meet it. */
#ifndef WEIR_ACCESS_LAYOUT_SKEW_H
#define WEIR_ACCESS_LAYOUT_SKEW_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SKEW_PERIOD_BYTES = 4096
};

/* Each is an address or a file offset. Times this processor the first time that it matters. */
bool skew_is_slow(int64_t to, int64_t from);

#endif
