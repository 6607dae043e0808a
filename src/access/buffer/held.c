#include "access/buffer/held.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "access/buffer/inode.h"
#include "common/clock.h"
#include "common/fail.h"
#include "common/thread.h"
#include "common/unwatched.h"

#define PATIENCE_NS (60 * SECOND_NS)
#define ALLOWANCE_STEP_BYTES (256 * KIB)
/* So much of the last log keeps its pages, while the thread runs. */
#define SPARE_BYTES (4 * MIB)

enum {
    MOST_HELD_FILES = 64
};

struct call_watch *buffers_watch;
_Thread_local struct inode *held_in_hand;

/* A file stays in the queue until its writes are in the file system. */
static struct queue {
    pthread_mutex_t mutex;
    pthread_cond_t changed, due;
    struct inode *oldest;
    int count;
    int64_t allowed_bytes;
    uint64_t last_serial, urgent_serial;
    char *spare;
    int64_t spare_bytes; /* which count as allowed */
    pid_t process;
    bool has_thread;
    atomic_bool ended;
    int unknown_errors; /* that no operation has returned */
    struct weir_error last_error;
} queue = { .mutex = PTHREAD_MUTEX_INITIALIZER };

/* With the queue's mutex, which it gives up meanwhile. */
static void flush_oldest(void)
{
    struct inode *inode = queue.oldest;

    inode->references++;
    pthread_mutex_unlock(&queue.mutex);
    pthread_mutex_lock(&inode->mutex);
    held_flush(inode, NULL, NULL);
    pthread_mutex_unlock(&inode->mutex);
    inode_release(inode);
    pthread_mutex_lock(&queue.mutex);
}

/* The program may be killed before its next call on the file. */
static void flush_overdue(void)
{
    int errors = queue.unknown_errors;

    flush_oldest();
    if (queue.unknown_errors > errors)
        weir_warn("%s, in a write that was buffered", queue.last_error.text);
}

static void *limit_age(void *unused)
{
    pthread_mutex_lock(&queue.mutex);
    /* A file that is queued during a wait is not due before the wait ends. */
    for (uint64_t seen = 0; queue.oldest || seen != queue.last_serial;) {
        int64_t now_ns = weir_clock_ns();
        int64_t due_ns = (queue.oldest ? queue.oldest->held_since_ns : now_ns) + HELD_OLDEST_NS;
        struct timespec due = weir_timespec(due_ns);

        seen = queue.last_serial;
        if (queue.oldest && queue.oldest->serial <= queue.urgent_serial)
            flush_oldest();
        else if (queue.oldest && due_ns <= now_ns)
            flush_overdue();
        else
            pthread_cond_timedwait(&queue.due, &queue.mutex, &due);
    }
    if (queue.spare)
        munmap(queue.spare, WRITE_LOG_BYTES);
    queue.allowed_bytes -= queue.spare_bytes;
    queue.spare = NULL;
    queue.spare_bytes = 0;
    queue.has_thread = false;
    pthread_mutex_unlock(&queue.mutex);
    return unused;
}

/* What another thread came to hold during the fork is the parent's to write. */
static void end_in_child(void)
{
    queue = (struct queue){ .mutex = PTHREAD_MUTEX_INITIALIZER, .ended = true };
}

/* glibc lets a handler call exit again: the other handlers still run, and the last status counts.
 */
static void end_at_exit(int status, void *unused)
{
    (void)unused;
    if (!buffers_end(true) && status == EXIT_SUCCESS)
        exit(EXIT_FAILURE);
}

static void prepare(void)
{
    pthread_condattr_t monotonic;

    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue.due, &monotonic);
    pthread_cond_init(&queue.changed, &monotonic);
    queue.process = getpid();
    pthread_atfork(NULL, NULL, end_in_child);
    on_exit(end_at_exit, NULL);
}

void buffers_start(struct call_watch *watch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, prepare);
    buffers_watch = watch;
}

