#include "lustre/mock.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* With 64-bit offsets, the headers rename open to open64, and so on. */
#define NEXT(function, suffix) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function suffix))
#define SET_STRIPE _IOW('f', 154, long)
#define GET_NAME _IOR('f', 127, char[128])
#define COUNT_TARGETS _IOR('f', 168, long)
#define LADVISE _IOR('f', 250, char[32])
#define DELAY_LAYOUT (O_NOCTTY | O_ASYNC)
#define ATTRIBUTE "lustre.lov"

enum {
    LUSTRE_MAGIC = 0x0bd00bd0,
    PLAIN_MAGIC = 0x0bd10bd0,
    COMPOSITE_MAGIC = 0x0bd60bd0,
    HAS_OBJECTS = 0x10,
    OVERSTRIPED = 0x200,
    NO_EXPANSION = 3,
    LOCKAHEAD = 4,
    UNSET = 2,
    OBJECT_BYTES = 24,
    MOST_LAYOUT_BYTES = 4096,
};

struct plain {
    uint32_t magic, pattern;
    uint8_t id[16];
    uint32_t stripe_bytes;
    uint16_t stripe_count, first_ost;
};

struct composite {
    uint32_t magic, size_bytes, generation;
    uint16_t flags, entry_count;
    uint8_t unused[16];
};

struct entry {
    uint32_t id, flags;
    int64_t start, end;
    uint32_t plain_offset, plain_bytes;
    uint8_t unused[16];
};

struct ladvise {
    uint32_t magic, count;
    uint8_t unused[24];
    uint16_t kind, mode;
    uint32_t flags;
    uint64_t start, end;
};

static struct {
    char folder[PATH_MAX]; /* empty while unmounted */
    char file[2 * PATH_MAX];
    char layout[3 * PATH_MAX];
    char mounts[2 * PATH_MAX];
    struct mock_writes writes;
    struct mock_traits traits;
    struct mock_requests requests;
    int read_locks;
    bool unexpanded;
} mount;

void mock_lustre_mount(const char *path, const char *options)
{
    const char *base = strrchr(path, '/');
    char folder[PATH_MAX];

    snprintf(folder, sizeof(folder), "%.*s", (int)(base - path), path);
    if (!realpath(folder, mount.folder))
        abort();
    snprintf(mount.file, sizeof(mount.file), "%s%s", mount.folder, base);
    snprintf(mount.layout, sizeof(mount.layout), "%s.layout", mount.file);

    char *at = stpcpy(mount.mounts, "/dev/root / ext4 rw 0 0\nmgs@tcp:/mock ");
    for (const char *letter = mount.folder; *letter; letter++)
        at += sprintf(at, *letter == ' ' ? "\\040" : "%c", *letter);
    sprintf(at, " lustre %s 0 0\n", options);
    mount.writes.count = mount.read_locks = 0;
    mount.traits = (struct mock_traits){ .osts = MOCK_OSTS };
    mount.requests = (struct mock_requests){ 0 };
    mount.unexpanded = false;
}

void mock_lustre_unmount(void)
{
    unlink(mount.layout);
    mount.folder[0] = '\0';
}

const struct mock_writes *mock_lustre_writes(void)
{
    return &mount.writes;
}

struct mock_traits *mock_lustre_traits(void)
{
    return &mount.traits;
}

struct mock_requests *mock_lustre_requests(void)
{
    return &mount.requests;
}

static bool is_folder(const char *path)
{
    char real[PATH_MAX];

    return mount.folder[0] && realpath(path, real) && strcmp(real, mount.folder) == 0;
}

static bool names(int fd, const char *path)
{
    char link[32];
    char target[PATH_MAX] = "";

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    if (!mount.folder[0] || readlink(link, target, sizeof(target) - 1) <= 0)
        return false;
    /* A memory file's staging file is about to become the file. */
    return strcmp(target, path) == 0 || (path == mount.file && strstr(target, "/.weir-"));
}

static int fail(int error)
{
    errno = error;
    return -1;
}

static bool has_layout(void)
{
    return access(mount.layout, F_OK) == 0;
}

static ssize_t load_layout(void *value, size_t room)
{
    FILE *stream = fopen(mount.layout, "r");

    if (!stream)
        return fail(ENODATA);
    size_t size = fread(value, 1, room, stream);
    bool fits = fgetc(stream) == EOF;
    fclose(stream);
    return fits ? (ssize_t)size : fail(ERANGE);
}

static uint32_t encode_plain(const struct mock_component *component, bool has_objects, uint8_t *to)
{
    struct plain plain = { PLAIN_MAGIC, 1, .stripe_bytes = component->stripe_bytes,
                           .stripe_count = component->stripe_count };

    memcpy(to, &plain, sizeof(plain));
    return sizeof(plain) + (has_objects ? component->stripe_count * OBJECT_BYTES : 0);
}

