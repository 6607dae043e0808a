/* Prints LD_PRELOAD, then the name of the stub that serves an MPI-IO call from several threads.
 * First opens each argument as Python opens a module, and initializes the first of them. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS = 8
};

int MPI_File_read_at(const char **, int64_t, int64_t, int64_t, int64_t, int64_t)
    __attribute__((weak));

static pthread_barrier_t start;

static void *call(void *name)
{
    pthread_barrier_wait(&start);
    if (!MPI_File_read_at || MPI_File_read_at(name, INT64_MAX, -3, 4, 5, INT64_MIN) != 0)
        *(const char **)name = "nobody";
    return NULL;
}

static void open_modules(int count, char **paths)
{
    for (int i = 0; i < count; i++) {
        void *module = dlopen(paths[i], RTLD_NOW | RTLD_LOCAL);
        int (*init)(void) = module ? (int (*)(void))dlsym(module, "PMPI_Init") : NULL;

        if (!init)
            abort();
        if (i == 0)
            init();
    }
}

int main(int argc, char **argv)
{
    const char *preload = getenv("LD_PRELOAD");
    const char *names[THREADS];
    pthread_t threads[THREADS];
    int disagreements = 0;

    puts(preload ? preload : "");
    open_modules(argc - 1, argv + 1);
    if (chdir("/") < 0)
        abort();
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, call, &names[i]) != 0)
            abort();
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        disagreements += strcmp(names[i], names[0]) != 0;
    }
    puts(names[0]);
    return disagreements;
}
