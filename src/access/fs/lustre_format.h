/* lov_user_md_v1 and lov_comp_md_v1 of Lustre's lustre_user.h. Reading the attribute gives them in
 * little-endian order; setting it takes the machine's own. */
#ifndef WEIR_ACCESS_FS_LUSTRE_FORMAT_H
#define WEIR_ACCESS_FS_LUSTRE_FORMAT_H

#include <stdint.h>

#include "common/units.h"

#define LAYOUT_ATTRIBUTE "lustre.lov"
#define STRIPE_MULTIPLE (64 * KIB)

enum {
    MAGIC_PLAIN = 0x0bd10bd0,
    MAGIC_POOL = 0x0bd30bd0,
    MAGIC_SPECIFIC = 0x0bd50bd0,
    MAGIC_COMPOSITE = 0x0bd60bd0,
    PATTERN_RAID0 = 1,
    PATTERN_OVERSTRIPED = 0x200,
    ANY_OST = 0xffff,
    COMPONENT_IS_SPARE = 0x40, /* space that a self-extending layout may grow into */
};

struct plain_layout {
    uint32_t magic, pattern;
    uint8_t object_id[16];
    uint32_t stripe_bytes;
    uint16_t stripe_count, first_ost;
};

struct composite_layout {
    uint32_t magic, size, generation;
    uint16_t flags, entry_count;
    uint8_t unused[16];
};

struct composite_entry {
    uint32_t id, flags;
    uint64_t start, end;
    uint32_t plain_offset, plain_size;
    uint8_t unused[16];
};

_Static_assert(sizeof(struct plain_layout) == 32, "lov_user_md_v1");
_Static_assert(sizeof(struct composite_layout) == 32, "lov_comp_md_v1");
_Static_assert(sizeof(struct composite_entry) == 48, "lov_comp_md_entry_v1");

#endif
