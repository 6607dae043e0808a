/* Each watched function gets a stand-in from a pool. That passes on more arguments than any has,
 * which is harmless: the caller owns the stack, and the stand-in only reads it. */
#include "run/watch.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "run/call_kinds.h"
#include "run/exec_list.h"
#include "run/loaded.h"
#include "run/redirect.h"
#include "settings/settings.h"

enum {
    MOST_POSIX_NAMES = 128,
    POOL_SIZE = 1024,
    INDEX_SIZE = 4 * POOL_SIZE
};

static bool see_posix(void);

struct call_watch watch = { .see_posix = see_posix };

static struct watched_call calls[POOL_SIZE];
static call_epoch no_epoch;

#define PARAMETERS                                                                                 \
    intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g,            \
        intptr_t h, intptr_t i, intptr_t j, intptr_t k, intptr_t l, intptr_t m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

__attribute__((noinline)) static intptr_t go_around(PARAMETERS, const struct watched_call *call)
{
    return watch.around(call, (intptr_t[]){ ARGUMENTS });
}

__attribute__((always_inline)) static inline intptr_t pass_on(PARAMETERS,
                                                              const struct watched_call *call)
{
    intptr_t result = __builtin_expect(watch.busy != 0 || (watch.releases & 1) != 0, false)
                          ? go_around(ARGUMENTS, call)
                          : call->function(ARGUMENTS);

    if (__builtin_expect((*call->ends & 1) != 0, false))
        watch.after(call);
    return result;
}

