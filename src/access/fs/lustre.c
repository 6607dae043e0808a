#include "access/fs/lustre.h"

#include <endian.h>
#include <errno.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

#include "access/fs/lustre_format.h"
#include "common/hash.h"

static int add_component(const unsigned char *value, size_t size, int64_t end,
                         struct striping *striping)
{
    struct plain_layout plain;

    if (size < sizeof(plain))
        return -EINVAL;
    memcpy(&plain, value, sizeof(plain));
    uint32_t magic = le32toh(plain.magic), stripe_bytes = le32toh(plain.stripe_bytes);
    uint16_t stripe_count = le16toh(plain.stripe_count);

    if ((magic != MAGIC_PLAIN && magic != MAGIC_POOL && magic != MAGIC_SPECIFIC) ||
        stripe_bytes == 0 || stripe_bytes % STRIPE_MULTIPLE != 0)
        return -EINVAL;
    striping->components[striping->count++] =
        (struct stripe_component){ end, stripe_bytes,
                                   stripe_count <= STRIPING_MOST_STRIPES ? stripe_count : 0 };
    return 0;
}

static int decode_composite(const unsigned char *value, size_t size, struct striping *striping)
{
    struct composite_layout header;
    struct composite_entry entry;
    int64_t covered = 0;

    memcpy(&header, value, sizeof(header));
    size_t count = le16toh(header.entry_count);
    if (sizeof(header) + count * sizeof(entry) > size)
        return -EINVAL;
    for (size_t i = 0; i < count && striping->count < STRIPING_MAX_COMPONENTS; i++) {
        memcpy(&entry, value + sizeof(header) + i * sizeof(entry), sizeof(entry));
        int64_t end = le64toh(entry.end) > INT64_MAX ? INT64_MAX : (int64_t)le64toh(entry.end);
        size_t offset = le32toh(entry.plain_offset);

        /* Further mirrors cover the same offsets again. */
        if (end <= covered || le32toh(entry.flags) & COMPONENT_IS_SPARE)
            continue;
        if (offset > size || add_component(value + offset, size - offset, end, striping))
            return -EINVAL;
        covered = end;
    }
    if (striping->count == 0)
        return -EINVAL;
    striping->components[striping->count - 1].end = INT64_MAX;
    return 0;
}

int lustre_decode(const unsigned char *value, size_t size, struct striping *striping)
{
    uint32_t magic;

    striping->count = 0;
    if (size < sizeof(struct composite_layout))
        return -EINVAL;
    memcpy(&magic, value, sizeof(magic));
    int rc = le32toh(magic) == MAGIC_COMPOSITE ? decode_composite(value, size, striping)
                                               : add_component(value, size, INT64_MAX, striping);
    if (rc < 0)
        striping->count = 0;
    return rc;
}

void lustre_get_striping(int fd, struct striping *striping)
{
    unsigned char *value = malloc(XATTR_SIZE_MAX);
    ssize_t size = value ? fgetxattr(fd, LAYOUT_ATTRIBUTE, value, XATTR_SIZE_MAX) : -1;

    lustre_decode(value, size > 0 ? size : 0, striping);
    free(value);
}

uint64_t lustre_client_of(int fd)
{
    char name[128] = "";

    return ioctl(fd, _IOR('f', 127, char[sizeof(name)]), name) == 0 ? weir_hash_text(0, name)
                                                                    : weir_random();
}
