#include "access/fs/filesystem.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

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

#define LOCAL .local = true, .locks = true

static const struct known {
    uint32_t magic;
    struct filesystem traits;
    bool (*mount_locks)(const char *options);
} KNOWN[] = {
    { EXT4_SUPER_MAGIC, { "ext4", LOCAL, .maps = true, .reserves = true }, NULL },
    { 0x58465342, { "xfs", LOCAL, .maps = true, .reserves = true }, NULL },
    { TMPFS_MAGIC, { "tmpfs", LOCAL, .maps = true, .fills_mapped_holes = true }, NULL },
    { BTRFS_SUPER_MAGIC, { "btrfs", LOCAL, .maps = true }, NULL },
    { F2FS_SUPER_MAGIC, { "f2fs", LOCAL, .maps = true }, NULL },
    { OVERLAYFS_SUPER_MAGIC, { "overlay", LOCAL, .maps = true }, NULL },
    { 0x2fc12fc1, { "zfs", LOCAL }, NULL }, /* would cache a mapped page twice */
    { FILESYSTEM_LUSTRE_MAGIC, { "lustre", .lustre = true }, filesystem_lustre_locks },
    { NFS_SUPER_MAGIC, { "nfs", .stale_cache = true }, filesystem_nfs_locks },
    { 0x47504653, { "gpfs", .locks = true }, NULL },
    { 0x00c36400, { "ceph", .locks = true }, NULL },
    { 0x19830326, { "beegfs", .locks = false }, NULL }, /* its locks are local by default */
    { 0x65735546, { "fuse", .locks = false }, NULL },
};

static bool lies_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    return strncmp(path, folder, length) == 0 &&
           (length == 1 || !path[length] || path[length] == '/');
}

/* Goes by name: a stat of every mount point would hang on any server that is down. */
static bool mount_has_locks(int fd, const struct known *known)
{
    char link[32], path[PATH_MAX] = "", line[2 * PATH_MAX];
    struct mntent mount;
    size_t longest = 0;
    bool locks = false;

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof(path) - 1) < 0)
        return false;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return false;
    while (getmntent_r(mounts, &mount, line, sizeof(line)))
        if (strlen(mount.mnt_dir) >= longest && lies_under(path, mount.mnt_dir)) {
            longest = strlen(mount.mnt_dir);
            locks = strstr(mount.mnt_type, known->traits.name) == mount.mnt_type &&
                    known->mount_locks(mount.mnt_opts);
        }
    endmntent(mounts);
    return locks;
}

struct filesystem filesystem_of(int fd)
{
    struct statfs status;

    if (fstatfs(fd, &status) == 0)
        for (size_t i = 0; i < sizeof(KNOWN) / sizeof(KNOWN[0]); i++)
            if (KNOWN[i].magic == (uint32_t)status.f_type) {
                struct filesystem found = KNOWN[i].traits;

                if (KNOWN[i].mount_locks)
                    found.locks = mount_has_locks(fd, &KNOWN[i]);
                return found;
            }
    return (struct filesystem){ .name = "unknown" };
}

struct filesystem filesystem_of_mount(const char *type, const char *options)
{
    for (size_t i = 0; i < sizeof(KNOWN) / sizeof(KNOWN[0]); i++) {
        struct filesystem found = KNOWN[i].traits;
        size_t length = strlen(found.name);

        /* A version may follow, as in nfs4, or a subtype, as in fuse.glusterfs. */
        if (strncmp(type, found.name, length) != 0 ||
            !strchr(".", type[length + strspn(type + length, "34")]))
            continue;
        if (KNOWN[i].mount_locks)
            found.locks = KNOWN[i].mount_locks(options);
        return found;
    }
    return (struct filesystem){ .name = "unknown" };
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
