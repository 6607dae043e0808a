/* A handler that ends the process finds the held writes in their files, whichever lock the signal
 * came under. The linker sends the library's locks here. */
#include "access/scratch_file.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "access/buffer/buffer.h"
#include "access/file.h"
#include "common/scratch.h"
#include "common/units.h"

enum {
    FILES = 2,
    RECORD_BYTES = 8,
    DEADLINE_SECONDS = 30,
    MOST_TRIALS = 1000
};

/* Shared with the process that is interrupted. */
struct trial {
    char paths[FILES][32];
    volatile int64_t written_bytes[FILES], locks;
    pid_t process;
};

static struct trial *trial;
static _Thread_local int64_t locks_until_signal; /* negative: none comes */

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __real_pthread_mutex_trylock(pthread_mutex_t *mutex);

static int count_lock(int rc)
{
    if (locks_until_signal < 0)
        trial->locks++;
    if (locks_until_signal > 0 && --locks_until_signal == 0)
        raise(SIGUSR1);
    return rc;
}

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return count_lock(__real_pthread_mutex_lock(mutex));
}

int __wrap_pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    return count_lock(__real_pthread_mutex_trylock(mutex));
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void end_in_handler(int number)
{
    (void)number;
    _exit(!buffers_end(true)); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

static bool see_posix(void)
{
    return true;
}

static struct store *open_buffer(const char *path, enum weir_method method)
{
    static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
    const struct store_options options = { .hints = { { .method = method }, { .method = method } },
                                           .ranks = 2,
                                           .buffering = BUFFERING_ALWAYS,
                                           .meets = true };
    struct store *store = NULL;

    if (file_store_open(path, O_RDWR | O_CREAT, 0600, (struct file_extras){ 0 }, &store, NULL) <
            0 ||
        !(store = buffer_create(store, &gate)))
        abort();
    store->ops->configure(store, &options);
    return store;
}

static void move(struct store *store, enum direction direction, struct selection in_file)
{
    static char bytes[512 * KIB];
    struct transfer transfer = { direction, in_file,
                                 selection_contiguous((intptr_t)bytes, in_file.size) };
    struct store_outcome outcome;

    memset(bytes, 'w', in_file.size);
    if (buffer_transfer(store, &transfer, &outcome, NULL) < 0)
        abort();
}

static void append(struct store *stores[FILES], int file, int64_t size_bytes)
{
    move(stores[file], DIRECTION_WRITE,
         selection_contiguous(trial->written_bytes[file], size_bytes));
    trial->written_bytes[file] += size_bytes;
    if (!buffer_holds(stores[file]))
        abort();
}

static int decline(void *context, const struct transfer *held, struct store_outcome *outcome,
                   struct weir_error *err)
{
    (void)context, (void)held, (void)outcome, (void)err;
    return BUFFER_DECLINED;
}

static void use_while_holding(struct store *stores[FILES])
{
    struct weir_layout *gaps = strided(MIB, RECORD_BYTES, 64, 2 * RECORD_BYTES);
    int64_t size_bytes;

    append(stores, 0, RECORD_BYTES);
    append(stores, 1, RECORD_BYTES);
    append(stores, 0, 300 * KIB);
    move(stores[0], DIRECTION_WRITE, selection_whole(gaps, 0));
    weir_scratch_return(weir_scratch_take(MIB), MIB); /* as conversions and memory files do */
    store_advise(stores[0], ADVICE_GAPS);
    store_invalidate(stores[0]);
    (void)store_describe(stores[0]);
    (void)buffer_patience_ns(stores[0]);
    move(stores[1], DIRECTION_READ, selection_whole(gaps, 0));
    append(stores, 1, RECORD_BYTES);
    buffers_flush_named(AT_FDCWD, ".");
    buffer_hand_over(stores[0], decline, NULL);
    append(stores, 0, RECORD_BYTES);
    stores[1]->ops->get_size(stores[1], &size_bytes, NULL);
    append(stores, 1, RECORD_BYTES);
    store_flush(stores[0], NULL);
    append(stores, 0, RECORD_BYTES);
    buffers_flush();
    append(stores, 0, RECORD_BYTES);
    append(stores, 1, RECORD_BYTES);
    store_close(stores[0], false, NULL);
    buffers_flush_soon();
}

static void start_trial(struct trial *one, int64_t lock)
{
    static struct call_watch watch = { .sees_mpi = true, .see_posix = see_posix };

    for (int file = 0; file < FILES; file++)
        snprintf(one->paths[file], sizeof(one->paths[file]), "interrupted-%d-%d", (int)lock, file);
    pid_t process = fork();

    assert_true(process >= 0);
    if (process > 0) {
        one->process = process;
        return;
    }
    trial = one;
    alarm(DEADLINE_SECONDS);
    signal(SIGUSR1, end_in_handler);
    buffers_start(&watch);
    struct store *stores[FILES] = { open_buffer(one->paths[0], WEIR_METHOD_SIEVE),
                                    open_buffer(one->paths[1], WEIR_METHOD_MAP) };

    locks_until_signal = lock;
    use_while_holding(stores);
    end_in_handler(0);
}

static bool has_kept_its_writes(const struct trial *one)
{
    static char bytes[MIB];
    int status = -1;
    bool kept = waitpid(one->process, &status, 0) > 0 && status == 0;

    for (int file = 0; file < FILES; file++) {
        int fd = open(one->paths[file], O_RDONLY);
        int64_t size_bytes = one->written_bytes[file];

        kept &= read(fd, bytes, size_bytes) == size_bytes && !memchr(bytes, 0, size_bytes);
        close(fd);
        unlink(one->paths[file]);
    }
    return kept;
}

static void held_writes_outlast_a_signal_under_any_lock(void **state)
{
    struct trial *trials = mmap(NULL, MOST_TRIALS * sizeof(*trials), PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int losses = 0;

    (void)state;
    start_trial(trials, -1);
    assert_true(has_kept_its_writes(trials));
    assert_in_range(trials->locks, 50, MOST_TRIALS - 1);
    /* Together, since some wait for half a second. */
    for (int64_t lock = 1; lock <= trials->locks; lock++)
        start_trial(&trials[lock], lock);
    for (int64_t lock = 1; lock <= trials->locks; lock++)
        if (!has_kept_its_writes(&trials[lock])) {
            print_message("lost writes at lock %d of %d\n", (int)lock, (int)trials->locks);
            losses++;
        }
    assert_int_equal(losses, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(held_writes_outlast_a_signal_under_any_lock),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
