#include "image.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "program.h"

static void require(int succeeded, const char *path, const char *action)
{
    if (!succeeded)
        program_stop(PROGRAM_FAILED, "%s: cannot %s: %s", path, action, strerror(errno));
}

char *image_create(int64_t size_bytes)
{
    uint64_t *words = program_allocate(round_up(size_bytes, sizeof(*words)));
    uint64_t state = 1;

    for (int64_t i = 0; i < divide_up(size_bytes, sizeof(*words)); i++) {
        /* Marsaglia's xorshift64. */
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        words[i] = state | UINT64_C(0x0101010101010101);
    }
    return (char *)words;
}

void image_store(const char *image, int64_t size_bytes, const char *path, int durable)
{
    /* Truncating instead would make ext4 start write-back at close. */
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);

    require(fd >= 0, path, "create");
    for (int64_t done = 0, step; done < size_bytes; done += step) {
        step = write(fd, image + done, min64(size_bytes - done, MIB));
        require(step > 0, path, "write");
    }
    require(!durable || fsync(fd) == 0, path, "sync");
    require(close(fd) == 0, path, "close");
}

int image_open_as_writer(const char *image, const char *path)
{
    int fd = open(path, O_WRONLY);

    require(fd >= 0, path, "open");
    require(pwrite(fd, image, 1, 0) == 1 && fsync(fd) == 0, path, "write");
    return fd;
}

static int is_mostly_cached(int fd, int64_t size_bytes, const char *path)
{
    int64_t pages = divide_up(size_bytes, getpagesize()), cached = 0;
    unsigned char *residency = program_allocate(pages);
    /* FUSE refuses a shared mapping where it bypasses the page cache. */
    void *mapping = mmap(NULL, size_bytes, PROT_READ, MAP_PRIVATE, fd, 0);

    require(mapping != MAP_FAILED && mincore(mapping, size_bytes, residency) == 0, path,
            "see what is cached");
    for (int64_t page = 0; page < pages; page++)
        cached += residency[page] & 1;
    munmap(mapping, size_bytes);
    free(residency);
    return cached > pages / 2;
}

void image_evict(const char *path, int64_t size_bytes)
{
    int fd = open(path, O_RDONLY);

    require(fd >= 0, path, "open");
    fdatasync(fd);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    if (is_mostly_cached(fd, size_bytes, path)) {
        unlink(path);
        program_stop(PROGRAM_SKIPPED, "this file system keeps files in the page cache");
    }
    close(fd);
}

static void compare(const char *expected, const char *found, int64_t size_bytes, int skips_zeros,
                    const char *where, int64_t start)
{
    if (memcmp(expected, found, size_bytes) == 0)
        return;
    for (int64_t at = 0; at < size_bytes; at++)
        if (expected[at] != found[at] && (expected[at] || !skips_zeros))
            program_stop(PROGRAM_WRONG, "%s: wrong byte at offset %" PRId64, where, start + at);
}

void image_verify_file(const char *image, int64_t size_bytes, const char *path,
                       int64_t header_bytes)
{
    char window[64 * KIB];
    int fd = open(path, O_RDONLY);

    require(fd >= 0, path, "open");
    int64_t found_bytes = lseek(fd, 0, SEEK_END) - header_bytes;
    if (found_bytes != size_bytes)
        program_stop(PROGRAM_WRONG, "%s: has %" PRId64 " bytes instead of %" PRId64, path,
                     found_bytes, size_bytes);
    for (int64_t done = 0, step; done < size_bytes; done += step) {
        step = pread(fd, window, min64(size_bytes - done, sizeof(window)), header_bytes + done);
        require(step > 0, path, "read");
        compare(image + done, window, step, 1, path, done);
    }
    close(fd);
}

void image_verify_buffer(const char *expected, const char *buffer, int64_t size_bytes)
{
    compare(expected, buffer, size_bytes, 0, "the buffer", 0);
}