/* As in a new file, only the first component has objects. */
static uint32_t encode_composite(const struct mock_component *components, int count, uint8_t *to)
{
    struct composite header = { COMPOSITE_MAGIC, sizeof(header) + count * sizeof(struct entry),
                                .entry_count = count };

    for (int i = 0; i < count; i++) {
        struct entry entry = {
            .id = i + 1,
            .flags = i ? 0 : HAS_OBJECTS,
            .start = i ? components[i - 1].end : 0,
            .end = components[i].end,
            .plain_offset = header.size_bytes,
            .plain_bytes = encode_plain(&components[i], i == 0, to + header.size_bytes),
        };

        memcpy(to + sizeof(header) + i * sizeof(entry), &entry, sizeof(entry));
        header.size_bytes += entry.plain_bytes;
    }
    memcpy(to, &header, sizeof(header));
    return header.size_bytes;
}

void mock_lustre_set_layout(const struct mock_component *components, int count)
{
    uint8_t value[MOST_LAYOUT_BYTES] = { 0 };
    size_t size = count == 1 ? encode_plain(components, true, value)
                             : encode_composite(components, count, value);
    FILE *stream = fopen(mount.layout, "wx");

    if (stream) {
        fwrite(value, 1, size, stream);
        fclose(stream);
    }
}

/* Of a plain layout or a progressive one. */
static int list_plains(const uint8_t *value, struct plain *plains, int64_t *ends)
{
    struct composite header;
    struct entry entry = { .end = -1 };

    memcpy(&header, value, sizeof(header));
    int count = header.magic == COMPOSITE_MAGIC ? header.entry_count : 1;

    if (count > MOCK_MOST_COMPONENTS)
        abort();
    for (int i = 0; i < count; i++) {
        if (header.magic == COMPOSITE_MAGIC)
            memcpy(&entry, value + sizeof(header) + i * sizeof(entry), sizeof(entry));
        if (entry.start != (i ? ends[i - 1] : 0))
            abort();
        memcpy(&plains[i], value + entry.plain_offset, sizeof(*plains));
        ends[i] = entry.end;
    }
    return count;
}

int mock_lustre_components(struct mock_component *components)
{
    uint8_t value[MOST_LAYOUT_BYTES] = { 0 };
    struct plain plains[MOCK_MOST_COMPONENTS];
    int64_t ends[MOCK_MOST_COMPONENTS];

    load_layout(value, sizeof(value));
    int count = list_plains(value, plains, ends);

    for (int i = 0; i < count; i++)
        components[i] =
            (struct mock_component){ ends[i], plains[i].stripe_bytes, plains[i].stripe_count };
    return count;
}

struct mock_component mock_lustre_layout(void)
{
    struct mock_component components[MOCK_MOST_COMPONENTS] = { 0 };

    mock_lustre_components(components);
    return components[0];
}

static int grant(const void *value)
{
    struct mock_component granted[MOCK_MOST_COMPONENTS];
    struct plain wishes[MOCK_MOST_COMPONENTS];
    int64_t ends[MOCK_MOST_COMPONENTS];
    int count = list_plains(value, wishes, ends), osts = mount.traits.osts;

    for (int i = 0; i < count; i++) {
        const struct plain *wish = &wishes[i];
        bool overstripes = wish->pattern == (1 | OVERSTRIPED) && !mount.traits.is_old;

        granted[i] = (struct mock_component){
            ends[i],
            wish->stripe_bytes ? wish->stripe_bytes : MOCK_DEFAULT_STRIPE_BYTES,
            wish->stripe_count > osts && !overstripes ? osts
                                                      : wish->stripe_count + !wish->stripe_count,
        };
        if (wish->magic != PLAIN_MAGIC || (wish->pattern > 1 && !overstripes) ||
            wish->stripe_bytes % (64 << 10) || (ends[i] > 0 && ends[i] % granted[i].stripe_bytes) ||
            (wish->first_ost != 0xffff && wish->first_ost >= osts))
            return fail(EINVAL);
    }
    mock_lustre_set_layout(granted, count);
    return 0;
}

static int advise(const struct ladvise *advice)
{
    if (advice->magic != 0x1adf1ce0 || advice->count != 1 ||
        (advice->kind == LOCKAHEAD && (advice->mode != 2 || advice->start >= advice->end)))
        abort();
    if (advice->kind == NO_EXPANSION)
        mount.unexpanded = !(advice->flags & UNSET);
    else if (mount.traits.is_old || (int64_t)advice->start < mount.traits.on_mdt_bytes)
        return fail(EOPNOTSUPP);
    else
        mount.requests.lockaheads++;
    return 0;
}

