#include "doctor/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "access/fs/filesystem.h"
#include "access/fs/lustre.h"
#include "common/fail.h"
#include "common/units.h"

/* Containers and desktops mount FUSE there, for other things than data. */
#define SYSTEM_MOUNTS "/@(proc|sys|dev|run/user)/*"

static bool is_named(const struct filesystem *traits, const char *name)
{
    return strcmp(traits->name, name) == 0;
}

static void describe_traits(struct finding *finding, const struct filesystem *traits)
{
    finding_say(finding, STATE_OK, "%s, %s", traits->name,
                traits->local                 ? "local"
                : is_named(traits, "unknown") ? "taken to be shared"
                                              : "shared");
    finding_note_text(finding, "type", traits->name);
    finding_note_flag(finding, "local", traits->local);
    finding_note_flag(finding, "locks", traits->locks);
    if (traits->locks) {
        finding_say(finding, STATE_OK, "locks");
        return;
    }
    finding_say(finding, STATE_LIMITED, "no locks between nodes, so %s",
                traits->writes_unlocked ? "atomic mode and shared pointers are slow"
                                        : "fine-grained independent writes are slow");
    if (traits->lustre)
        finding_advise(finding, "mount it with -o flock");
    else if (is_named(traits, "nfs"))
        finding_advise(finding, "mount it without nolock and local_lock");
    else
        finding_advise(finding, "write collectively, or on a file system with locks");
}

static int open_trial_file(const char *folder)
{
    char *path = weir_print("%s/.weir-doctor-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd < 0)
        fd = -errno;
    else
        unlink(path);
    free(path);
    return fd;
}

static void describe_striping(struct finding *finding, int fd)
{
    struct striping striping;

    lustre_get_striping(fd, &striping);
    if (striping.count == 0)
        return;
    const struct stripe_component *first = &striping.components[0];
    if (first->stripe_count == 0)
        finding_say(finding, STATE_OK, "a new file starts on the metadata server");
    else
        finding_say(finding, STATE_OK, "a new file %s %" PRId64 " x %s stripes by default",
                    striping.count > 1 ? "starts with" : "has", first->stripe_count,
                    weir_size_format(first->stripe_bytes).text);
    finding_note_number(finding, "stripe_count", first->stripe_count);
    finding_note_number(finding, "stripe_bytes", first->stripe_bytes);
}

/* `fd` is the trial file, or why there is none. */
static void describe_trial(struct finding *finding, int fd)
{
    finding_note_flag(finding, "writable", fd >= 0);
    if (fd < 0) {
        finding_say(finding, STATE_LIMITED, "cannot make a file there: %s", strerror(-fd));
        finding_advise(finding, "to try direct I/O, name a folder that you may write to");
        return;
    }
    bool direct = fcntl(fd, F_SETFL, O_DIRECT) == 0;
    finding_say(finding, STATE_OK, direct ? "direct I/O" : "no direct I/O, so plain calls serve");
    finding_note_flag(finding, "direct_io", direct);
}

int storage_examine_folder(const char *folder, finding_list *findings, struct weir_error *err)
{
    char path[PATH_MAX];
    struct statvfs space;
    int folder_fd = realpath(folder, path) ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

    if (folder_fd < 0)
        return weir_fail_errno(err, -errno, folder, "examine");
    struct filesystem traits = filesystem_of(folder_fd);
    struct finding *finding = findings_add(findings, TOPIC_FILESYSTEM, path);
    int fd = open_trial_file(path);

    if (fd >= 0 && !traits.local)
        traits.locks = traits.locks && filesystem_locks_answer(fd);
    describe_traits(finding, &traits);
    describe_trial(finding, fd);
    if (fd >= 0 && traits.lustre)
        describe_striping(finding, fd);
    if (fstatvfs(folder_fd, &space) == 0) {
        int64_t free_bytes = (int64_t)(space.f_bavail * space.f_frsize);

        finding_say(finding, STATE_OK, "%s free", weir_size_format(free_bytes).text);
        finding_note_number(finding, "free_bytes", free_bytes);
    }
    if (fd >= 0 && !traits.local)
        finding_advise(finding, "to measure what Weir gains here, run bench/site in its source");
    if (fd >= 0)
        close(fd);
    close(folder_fd);
    return 0;
}

void storage_list_shared(finding_list *findings)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");

    if (!mounts)
        return;
    for (struct mntent *mount; (mount = getmntent(mounts));) {
        struct filesystem traits = filesystem_of_mount(mount->mnt_type, mount->mnt_opts);

        if (!filesystem_may_be_local(&traits) &&
            fnmatch(SYSTEM_MOUNTS, mount->mnt_dir, FNM_EXTMATCH) != 0 &&
            !findings_get(findings, TOPIC_FILESYSTEM, mount->mnt_dir))
            describe_traits(findings_add(findings, TOPIC_FILESYSTEM, mount->mnt_dir), &traits);
    }
    endmntent(mounts);
}