/* Huge pages gain nothing here, and would take more than the allowance. */
static char *map_log(void)
{
    char *data = mmap(NULL, WRITE_LOG_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (data == MAP_FAILED)
        return NULL;
    madvise(data, WRITE_LOG_BYTES, MADV_NOHUGEPAGE);
    return data;
}

bool held_begin(struct inode *inode, struct buffer *buffer)
{
    struct inode **end = &queue.oldest;

    pthread_mutex_lock(&queue.mutex);
    if (!queue.has_thread && !queue.ended)
        queue.has_thread = weir_thread_start(limit_age, NULL, NULL);
    if (queue.has_thread && !queue.ended && queue.count < MOST_HELD_FILES &&
        (inode->log.data = queue.spare ? queue.spare : map_log())) {
        while (*end)
            end = &(*end)->next_held;
        *end = inode;
        inode->next_held = NULL;
        inode->held_since_ns = weir_clock_ns();
        inode->serial = ++queue.last_serial;
        inode->alone_ns = 0;
        inode->holder = buffer;
        inode->allowance_bytes = queue.spare_bytes;
        queue.spare = NULL;
        queue.spare_bytes = 0;
        queue.count++;
        buffers_watch->busy++;
    }
    pthread_mutex_unlock(&queue.mutex);
    return inode->holder;
}

bool held_is_overdue(const struct inode *inode)
{
    return weir_clock_coarse_ns() > inode->held_since_ns + HELD_OLDEST_NS;
}

bool held_allow(struct inode *inode, int64_t bytes)
{
    if (bytes <= inode->allowance_bytes)
        return true;
    int64_t more = round_up(bytes, ALLOWANCE_STEP_BYTES) - inode->allowance_bytes;
    UNINTERRUPTED;

    pthread_mutex_lock(&queue.mutex);
    bool allowed = queue.allowed_bytes + more <= WRITE_LOG_BYTES;

    if (allowed) {
        queue.allowed_bytes += more;
        inode->allowance_bytes += more;
    }
    pthread_mutex_unlock(&queue.mutex);
    return allowed;
}

static void leave_queue(struct inode *inode)
{
    struct inode **link = &queue.oldest;
    char *unwanted = inode->log.data;

    if (inode->allowance_bytes > SPARE_BYTES)
        madvise(unwanted + SPARE_BYTES, WRITE_LOG_BYTES - SPARE_BYTES, MADV_DONTNEED);
    pthread_mutex_lock(&queue.mutex);
    while (*link && *link != inode)
        link = &(*link)->next_held;
    if (*link)
        *link = inode->next_held;
    if (!queue.spare) {
        queue.spare = unwanted;
        queue.spare_bytes = min64(inode->allowance_bytes, SPARE_BYTES);
        queue.allowed_bytes += queue.spare_bytes;
        unwanted = NULL;
    }
    queue.count--;
    queue.allowed_bytes -= inode->allowance_bytes;
    inode->allowance_bytes = 0;
    inode->holder = NULL;
    buffers_watch->busy--;
    pthread_cond_broadcast(&queue.changed);
    pthread_mutex_unlock(&queue.mutex);
    /* Whoever waits for the flush may have been interrupted in malloc. So this comes last, and not
     * at all at the end, when other files may be yet to come. */
    if (!queue.ended)
        write_log_clear(&inode->log);
    if (unwanted)
        munmap(unwanted, WRITE_LOG_BYTES);
}

void held_flush(struct inode *inode, buffer_writer *writer, void *context)
{
    struct buffer *buffer = inode->holder;
    struct selection nothing = selection_contiguous(0, 0);
    struct transfer transfer = { DIRECTION_WRITE, nothing, nothing };
    struct store_outcome outcome = { 0 };
    struct weir_error err;

    if (!buffer)
        return;
    int64_t start_ns = weir_clock_ns();
    UNINTERRUPTED;

    inode->is_being_written = true;
    if (inode->log.size > 0 && !write_log_transfer(&inode->log, &transfer))
        held_fail(buffer,
                  weir_fail_errno(&err, -ENOMEM, store_describe(buffer->below).path, "write"),
                  &err);
    int rc = writer ? writer(context, &transfer, &outcome, &err) : BUFFER_DECLINED;

    buffer->tally.alone += transfer.file.size > 0 && rc == BUFFER_DECLINED;
    buffer->tally.together += rc != BUFFER_DECLINED;
    if (rc == BUFFER_DECLINED)
        rc = buffer_transfer_below(buffer, &transfer, &outcome, &err);
    if (rc < 0)
        held_fail(buffer, rc, &err);
    buffer->tally.time_ns += weir_clock_ns() - start_ns;
    buffer->tally.predicted_ns += outcome.predicted_ns;
    leave_queue(inode);
    inode->is_being_written = false;
}

void held_fail(struct buffer *buffer, int error, const struct weir_error *sentence)
{
    if (buffer->error_is_new)
        return;
    buffer->error = error;
    weir_error_format(&buffer->sentence, "%.340s (in an earlier write, which was buffered)",
                      sentence->text);
    buffer->error_is_new = true;
    pthread_mutex_lock(&queue.mutex);
    queue.unknown_errors++;
    buffers_watch->busy++;
    queue.last_error = *sentence;
    pthread_mutex_unlock(&queue.mutex);
}

int held_take_error(struct buffer *buffer, bool clears, struct weir_error *err)
{
    int error = clears || buffer->error_is_new ? buffer->error : 0;

    if (error < 0 && err)
        *err = buffer->sentence;
    if (atomic_exchange(&buffer->error_is_new, false)) {
        pthread_mutex_lock(&queue.mutex);
        queue.unknown_errors--;
        buffers_watch->busy--;
        pthread_mutex_unlock(&queue.mutex);
    }
    if (clears)
        buffer->error = 0;
    return error;
}

void buffers_flush(void)
{
    UNWATCHED;
    UNINTERRUPTED;

    pthread_mutex_lock(&queue.mutex);
    for (uint64_t last = queue.last_serial; queue.oldest && queue.oldest->serial <= last;)
        flush_oldest();
    pthread_mutex_unlock(&queue.mutex);
}

static void urge(void)
{
    queue.urgent_serial = queue.last_serial;
    pthread_cond_signal(&queue.due);
}

void buffers_flush_soon(void)
{
    UNWATCHED;
    UNINTERRUPTED;

    pthread_mutex_lock(&queue.mutex);
    urge();
    pthread_mutex_unlock(&queue.mutex);
}

/* A handler may have interrupted this very thread while it had the mutex. */
static bool lock_soon(pthread_mutex_t *mutex)
{
    return weir_lock_within(mutex, SECOND_NS / 2);
}

static bool flush_and_unlock(void)
{
    struct timespec until = weir_timespec(weir_clock_ns() + PATIENCE_NS);
    bool in_time = true;

    urge();
    for (uint64_t last = queue.last_serial;
         in_time && queue.oldest && queue.oldest->serial <= last;)
        in_time = pthread_cond_timedwait(&queue.changed, &queue.mutex, &until) == 0;
    pthread_mutex_unlock(&queue.mutex);
    return in_time;
}

static bool say_if_not(bool flushed)
{
    if (!flushed)
        weir_warn("buffered writes have NOT reached their file; going on without them");
    return flushed;
}

bool buffers_flush_elsewhere(void)
{
    UNWATCHED;
    UNINTERRUPTED;

    pthread_mutex_lock(&queue.mutex);
    return say_if_not(flush_and_unlock());
}

void buffers_flush_named(int folder, const char *name)
{
    struct file_id id;
    bool is_held = false;
    UNWATCHED;

    if (!buffers_watch->busy || !name || !file_id_of(folder, name, &id))
        return;
    UNINTERRUPTED;

    pthread_mutex_lock(&queue.mutex);
    for (const struct inode *inode = queue.oldest; inode; inode = inode->next_held)
        is_held |= file_ids_match(inode->id, id);
    pthread_mutex_unlock(&queue.mutex);
    if (is_held)
        buffers_flush_elsewhere();
}

/* Others have the mutex for long only while they write the log out. */
static void drop_interrupted_write(struct inode *inode)
{
    if (!lock_soon(&inode->mutex)) {
        if (inode->is_being_written)
            return;
        write_log_repair(&inode->log);
    }
    pthread_mutex_unlock(&inode->mutex);
}

bool buffers_end(bool for_good)
{
    if (queue.process != getpid())
        return true;
    queue.ended |= for_good;
    if (!buffers_watch->busy)
        return true;
    UNWATCHED;
    UNINTERRUPTED;

    if (held_in_hand)
        drop_interrupted_write(held_in_hand);
    held_in_hand = NULL;
    if (!say_if_not(lock_soon(&queue.mutex) && flush_and_unlock()))
        return false;
    if (queue.unknown_errors == 0)
        return true;
    weir_warn("%s; the write was buffered, and the program has not closed the file",
              queue.last_error.text);
    queue.unknown_errors = 0;
    return false;
}
