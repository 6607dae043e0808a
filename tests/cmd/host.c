/* Links no MPI, and runs the main function of a module that it opens as Python would. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *module = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*run)(void) = module ? (int (*)(void))dlsym(module, "main") : NULL;

    if (run)
        return run();
    fprintf(stderr, "host: %s\n", argc == 2 ? dlerror() : "give the path of a module");
    return 1;
}
