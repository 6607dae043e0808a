/* On a file system that Weir does not know, only a trial can allow read-modify-write. The verdict
 * lasts as long as the process, so each case needs a run of its own. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "harness/report.h"

#define NEXT(function, suffix) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function suffix))

static enum flaw {
    SOUND,
    LOCAL_LOCKS,
    STALE_READS
} flaw;

int fstatfs(int fd, struct statfs *facts)
{
    int result = NEXT(fstatfs, "64")(fd, facts);

    facts->f_type = 0x12345678;
    return result;
}

/* Like FUSE, it asks no alignment of direct I/O. */
int open(const char *path, int flags, ...)
{
    va_list arguments;

    va_start(arguments, flags);
    mode_t mode =
        flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return NEXT(open, "64")(path, flags & ~O_DIRECT, mode);
}

int fcntl(int fd, int command, ...)
{
    va_list arguments;

    va_start(arguments, command);
    intptr_t argument = va_arg(arguments, intptr_t);
    va_end(arguments);
    if (flaw == LOCAL_LOCKS && (command == F_OFD_SETLK || command == F_OFD_SETLKW))
        return 0;
    return NEXT(fcntl, "64")(fd, command, argument);
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    ssize_t got = NEXT(pread, "64")(fd, bytes, size, offset);

    if (flaw == STALE_READS && got > 0)
        memset(bytes, 0, got);
    return got;
}

static void write_with(const struct test *test, enum flaw with, const char *method)
{
    struct strided blocks = blocks_in_turn(test, 40, 500);
    int size_bytes = test->ranks * strided_size(blocks);
    uint8_t *image = bytes_pattern(size_bytes, 1);
    struct report report;

    flaw = with;
    MPI_File file =
        file_open(test, CREATE_RDWR, "weir_ranks_per_node=1 weir_buffer=off" WITH_REPORT);

    CHECK_OK(file_write_blocks(test, file, blocks, image));
    flaw = SOUND;
    report_close(test, &file, &report);
    CHECK_EQUAL(report_bytes(&report, "write", method), size_bytes);
    CHECK_DISK(test, image, size_bytes);
    free(image);
}

static void sound(const struct test *test)
{
    write_with(test, SOUND, "sieve");
}

static void local_locks(const struct test *test)
{
    write_with(test, LOCAL_LOCKS, "plain");
}

static void stale_reads(const struct test *test)
{
    write_with(test, STALE_READS, "plain");
}

static const struct test_case cases[] = { CASE(sound), CASE(local_locks), CASE(stale_reads) };

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
