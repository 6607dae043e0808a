/* Wraps the calls through which a program can reach a file by name, or start another program.
 * `weir run` preloads this only into jobs that asked for memory files.
 *
 * A wrapper may be called before any constructor, so each finds its function at its first use. It
 * includes none of their headers: they would rename some, and all arguments travel in registers.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#include "common/posix_hook.h"
#include "run/exec_list.h"

#define EXPORTED __attribute__((visibility("default")))
#define PARAMETERS intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f

enum {
    HERE = -100 /* AT_FDCWD */
};

typedef intptr_t function(intptr_t first, ...);

EXPORTED posix_hook *_Atomic weir_posix_hook;

/* Since glibc 2.33, __xstat and its like exist only under the version that old programs ask for. */
static function *find(function *_Atomic *slot, const char *name)
{
    static const char *const versions[] = { "GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17" };
    void *found = dlsym(RTLD_NEXT, name);

    for (size_t i = 0; !found && i < sizeof(versions) / sizeof(*versions); i++)
        found = dlvsym(RTLD_NEXT, name, versions[i]);
    *slot = (function *)found;
    return (function *)found;
}

static bool may(enum posix_use use, intptr_t folder, intptr_t name)
{
    posix_hook *hook = weir_posix_hook;
    int saved = errno;
    bool allowed =
        !hook || (use != POSIX_ANYTHING && !name) || hook(use, (int)folder, (const char *)name);

    errno = allowed ? saved : EIO;
    return allowed;
}

/* Its name in C is another, which no header or built-in function has. */
#define WRAP(name, failure, allowed)                                                               \
    EXPORTED intptr_t wrap_##name(PARAMETERS) __asm__(#name);                                      \
    intptr_t wrap_##name(PARAMETERS)                                                               \
    {                                                                                              \
        static function *_Atomic slot;                                                             \
        function *real = slot;                                                                     \
                                                                                                   \
        if (!real && !(real = find(&slot, #name)))                                                 \
            errno = ENOSYS;                                                                        \
        return real && (allowed) ? real(a, b, c, d, e, f) : (failure);                             \
    }
#define WRAP_BOTH(name, name64, failure, allowed)                                                  \
    WRAP(name, failure, allowed) WRAP(name64, failure, allowed)

#define LOOKS(folder, name) may(POSIX_LOOKS, folder, name)
#define USES(folder, name) may(POSIX_USES, folder, name)
#define MOVES(folder, name) may(POSIX_MOVES, folder, name)
#define REMOVES(folder, name) may(POSIX_REMOVES, folder, name)
#define ANYTHING may(POSIX_ANYTHING, 0, 0)

/* clang-format off */
WRAP_BOTH(open, open64, -1, USES(HERE, a))
WRAP_BOTH(__open_2, __open64_2, -1, USES(HERE, a))
WRAP_BOTH(openat, openat64, -1, USES(a, b))
WRAP_BOTH(__openat_2, __openat64_2, -1, USES(a, b))
WRAP_BOTH(creat, creat64, -1, REMOVES(HERE, a))
WRAP_BOTH(fopen, fopen64, 0, USES(HERE, a))
WRAP_BOTH(freopen, freopen64, 0, USES(HERE, a))
WRAP_BOTH(scandir, scandir64, -1, USES(HERE, a))
WRAP(opendir, 0, USES(HERE, a))

WRAP_BOTH(stat, stat64, -1, LOOKS(HERE, a))
WRAP_BOTH(lstat, lstat64, -1, LOOKS(HERE, a))
WRAP_BOTH(fstatat, fstatat64, -1, LOOKS(a, b))
WRAP_BOTH(__xstat, __xstat64, -1, LOOKS(HERE, b))
WRAP_BOTH(__lxstat, __lxstat64, -1, LOOKS(HERE, b))
WRAP_BOTH(__fxstatat, __fxstatat64, -1, LOOKS(b, c))
WRAP_BOTH(listxattr, llistxattr, -1, LOOKS(HERE, a))
WRAP(statx, -1, LOOKS(a, b))

WRAP_BOTH(truncate, truncate64, -1, USES(HERE, a))
WRAP_BOTH(chmod, lchmod, -1, USES(HERE, a))
WRAP_BOTH(chown, lchown, -1, USES(HERE, a))
WRAP_BOTH(utime, utimes, -1, USES(HERE, a))
WRAP_BOTH(setxattr, lsetxattr, -1, USES(HERE, a))
WRAP_BOTH(fchmodat, fchownat, -1, USES(a, b))
WRAP_BOTH(utimensat, futimesat, -1, USES(a, b))
WRAP(lutimes, -1, USES(HERE, a))
WRAP(link, -1, USES(HERE, a))
WRAP(linkat, -1, USES(a, b))
WRAP(rename, -1, MOVES(HERE, a) && REMOVES(HERE, b))
WRAP_BOTH(renameat, renameat2, -1, MOVES(a, b) && REMOVES(c, d))
WRAP_BOTH(unlink, remove, -1, REMOVES(HERE, a))
WRAP(unlinkat, -1, REMOVES(a, b))
WRAP(rmdir, -1, REMOVES(HERE, a))

/* These use the functions above from within the C library, where no wrapper reaches. */
WRAP_BOTH(ftw, ftw64, -1, ANYTHING)
WRAP_BOTH(nftw, nftw64, -1, ANYTHING)
WRAP_BOTH(fts_open, fts64_open, 0, ANYTHING)
/* Not by pthread_atfork: other handlers may by then hold locks that a write-back needs. */
WRAP_BOTH(fork, forkpty, -1, ANYTHING)
WRAP(system, -1, ANYTHING)
WRAP(popen, 0, ANYTHING)
WRAP_BOTH(posix_spawn, posix_spawnp, ENOSYS, ANYTHING)
WRAP_BOTH(execv, execve, -1, ANYTHING)
WRAP_BOTH(execvp, execvpe, -1, ANYTHING)
WRAP_BOTH(fexecve, execveat, -1, ANYTHING)
/* clang-format on */

#define WRAP_LIST(name, vector_form, has_environment)                                              \
    EXPORTED int wrap_##name(const char *path, char *first, ...) __asm__(#name);                   \
    DEFINE_EXEC_LIST(wrap_##name, wrap_##vector_form, has_environment)

WRAP_LIST(execl, execv, false)
WRAP_LIST(execlp, execvp, false)
WRAP_LIST(execle, execve, true)
