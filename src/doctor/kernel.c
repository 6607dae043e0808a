#include "doctor/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "run/program.h"

/* Spelt out, for headers that are older than the kernel. */
enum {
    IO_URING_SETUP = 425,
    IO_URING_PLAIN_TRANSFERS = 1 << 3, /* IORING_FEAT_RW_CUR_POS */
    POPULATE_WRITE = 23,
};

/* Not through ring_create, which needs liburing and does not tell why it fails. */
static void examine_io_uring(struct finding *finding)
{
    struct {
        uint32_t before[5], features, after[24];
    } parameters = { 0 };
    int fd = (int)syscall(IO_URING_SETUP, 1, &parameters);

    if (fd < 0 && errno != ENOSYS) {
        finding_say(finding, STATE_ABSENT, "refused: %s", strerror(errno));
        finding_advise(finding, "look at the sysctl kernel.io_uring_disabled, a container's "
                                "seccomp profile, and ulimit -l");
    } else if (fd < 0 || !(parameters.features & IO_URING_PLAIN_TRANSFERS)) {
        finding_say(finding, STATE_ABSENT, "not in this kernel, or too old");
        finding_advise(finding, "use Linux 5.6 or newer, with CONFIG_IO_URING");
    } else {
        finding_say(finding, STATE_OK, "batches of direct I/O");
    }
    if (fd >= 0)
        close(fd);
}

static void examine_populate(struct finding *finding)
{
    /* The kernel checks the advice before it looks at the empty range. */
    if (madvise(NULL, 0, POPULATE_WRITE) == 0) {
        finding_say(finding, STATE_OK, "mapped pages are faulted in by the batch");
        return;
    }
    finding_say(finding, STATE_ABSENT, "mapped pages are faulted in one by one, which is slower");
    finding_advise(finding, "use Linux 5.14 or newer");
}

static void examine_fuse(struct finding *finding)
{
    struct program helper;
    int fd = open("/dev/fuse", O_RDWR | O_CLOEXEC);

    if (fd < 0) {
        finding_say(finding, STATE_ABSENT, "/dev/fuse: %s", strerror(errno));
        finding_advise(finding, "as root: modprobe fuse, and chmod 666 /dev/fuse");
        return;
    }
    close(fd);
    if (geteuid() == 0 || program_find("fusermount3", &helper, NULL) == 0) {
        finding_say(finding, STATE_OK, "/dev/fuse opens");
        return;
    }
    finding_say(finding, STATE_ABSENT, "only root can mount without fusermount3");
    finding_advise(finding, "install fuse3");
}

void kernel_examine(finding_list *findings)
{
    struct finding *release = findings_add(findings, TOPIC_KERNEL, "release");
    struct utsname system = { 0 };

    uname(&system);
    finding_say(release, STATE_OK, "%s %s on %s", system.sysname, system.release, system.machine);
    examine_io_uring(findings_add(findings, TOPIC_KERNEL, KERNEL_IO_URING));
    examine_populate(findings_add(findings, TOPIC_KERNEL, "populate"));
    examine_fuse(findings_add(findings, TOPIC_KERNEL, KERNEL_FUSE));
}
