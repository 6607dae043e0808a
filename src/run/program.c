#include "run/program.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"

static int check_runnable(struct program *program)
{
    struct stat status;

    if (stat(program->path, &status) < 0)
        return -errno;
    if (S_ISDIR(status.st_mode))
        return -EISDIR;
    if (!S_ISREG(status.st_mode) || eaccess(program->path, X_OK) < 0)
        return -EACCES;
    program->changes_user = ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
                            ((status.st_mode & S_ISGID) && status.st_gid != getgid());
    return 0;
}

static int try_path(struct program *program, const char *folder, size_t folder_length)
{
    int length = snprintf(program->path, sizeof(program->path), "%.*s%s%s", (int)folder_length,
                          folder, folder_length ? "/" : "", program->name);

    return length < (int)sizeof(program->path) ? check_runnable(program) : -ENAMETOOLONG;
}

/* A match that cannot be run counts only if no later one can. An empty entry means ".". */
static int search_path(struct program *program)
{
    const char *folder = getenv("PATH");
    int rc = -ENOENT;

    for (folder = folder ? folder : "/bin:/usr/bin";; folder++) {
        size_t length = strcspn(folder, ":");
        int tried = length ? try_path(program, folder, length) : try_path(program, ".", 1);

        if (tried == 0)
            return 0;
        if (tried == -EACCES && access(program->path, F_OK) == 0)
            rc = tried;
        folder += length;
        if (!*folder)
            return rc;
    }
}

int program_find(const char *name, struct program *program, struct weir_error *err)
{
    bool searched = !strchr(name, '/');

    program->name = name;
    int rc = searched ? search_path(program) : try_path(program, "", 0);

    if (rc == -ENOENT && searched && try_path(program, ".", 1) == 0)
        return weir_fail(err, rc, "%.120s: not found in PATH; for the one here, say ./%.120s", name,
                         name);
    if (rc == -ENOENT && searched)
        return weir_fail(err, rc, "%.240s: not found in PATH", name);
    if (rc == -EACCES)
        return weir_fail(err, rc, "%.240s: not executable; check its permissions", name);
    if (rc < 0)
        return weir_fail_errno(err, rc, name, "run");
    image_read(program->path, &program->image);
    return 0;
}

bool program_is_wrapper(const struct program *program)
{
    static const char *const patterns[] = {
        "@(python|pypy|julia|perl|ruby|lua|octave|tclsh)*",
        "@(R|Rscript|java|node)",
        "?(ba|da|z|k|c|tc|fi)sh",
        "@(env|time|timeout|nice|nohup|stdbuf|xargs|make)",
        "@(numactl|taskset|hwloc-bind|likwid-*)",
        "@(gdb|lldb|strace|ltrace|perf|valgrind*)",
        "@(mpiexec*|mpirun*|srun|flux|aprun|jsrun|weir)",
    };

    for (size_t i = 0; i < sizeof(patterns) / sizeof(*patterns); i++)
        if (fnmatch(patterns[i], basename(program->path), FNM_EXTMATCH) == 0)
            return true;
    return false;
}

bool program_mentions(const struct program *program, const char *text)
{
    int fd = open(program->path, O_RDONLY | O_CLOEXEC);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    void *bytes = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    bool found = bytes != MAP_FAILED && memmem(bytes, size, text, strlen(text));

    if (bytes != MAP_FAILED)
        munmap(bytes, size);
    if (fd >= 0)
        close(fd);
    return found;
}

int program_exec(const struct program *program, char *const argv[], struct weir_error *err)
{
    /* execvp hands what the kernel refuses to sh: right for a script without "#!", not for ELF. */
    if (program->image.kind == IMAGE_OPAQUE)
        execvp(program->path, argv);
    else
        execv(program->path, argv);

    if (errno == ENOENT)
        return weir_fail(err, -ENOEXEC, "%.240s: cannot run: its %s is missing", program->name,
                         program->image.kind == IMAGE_OPAQUE ? "#! interpreter" : "loader");
    return weir_fail_errno(err, -errno, program->name, "run");
}
