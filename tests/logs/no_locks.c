/* Preloaded, it makes file locks fail as they do on Lustre without the flock option. */
#undef _FILE_OFFSET_BITS /* which would make the two names below one */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

int fcntl(int fd, int command, ...)
{
    va_list arguments;

    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);

    va_end(arguments);
    if (command != F_SETLK && command != F_SETLKW && command != F_GETLK)
        return (int)syscall(SYS_fcntl, fd, command, argument);
    errno = ENOSYS;
    return -1;
}

int fcntl64(int fd, int command, ...) __attribute__((alias("fcntl")));
