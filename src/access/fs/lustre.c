/* The formats are lov_user_md_v1 and lov_comp_md_v1 of Lustre's lustre_user.h. The attribute is
 * little-endian; the ioctl takes the machine's own order. */
#include "access/fs/lustre.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "access/fs/filesystem.h"
#include "common/units.h"

#define SET_STRIPE _IOW('f', 154, long)
#define DELAY_LAYOUT (O_NOCTTY | O_ASYNC)
#define STRIPE_MULTIPLE (64 * KIB)

enum {
    MAGIC_PLAIN = 0x0bd10bd0,
    MAGIC_POOL = 0x0bd30bd0,
    MAGIC_SPECIFIC = 0x0bd50bd0,
    MAGIC_COMPOSITE = 0x0bd60bd0,
    PATTERN_RAID0 = 1,
    MOST_STRIPES = 2000,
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
                                   stripe_count <= MOST_STRIPES ? stripe_count : 0 };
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
    ssize_t size = value ? fgetxattr(fd, "lustre.lov", value, XATTR_SIZE_MAX) : -1;

    lustre_decode(value, size > 0 ? size : 0, striping);
    free(value);
}

/* -EEXIST if there is such a file. */
static int lustre_create(const char *path, int flags, unsigned mode, const struct stripe_wish *wish)
{
    struct plain_layout plain = {
        .magic = MAGIC_PLAIN,
        .pattern = PATTERN_RAID0,
        .stripe_bytes = (uint32_t)round_up(wish->stripe_bytes, STRIPE_MULTIPLE),
        .stripe_count = (uint16_t)wish->stripe_count,
        .first_ost = (uint16_t)wish->first_ost,
    };
    int fd = open(path, flags | O_CREAT | O_EXCL | DELAY_LAYOUT, mode);

    if (fd < 0)
        return -errno;
    if (ioctl(fd, SET_STRIPE, &plain) == 0)
        return fd;
    /* This descriptor cannot write without a layout. An ordinary open makes the default one. */
    close(fd);
    fd = open(path, flags & ~O_EXCL, mode);
    return fd < 0 ? -errno : fd;
}

static bool folder_is_lustre(const char *path)
{
    char *copy = strdup(path);
    int fd = copy ? open(dirname(copy), O_PATH | O_CLOEXEC) : -1;
    bool lustre = fd >= 0 && filesystem_of(fd).lustre;

    if (fd >= 0)
        close(fd);
    free(copy);
    return lustre;
}

int lustre_open(const char *path, int flags, unsigned mode, const struct stripe_wish *wish)
{
    bool wished = wish && (wish->stripe_bytes || wish->stripe_count || wish->first_ost >= 0);

    if (wished && flags & O_CREAT && folder_is_lustre(path)) {
        int created = lustre_create(path, flags, mode, wish);

        if (created != -EEXIST)
            return created;
    }
    int fd = open(path, flags, mode);
    return fd < 0 ? -errno : fd;
}
