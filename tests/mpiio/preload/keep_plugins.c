/* LeakSanitizer blames the wrong library for what a plugin allocated, once that is unloaded. */
#include <dlfcn.h>

int dlclose(void *handle)
{
    (void)handle;
    return 0;
}
