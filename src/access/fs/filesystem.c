#include "access/fs/filesystem.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/descriptor.h"

static bool has_option(const char *options, const char *name)
{
    return hasmntopt(&(struct mntent){ .mnt_opts = (char *)options }, name) != NULL;
}

bool filesystem_lustre_locks(const char *options)
{
    return has_option(options, "flock");
}

bool filesystem_nfs_locks(const char *options)
{
    return !has_option(options, "nolock") && !has_option(options, "local_lock=all") &&
           !has_option(options, "local_lock=posix");
}

#define FUSE_MAGIC 0x65735546
#define LARGEST_BLOCK_BYTES (64 * MIB)
#define US 1000.0

/* Measured on ext4 and a virtual SSD, on CephFS on one host, and on an emulated Lustre. The others
 * are estimates for a server on the same network, which the first calls correct. */
#define PAGE_CACHE_COSTS                                                                           \
    {                                                                                              \
        .call_ns = { 600, 3 * US }, .byte_ns = { 0.07, 0.15 }, .lock_ns = 1.5 * US,                \
        .depth = { 8, 8 }, .block_bytes = 4 * KIB, .device_call_ns = 100 * US,                     \
        .device_byte_ns = 0.5, .device_depth = 8                                                   \
    }
/* FUSE lets one write at a time into a file. */
#define CEPH_FUSE_COSTS                                                                            \
    {                                                                                              \
        .call_ns = { 300 * US, 400 * US }, .byte_ns = { 2, 3.5 }, .lock_ns = 500 * US,             \
        .depth = { 4, 1 }, .reads_ahead = true, .block_bytes = 4 * MIB, .request_bytes = MIB,      \
        .sole_writer_gain = 4                                                                      \
    }
/* Calls go to the client's cache, which keeps its own RPCs in flight. */
#define LUSTRE_COSTS                                                                               \
    {                                                                                              \
        .call_ns = { 20 * US, 10 * US }, .byte_ns = { 1, 1 }, .lock_ns = 1000 * US,                \
        .depth = { 1, 1 }, .block_bytes = MIB, .handover_ns = 2000 * US,                           \
        .device_call_ns = 600 * US, .device_byte_ns = 1, .device_depth = 8,                        \
        .partial_page_ns = 600 * US, .fault_ns = 25 * US, .follows_strides = true,                 \
        .lockahead_ns = 100 * US, .object_byte_ns = 0.25                                           \
    }
#define SERVER_COSTS(handover)                                                                     \
    {                                                                                              \
        .call_ns = { 200 * US, 300 * US }, .byte_ns = { 1, 1 }, .lock_ns = 400 * US,               \
        .depth = { 8, 8 }, .block_bytes = MIB, .handover_ns = (handover)                           \
    }

#define COHERENT .locks = true, .coherence = FRESH_ALWAYS
#define LOCAL .local = true, COHERENT, .costs = PAGE_CACHE_COSTS

static const struct filesystem UNKNOWN = { "unknown", .costs = SERVER_COSTS(500 * US) };
static const struct filesystem DEVICE = { "device", .coherence = FRESH_ALWAYS,
                                          .costs = PAGE_CACHE_COSTS };

/* Of rows with one magic, the last serves where the mount's type matches none. */
static const struct known {
    uint32_t magic;
    const char *mount_type; /* if the magic does not say all */
    struct filesystem traits;
    bool (*mount_locks)(const char *options);
} KNOWN[] = {
    { EXT4_SUPER_MAGIC, .traits = { "ext4", LOCAL, .maps = true, .reserves = true } },
    { 0x58465342, .traits = { "xfs", LOCAL, .maps = true, .reserves = true } },
    { TMPFS_MAGIC, .traits = { "tmpfs", LOCAL, .maps = true, .fills_mapped_holes = true } },
    { BTRFS_SUPER_MAGIC, .traits = { "btrfs", LOCAL, .maps = true } },
    { F2FS_SUPER_MAGIC, .traits = { "f2fs", LOCAL, .maps = true } },
    { OVERLAYFS_SUPER_MAGIC, .traits = { "overlay", LOCAL, .maps = true } },
    { 0x2fc12fc1, .traits = { "zfs", LOCAL } }, /* would cache a mapped page twice */
    { FILESYSTEM_LUSTRE_MAGIC,
      "lustre",
      { "lustre", .lustre = true, .writes_unlocked = true, .coherence = FRESH_ALWAYS,
        .costs = LUSTRE_COSTS },
      filesystem_lustre_locks },
    { NFS_SUPER_MAGIC,
      "nfs",
      { "nfs", .stale_names = true, .coherence = FRESH_UNDER_LOCK, .costs = SERVER_COSTS(0) },
      filesystem_nfs_locks },
    { 0x47504653, .traits = { "gpfs", COHERENT, .costs = SERVER_COSTS(1000 * US) } },
    { 0x00c36400, .traits = { "ceph", COHERENT, .unsound_eof = true, .costs = SERVER_COSTS(0) } },
    /* Its locks are local by default. */
    { 0x19830326, .traits = { "beegfs", .costs = SERVER_COSTS(0) } },
    /* Whether the page cache is on cannot be seen from outside, and both kinds are served alike. */
    { FUSE_MAGIC, "fuse.ceph-fuse",
      .traits = { "ceph-fuse", .locks = true, .unsound_eof = true, .coherence = FRESH_PAST_CACHE,
                  .costs = CEPH_FUSE_COSTS } },
    { FUSE_MAGIC, "fuse.daos", .traits = { "dfuse", .daos = true, .costs = SERVER_COSTS(0) } },
    { FUSE_MAGIC, "fuse", .traits = { "fuse", .costs = SERVER_COSTS(0) } },
};

