/* Usage: small_files create|list|read|sample|remove DIR THREADS FILES KIB
 *
 * Each thread works through FILES files of KIB KiB in a folder of its own. `list` is ls -l, and
 * `sample` reads a quarter of a file's blocks of 64 KiB at random. Prints the seconds taken.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/units.h"
#include "sim/parallel.h"
#include "sim/random.h"

#define BLOCK_BYTES (64 * KIB)

struct job {
    const char *verb, *folder;
    int64_t files, file_bytes;
};

static bool is(const struct job *job, const char *verb)
{
    return strcmp(job->verb, verb) == 0;
}

static int64_t must(int64_t result, const char *name)
{
    if (result < 0)
        err(EXIT_FAILURE, "%s", name);
    return result;
}

static void list(DIR *folder)
{
    struct stat status;

    for (struct dirent *entry; (entry = readdir(folder));)
        must(fstatat(dirfd(folder), entry->d_name, &status, 0), entry->d_name);
}

static void transfer(const struct job *job, int folder_fd, const char *name)
{
    bool writes = is(job, "create"), samples = is(job, "sample");
    int fd = (int)must(openat(folder_fd, name, writes ? O_CREAT | O_WRONLY : O_RDONLY, 0644), name);
    int64_t blocks = divide_up(job->file_bytes, BLOCK_BYTES);
    struct random_stream random = random_seeded(1, name);
    char block[BLOCK_BYTES] = "";

    for (int64_t i = 0; i < (samples ? blocks / 4 : blocks); i++) {
        int64_t offset = BLOCK_BYTES * (samples ? random_below(&random, blocks) : i);
        size_t length = min64(BLOCK_BYTES, job->file_bytes - offset);

        must(writes ? pwrite(fd, block, length, offset) : pread(fd, block, length, offset), name);
    }
    must(close(fd), name);
}

static void work(void *context, int64_t thread)
{
    const struct job *job = context;
    char path[PATH_MAX], name[32];

    snprintf(path, sizeof(path), "%s/%d", job->folder, (int)thread);
    if (is(job, "create"))
        must(mkdir(path, 0755), path);
    DIR *folder = weir_need(fdopendir((int)must(open(path, O_RDONLY | O_DIRECTORY), path)));

    if (is(job, "list"))
        list(folder);
    for (int i = 0; i < job->files && !is(job, "list"); i++) {
        snprintf(name, sizeof(name), "%d.dat", i);
        if (is(job, "remove"))
            must(unlinkat(dirfd(folder), name, 0), name);
        else
            transfer(job, dirfd(folder), name);
    }
    closedir(folder);
    if (is(job, "remove"))
        must(rmdir(path), path);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "usage: small_files create|list|read|sample|remove DIR THREADS FILES KIB");
    struct job job = { argv[1], argv[2], strtol(argv[4], NULL, 10),
                       KIB * strtol(argv[5], NULL, 10) };
    int64_t threads = strtol(argv[3], NULL, 10), start_ns = weir_clock_ns();

    parallel_run((int)threads, threads, work, &job);
    printf("%.3f\n", (double)(weir_clock_ns() - start_ns) / SECOND_NS);
    return 0;
}
