#include "access/fs/lustre_create.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "access/fs/filesystem.h"
#include "access/fs/lustre_format.h"
#include "access/plan/striping.h"

#define SET_STRIPE _IOW('f', 154, long)
#define COUNT_TARGETS _IOR('f', 168, long)
#define DELAY_LAYOUT (O_NOCTTY | O_ASYNC)
/* Beyond this, more objects add requests and no bandwidth. */
#define MOST_OBJECTS_PER_OST 4

static bool set_plain(int fd, const struct stripe_wish *wish, bool overstripes)
{
    struct plain_layout plain = {
        .magic = MAGIC_PLAIN,
        .pattern = PATTERN_RAID0 | (overstripes ? PATTERN_OVERSTRIPED : 0),
        .stripe_bytes = (uint32_t)round_up(wish->stripe_bytes, STRIPE_MULTIPLE),
        .stripe_count = (uint16_t)wish->stripe_count,
        .first_ost = (uint16_t)wish->first_ost,
    };

    /* The attribute would need the permission to write, and up to 2.15 takes OST 0 for any. */
    return ioctl(fd, SET_STRIPE, &plain) == 0;
}

static bool set_progressive(int fd, const struct stripe_wish *wish, int osts, bool overstripes)
{
    struct striping striping =
        plan_striping(wish->nodes, osts, overstripes ? MOST_OBJECTS_PER_OST : 1,
                      round_up(wish->stripe_bytes, STRIPE_MULTIPLE));
    unsigned char value[sizeof(struct composite_layout) +
                        STRIPING_MAX_COMPONENTS *
                            (sizeof(struct composite_entry) + sizeof(struct plain_layout))];
    struct composite_layout header = { MAGIC_COMPOSITE,
                                       sizeof(header) +
                                           striping.count * sizeof(struct composite_entry),
                                       .entry_count = (uint16_t)striping.count };
    struct composite_entry entry = { .plain_size = sizeof(struct plain_layout) };

    for (int i = 0; i < striping.count; i++) {
        const struct stripe_component *component = &striping.components[i];
        struct plain_layout plain = {
            .magic = MAGIC_PLAIN,
            .pattern = PATTERN_RAID0 | (component->stripe_count > osts ? PATTERN_OVERSTRIPED : 0),
            .stripe_bytes = (uint32_t)component->stripe_bytes,
            .stripe_count = (uint16_t)component->stripe_count,
            .first_ost = ANY_OST,
        };

        entry.start = entry.end;
        entry.end = component->end == INT64_MAX ? UINT64_MAX : (uint64_t)component->end;
        entry.plain_offset = header.size;
        memcpy(value + sizeof(header) + i * sizeof(entry), &entry, sizeof(entry));
        memcpy(value + header.size, &plain, sizeof(plain));
        header.size += sizeof(plain);
    }
    memcpy(value, &header, sizeof(header));
    return fsetxattr(fd, LAYOUT_ATTRIBUTE, value, header.size, 0) == 0;
}

static bool is_lustre(const char *path)
{
    struct statfs status;

    return statfs(path, &status) == 0 && status.f_type == FILESYSTEM_LUSTRE_MAGIC;
}

/* A folder without a default of its own shows that of the file system's root. */
static bool is_inherited(const char *folder, const struct plain_layout *shown)
{
    char path[PATH_MAX], parent[PATH_MAX];
    struct plain_layout of_root;
    struct stat own, above;

    if (!realpath(folder, path) || stat(path, &own) < 0)
        return false;
    while (stat(dirname(strcpy(parent, path)), &above) == 0 && above.st_dev == own.st_dev &&
           strcmp(parent, path) != 0)
        strcpy(path, parent);
    return getxattr(path, LAYOUT_ATTRIBUTE, &of_root, sizeof(of_root)) == sizeof(of_root) &&
           memcmp(&of_root, shown, sizeof(of_root)) == 0;
}

/* Whether nobody has chosen more for the folder's files than one stripe for the whole site. A pool
 * or a progressive layout does not fit the buffer. */
static bool has_no_layout(const char *folder)
{
    struct plain_layout shown;

    if (getxattr(folder, LAYOUT_ATTRIBUTE, &shown, sizeof(shown)) < 0)
        return errno == ENODATA;
    return le32toh(shown.magic) == MAGIC_PLAIN && le32toh(shown.pattern) <= PATTERN_RAID0 &&
           le16toh(shown.stripe_count) <= 1 && le16toh(shown.first_ost) == ANY_OST &&
           is_inherited(folder, &shown);
}