enum {
    KNOWN_COUNT = sizeof(KNOWN) / sizeof(KNOWN[0])
};

/* A version may follow, as in nfs4, or a subtype, as in fuse.glusterfs. */
static bool is_of_type(const struct known *known, const char *type)
{
    const char *name = known->mount_type ? known->mount_type : known->traits.name;
    size_t length = strlen(name);

    return strncmp(type, name, length) == 0 &&
           strchr(".", type[length + strspn(type + length, "34")]);
}

static struct filesystem as_mounted(const struct known *known, const char *options)
{
    struct filesystem found = known->traits;

    if (known->mount_locks)
        found.locks = known->mount_locks(options);
    return found;
}

static bool lies_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    return strncmp(path, folder, length) == 0 &&
           (length == 1 || !path[length] || path[length] == '/');
}

/* Goes by name: a stat of every mount point would hang on any server that is down. */
static struct filesystem look_up_mount(int fd, const struct known *last)
{
    char path[PATH_MAX] = "", line[2 * PATH_MAX];
    struct mntent mount;
    size_t longest = 0;
    struct filesystem found = last->traits;

    if (readlink(descriptor_link(fd).path, path, sizeof(path) - 1) < 0)
        return found;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return found;
    while (getmntent_r(mounts, &mount, line, sizeof(line)))
        if (strlen(mount.mnt_dir) >= longest && lies_under(path, mount.mnt_dir)) {
            longest = strlen(mount.mnt_dir);
            found = last->traits;
            for (const struct known *known = last; known >= KNOWN && known->magic == last->magic;
                 known--)
                if (is_of_type(known, mount.mnt_type))
                    found = as_mounted(known, mount.mnt_opts);
        }
    endmntent(mounts);
    return found;
}

struct filesystem filesystem_of(int fd)
{
    struct statfs status;

    if (fstatfs(fd, &status) == 0)
        for (int i = KNOWN_COUNT - 1; i >= 0; i--)
            if (KNOWN[i].magic == (uint32_t)status.f_type)
                return KNOWN[i].mount_type ? look_up_mount(fd, &KNOWN[i]) : KNOWN[i].traits;
    return UNKNOWN;
}

struct filesystem filesystem_of_folder(const char *path)
{
    int fd = open(path, O_PATH | O_CLOEXEC);
    struct filesystem found = fd < 0 ? UNKNOWN : filesystem_of(fd);

    if (fd >= 0)
        close(fd);
    return found;
}

static struct filesystem find_out(int fd, struct mount_note *note)
{
    struct filesystem found = filesystem_of(fd);

    /* FUSE would answer in its server's place. For a deferred open, another rank asks. */
    if (!found.local && !found.writes_unlocked && found.coherence != FRESH_PAST_CACHE &&
        !(fcntl(fd, F_GETFL) & O_PATH))
        found.locks = found.locks && filesystem_locks_answer(fd);
    note->locks = found.locks;
    for (note->row = KNOWN_COUNT; note->row > 0; note->row--)
        if (KNOWN[note->row - 1].traits.name == found.name)
            break;
    return found;
}

struct filesystem filesystem_of_file(int fd, const struct statx *status, struct mount_note *note)
{
    int64_t device = (int64_t)makedev(status->stx_dev_major, status->stx_dev_minor);

    if (!S_ISREG(status->stx_mode))
        return DEVICE;
    bool is_known = note->row > 0 && note->row <= KNOWN_COUNT && note->device == device;
    struct filesystem found = is_known ? KNOWN[note->row - 1].traits : find_out(fd, note);

    found.locks = note->locks;
    note->device = device;
    if (found.local)
        return found;
    /* It is Ceph's stripe unit and GPFS's block. Where it is only a page, it says nothing. */
    if (status->stx_blksize >= 64 * KIB && status->stx_blksize <= LARGEST_BLOCK_BYTES)
        found.costs.block_bytes = status->stx_blksize;
    return found;
}

struct filesystem filesystem_of_mount(const char *type, const char *options)
{
    for (const struct known *known = KNOWN; known < KNOWN + KNOWN_COUNT; known++)
        if (is_of_type(known, type))
            return as_mounted(known, options);
    return UNKNOWN;
}

bool filesystem_may_be_local(const struct filesystem *traits)
{
    return traits->local || strcmp(traits->name, "unknown") == 0;
}

bool filesystem_locks_answer(int fd)
{
    struct flock probe = { .l_type = F_RDLCK, .l_len = 1 };

    return fcntl(fd, F_OFD_GETLK, &probe) == 0;
}