int open(const char *path, int flags, ...)
{
    va_list arguments;

    va_start(arguments, flags);
    mode_t mode =
        flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);

    int fd = NEXT(open, "64")(path, flags, mode);
    if (fd >= 0 && (flags & O_ACCMODE) != O_RDONLY && (flags & DELAY_LAYOUT) != DELAY_LAYOUT &&
        names(fd, mount.file))
        grant(&(struct plain){ .magic = PLAIN_MAGIC });
    return fd;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    if (request == SET_STRIPE && names(fd, mount.file))
        return has_layout() ? fail(EEXIST) : grant(argument);
    if (request == GET_NAME && names(fd, mount.file))
        return sprintf(argument, "mock-clilov-%d", mount.traits.client) < 0;
    if (request == LADVISE && names(fd, mount.file))
        return advise(argument);
    if (request != COUNT_TARGETS || !names(fd, mount.folder))
        return NEXT(ioctl, "")(fd, request, argument);
    *(int *)argument = mount.traits.osts;
    return 0;
}

int fcntl(int fd, int command, ...)
{
    va_list arguments;

    va_start(arguments, command);
    struct flock *lock = va_arg(arguments, void *);
    va_end(arguments);

    int result = NEXT(fcntl, "64")(fd, command, lock), error = errno;
    bool sets = command == F_OFD_SETLK || command == F_OFD_SETLKW;

    if ((sets || command == F_OFD_GETLK) && names(fd, mount.file)) {
        mount.requests.locks++;
        if (sets && result == 0)
            mount.read_locks =
                lock->l_type == F_UNLCK ? 0 : mount.read_locks + (lock->l_type == F_RDLCK);
        if (mount.read_locks > mount.requests.most_read_locks)
            mount.requests.most_read_locks = mount.read_locks;
    }
    errno = error;
    return result;
}

int fsync(int fd)
{
    mount.requests.syncs += names(fd, mount.file);
    return NEXT(fsync, "")(fd);
}

/* Every folder above the file's counts as the root. */
ssize_t getxattr(const char *path, const char *name, void *value, size_t size)
{
    if (strcmp(name, ATTRIBUTE) != 0 || !mount.folder[0])
        return NEXT(getxattr, "")(path, name, value, size);
    struct mock_component shown = is_folder(path) && mount.traits.of_folder.end
                                      ? mount.traits.of_folder
                                      : mount.traits.of_root;
    struct plain plain = { PLAIN_MAGIC, 1, .stripe_bytes = shown.stripe_bytes,
                           .stripe_count = shown.stripe_count, .first_ost = 0xffff };

    if (!shown.end || size < sizeof(plain))
        return fail(shown.end ? ERANGE : ENODATA);
    memcpy(value, &plain, sizeof(plain));
    return sizeof(plain);
}

int statfs(const char *path, struct statfs *facts)
{
    int result = NEXT(statfs, "64")(path, facts);

    if (result == 0 && is_folder(path))
        facts->f_type = LUSTRE_MAGIC;
    return result;
}

int fsetxattr(int fd, const char *name, const void *value, size_t size, int flags)
{
    if (strcmp(name, ATTRIBUTE) != 0 || !names(fd, mount.file))
        return NEXT(fsetxattr, "")(fd, name, value, size, flags);
    return has_layout() ? 0 : grant(value);
}

ssize_t fgetxattr(int fd, const char *name, void *value, size_t size)
{
    if (strcmp(name, ATTRIBUTE) != 0 || !names(fd, mount.file))
        return NEXT(fgetxattr, "")(fd, name, value, size);
    return load_layout(value, size);
}

int fstatfs(int fd, struct statfs *facts)
{
    int result = NEXT(fstatfs, "64")(fd, facts);

    if (result == 0 && (names(fd, mount.file) || names(fd, mount.folder)))
        facts->f_type = LUSTRE_MAGIC;
    return result;
}

FILE *setmntent(const char *path, const char *mode)
{
    mount.requests.mount_tables++;
    return mount.folder[0] ? fmemopen(mount.mounts, strlen(mount.mounts), "r")
                           : NEXT(setmntent, "")(path, mode);
}

ssize_t pwritev(int fd, const struct iovec *parts, int count, off_t offset)
{
    bool watched = names(fd, mount.file);

    if (watched && !has_layout())
        return fail(EBADF);
    if (watched && mount.unexpanded && (mount.traits.is_old || offset < mount.traits.on_mdt_bytes))
        return fail(EOPNOTSUPP);
    mount.requests.expanding_writes += watched && !mount.unexpanded;
    ssize_t written = NEXT(pwritev, "64")(fd, parts, count, offset);
    if (watched && written > 0) {
        if (mount.writes.count == MOCK_MOST_WRITES)
            abort();
        mount.writes.ranges[mount.writes.count++] = (struct mock_write){ offset, offset + written };
    }
    return written;
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    return pwritev(fd, &(struct iovec){ (void *)bytes, size }, 1, offset);
}
