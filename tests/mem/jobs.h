/* For the unit tests of weir mem: jobs on nodes of this process, in a folder of each case's own. */
#ifndef WEIR_TESTS_MEM_JOBS_H
#define WEIR_TESTS_MEM_JOBS_H

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mem/client/mem.h"
#include "mem/folders.h"
#include "mem/site.h"
#include "mem/succeeds.h"

#define CASE(name) cmocka_unit_test_setup_teardown(name, enter_root, remove_root)

#define FILE_BYTES (4 * MIB)

static char root[32], bytes[FILE_BYTES];
static struct settings settings;

static inline int enter_root(void **state)
{
    (void)state;
    weir_options_reset(settings_options, &settings);
    return mkdtemp(strcpy(root, "/dev/shm/weir-test-XXXXXX")) ? chdir(root) : -1;
}

static inline int remove_root(void **state)
{
    (void)state;
    remove_tree(root);
    return 0;
}

/* On the node in the folder "0" or "1", or with "%n" on both. */
static inline struct cluster *job_start(const char *folder)
{
    sprintf(settings.mem_dir, "%s/%s", root, folder);
    return site_open_host(&settings, folder[0] == '%' ? 2 : 1);
}

static inline void job_end(struct cluster *job, bool succeeds)
{
    assert_int_equal(mem_finish(job), succeeds);
    site_close_host(job);
}

static inline struct mem_file *open_to_read(struct cluster *job, const char *name)
{
    struct mem_file *file;

    SUCCEEDS(mem_open(job, name, &(struct mem_options){ .keeps = true }, &file, &err));
    return file;
}

static inline struct mem_file *open_to_write(struct cluster *job, const char *name,
                                             enum writeback writeback, enum redundancy redundancy)
{
    struct mem_options options = { O_RDWR | O_CREAT, 0600,      { .first_ost = -1 },
                                   redundancy,       writeback, .round_robin = true,
                                   .keeps = true };
    struct mem_file *file;

    SUCCEEDS(mem_open(job, name, &options, &file, &err));
    return file;
}

static inline int fill(struct mem_file *file, char letter)
{
    struct transfer transfer = { DIRECTION_WRITE, selection_contiguous(0, FILE_BYTES),
                                 selection_contiguous((intptr_t)bytes, FILE_BYTES) };
    int64_t done;

    memset(bytes, letter, FILE_BYTES);
    return mem_transfer(file, &transfer, &done, &err);
}

static inline void run_writer(const char *name, char letter, enum writeback writeback,
                              enum redundancy redundancy)
{
    struct cluster *job = job_start("%n");

    SUCCEEDS(fill(open_to_write(job, name, writeback, redundancy), letter));
    job_end(job, true);
}

static inline void check_bytes(int64_t size, char letter)
{
    assert_int_equal(size, FILE_BYTES);
    assert_true(bytes[0] == letter && memcmp(bytes, bytes + 1, FILE_BYTES - 1) == 0);
}

static inline void check_file(struct mem_file *file, char letter)
{
    int64_t done;

    memset(bytes, 0, FILE_BYTES);
    SUCCEEDS(mem_read(file, bytes, FILE_BYTES, 0, &done, &err));
    check_bytes(done, letter);
}

static inline void check_disk(const char *name, char letter)
{
    int fd = open(name, O_RDONLY);

    check_bytes(read(fd, bytes, FILE_BYTES), letter);
    close(fd);
}

static inline int64_t size_on_disk(const char *name)
{
    struct stat status;

    return stat(name, &status) == 0 ? status.st_size : -1;
}

#endif
