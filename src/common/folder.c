#include "common/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/memory.h"

const char *weir_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : "/tmp";
}

static int remove_content(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    return place->level > 0 ? remove(path) : 0;
}

void weir_folder_empty(const char *path)
{
    nftw(path, remove_content, 4, FTW_DEPTH | FTW_PHYS);
}

/* Ctrl-C and timeout signal a whole group, and a scheduler every process of a job. */
static _Noreturn void sweep(const char *path, const int lifeline[2])
{
    sigset_t all;
    char byte;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    close(lifeline[1]);
    while (read(lifeline[0], &byte, 1) > 0)
        continue;
    weir_folder_empty(path);
    _exit(rmdir(path) < 0);
}

static int start_sweeper(struct weir_workplace *workplace)
{
    int lifeline[2];

    if (pipe2(lifeline, O_CLOEXEC) < 0)
        return -errno;
    if ((workplace->sweeper = fork()) == 0)
        sweep(workplace->path, lifeline);
    int rc = workplace->sweeper < 0 ? -errno : 0;

    close(lifeline[0]);
    workplace->lifeline_fd = lifeline[1];
    if (rc < 0)
        close(lifeline[1]);
    return rc;
}

int weir_workplace_open(struct weir_workplace *workplace, struct weir_error *err)
{
    int rc = 0;

    workplace->path = weir_print("%s/weir-XXXXXX", weir_temporary_folder());
    if (!mkdtemp(workplace->path))
        rc = -errno;
    else if ((rc = start_sweeper(workplace)) < 0)
        rmdir(workplace->path);
    return rc < 0 ? weir_fail_errno(err, rc, workplace->path, "make a temporary folder") : 0;
}

void weir_workplace_close(struct weir_workplace *workplace)
{
    if (workplace->sweeper > 0) {
        close(workplace->lifeline_fd);
        waitpid(workplace->sweeper, NULL, 0);
    }
    free(workplace->path);
}
