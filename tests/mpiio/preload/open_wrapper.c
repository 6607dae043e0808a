/* As a tracing tool does: finds the C library's function once, at the start. */
#include <dlfcn.h>

int wrap_open(const char *path, int flags, unsigned mode) __asm__("open64");

int wrap_open(const char *path, int flags, unsigned mode)
{
    static int (*_Atomic real)(const char *, int, ...);

    if (!real)
        real = dlsym(RTLD_NEXT, "open64");
    return real(path, flags, mode);
}