/* 0 if it cannot be told. */
static int count_osts(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), count = 0;

    if (fd >= 0) {
        ioctl(fd, COUNT_TARGETS, &count);
        close(fd);
    }
    return count;
}

/* What a plain layout leaves at 0 would come from the site's default, not the folder's. Of a
 * progressive layout, the last component counts. */
static void fill_in_from(const char *folder, struct stripe_wish *wish)
{
    unsigned char value[4 * KIB];
    ssize_t size = getxattr(folder, LAYOUT_ATTRIBUTE, value, sizeof(value));
    struct composite_layout header;
    struct composite_entry last = { 0 };
    struct plain_layout plain;

    if (size < (ssize_t)sizeof(header))
        return;
    memcpy(&header, value, sizeof(header));
    size_t last_at = le16toh(header.entry_count) * sizeof(last) + sizeof(header) - sizeof(last);

    if (le32toh(header.magic) == MAGIC_COMPOSITE && header.entry_count &&
        last_at + sizeof(last) <= (size_t)size)
        memcpy(&last, value + last_at, sizeof(last));
    if (le32toh(last.plain_offset) > size - sizeof(plain))
        return;
    memcpy(&plain, value + le32toh(last.plain_offset), sizeof(plain));
    if (!wish->stripe_bytes)
        wish->stripe_bytes = le32toh(plain.stripe_bytes);
    if (!wish->stripe_count)
        wish->stripe_count = (int16_t)le16toh(plain.stripe_count);
}

/* With `osts`, it is the progressive one. Gives up what is refused, step by step: before 2.13,
 * Lustre has no overstriping. */
static bool set_layout(int fd, struct stripe_wish wish, int osts)
{
    if (osts ? set_progressive(fd, &wish, osts, true) || set_progressive(fd, &wish, osts, false)
             : (wish.overstripes && set_plain(fd, &wish, true)) || set_plain(fd, &wish, false))
        return true;
    wish.first_ost = -1;
    return set_plain(fd, &wish, false) ||
           set_plain(fd, &(struct stripe_wish){ .first_ost = -1 }, false);
}

/* -EEXIST if an ordinary open is to follow. */
static int create(const char *path, int flags, unsigned mode, struct stripe_wish wish, int osts)
{
    /* Setting a layout is an open for writing of its own. */
    unsigned lent = ~mode & (S_IRUSR | S_IWUSR);
    int fd = open(path, flags | O_CREAT | O_EXCL | DELAY_LAYOUT, mode | lent);
    struct stat status;

    if (fd < 0)
        return -EEXIST;
    if (!set_layout(fd, wish, osts)) {
        /* This descriptor cannot write without a layout. An ordinary open makes the default one. */
        close(fd);
        if ((fd = open(path, flags & ~O_EXCL, mode)) < 0)
            return -errno;
    }
    if (lent && fstat(fd, &status) == 0)
        fchmod(fd, status.st_mode & ALLPERMS & ~lent);
    return fd;
}

static int create_if_wished(const char *path, int flags, unsigned mode, struct stripe_wish wish)
{
    bool is_plain = wish.stripe_count || wish.first_ost >= 0,
         is_named = is_plain || wish.stripe_bytes;
    char *copy = is_named || wish.nodes ? strdup(path) : NULL;
    const char *folder = copy ? dirname(copy) : NULL;
    int fd = -EEXIST;

    if (folder && is_lustre(folder)) {
        int osts = !is_plain && wish.nodes && has_no_layout(folder) ? count_osts(folder) : 0;

        if (osts > 1) {
            fd = create(path, flags, mode, wish, osts);
        } else if (is_named) {
            fill_in_from(folder, &wish);
            fd = create(path, flags, mode, wish, 0);
        }
    }
    free(copy);
    return fd;
}

int lustre_open(const char *path, int flags, unsigned mode, const struct stripe_wish *wish)
{
    int fd = wish && flags & O_CREAT ? create_if_wished(path, flags, mode, *wish) : -EEXIST;

    if (fd != -EEXIST)
        return fd;
    fd = open(path, flags, mode);
    return fd < 0 ? -errno : fd;
}