/* The numbers are octal. */
#define EACH_8(use, n)                                                                             \
    use(n##0) use(n##1) use(n##2) use(n##3) use(n##4) use(n##5) use(n##6) use(n##7)
#define EACH_64(use, n)                                                                            \
    EACH_8(use, n##0)                                                                              \
    EACH_8(use, n##1)                                                                              \
    EACH_8(use, n##2)                                                                              \
    EACH_8(use, n##3) EACH_8(use, n##4) EACH_8(use, n##5) EACH_8(use, n##6) EACH_8(use, n##7)
#define EACH_512(use, n)                                                                           \
    EACH_64(use, n##0)                                                                             \
    EACH_64(use, n##1)                                                                             \
    EACH_64(use, n##2)                                                                             \
    EACH_64(use, n##3) EACH_64(use, n##4) EACH_64(use, n##5) EACH_64(use, n##6) EACH_64(use, n##7)
#define EACH_IN_POOL(use) EACH_512(use, 00) EACH_512(use, 01)

#define DEFINE(number)                                                                             \
    static intptr_t watched_call_##number(PARAMETERS)                                              \
    {                                                                                              \
        return pass_on(ARGUMENTS, &calls[number]);                                                 \
    }
#define NAME(number) watched_call_##number,

EACH_IN_POOL(DEFINE)

static call_function *stand_ins[POOL_SIZE] = { EACH_IN_POOL(NAME) };

/* All that follows is used under the mutex. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint16_t by_address[INDEX_SIZE]; /* a hash table of numbers in the pool, plus one */
static int used;
static bool missed_some;
static const void *within_mpi;

static uint16_t *entry_for(const void *function)
{
    size_t at = (uintptr_t)function / 16 % INDEX_SIZE;

    while (by_address[at] && (void *)calls[by_address[at] - 1].function != function)
        at = (at + 1) % INDEX_SIZE;
    return &by_address[at];
}

static void *recall(void *function)
{
    int entry = *entry_for(function);

    return entry ? (void *)stand_ins[entry - 1] : NULL;
}

static call_epoch *epoch_ended_by(enum call_kind kind)
{
    if (kind == CALL_NAMES || kind == CALL_STARTS)
        return &watch.posix_calls;
    return kind == CALL_RELEASES ? &no_epoch : &watch.acquires;
}

static void *stand_in_for(void *function, struct call_class class)
{
    if (class.kind == CALL_LOCAL)
        return function;
    uint16_t *entry = entry_for(function);

    if (!*entry && used < POOL_SIZE) {
        calls[used] =
            (struct watched_call){ (call_function *)function, epoch_ended_by(class.kind), class };
        *entry = ++used;
    }
    missed_some |= !*entry;
    return *entry ? recall(function) : function;
}

static bool is_the_mpi(const struct dl_phdr_info *object)
{
    return redirect_object_holds(object, within_mpi);
}

static void *choose_in_mpi(const char *name, void *function)
{
    /* Fortran bindings in the same library may reach C's without the dynamic linker. */
    missed_some |= strcmp(name, "mpi_send_") == 0;
    return stand_in_for(function, call_class_in_mpi(name));
}

static bool is_wanted(void)
{
    struct settings settings = { 0 };

    settings_apply_environment(&settings, NULL);
    return strcmp(settings.disable, "*") != 0 &&
           (settings.buffer != BUFFERING_NEVER || settings.background != BACKGROUND_NEVER);
}

static void see_mpi(void *library)
{
    pthread_mutex_lock(&mutex);
    if (!within_mpi && (within_mpi = dlsym(library, LOADED_MPI_PROBE)) && is_wanted())
        watch.sees_mpi =
            redirect(&(struct redirection){ is_the_mpi, choose_in_mpi, recall }) && !missed_some;
    pthread_mutex_unlock(&mutex);
}

/* Before the program can copy the address of any function. */
__attribute__((constructor)) static void see_linked_mpi(void)
{
    see_mpi(RTLD_NEXT);
    dlerror();
}

/* A caller that does not link the MPI has looked its functions up already. */
void watch_late_mpi(const void *caller)
{
    struct loaded_mpi mpi;

    if (!within_mpi && loaded_symbol_for(caller, LOADED_MPI_PROBE) && loaded_mpi_find(&mpi))
        see_mpi(mpi.handle);
}

/* A wrapper that stands before the C library may have found its functions already. */
static const void *first_definitions[MOST_POSIX_NAMES];
static int posix_name_count;
static bool in_the_program;

static void find_first_definition(const char *name)
{
    if (posix_name_count < MOST_POSIX_NAMES)
        first_definitions[posix_name_count++] = dlsym(RTLD_DEFAULT, name);
}

static bool is_or_wraps_libc(const struct dl_phdr_info *object)
{
    bool found = redirect_object_holds(object, (void *)gnu_get_libc_version);

    for (int i = 0; i < posix_name_count && !found; i++)
        found = redirect_object_holds(object, first_definitions[i]);
    in_the_program = object->dlpi_name[0] == '\0';
    return found;
}

/* These can have more arguments than a stand-in from the pool passes on. */
static void *execv_watched, *execvp_watched, *execve_watched;
static DEFINE_EXEC_LIST(watched_execl, execv_watched, false) static DEFINE_EXEC_LIST(
    watched_execlp, execvp_watched, false) static DEFINE_EXEC_LIST(watched_execle, execve_watched,
                                                                   true)

    static void *choose_in_libc(const char *name, void *function)
{
    void *chosen = stand_in_for(function, call_class_in_libc(name));

    /* The program reaches a wrapper of its own without the dynamic linker. */
    missed_some |= in_the_program && chosen != function;
    if (chosen == function || strncmp(name, "execl", 5) != 0)
        return chosen;
    chosen = name[5] == 'p' ? watched_execlp : name[5] == 'e' ? watched_execle : watched_execl;
    stand_ins[*entry_for(function) - 1] = (call_function *)chosen;
    return chosen;
}

static void *watched_exec(const char *name)
{
    return stand_in_for(dlsym(RTLD_NEXT, name), (struct call_class){ .kind = CALL_EXECS });
}

static bool see_posix(void)
{
    static bool tried, sees;

    pthread_mutex_lock(&mutex);
    if (!tried) {
        call_names_in_libc(find_first_definition);
        execv_watched = watched_exec("execv");
        execvp_watched = watched_exec("execvp");
        execve_watched = watched_exec("execve");
        dlerror();
        sees = redirect(&(struct redirection){ is_or_wraps_libc, choose_in_libc, recall }) &&
               !missed_some;
    }
    tried = true;
    pthread_mutex_unlock(&mutex);
    return sees;
}
