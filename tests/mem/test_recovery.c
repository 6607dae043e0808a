/* Jobs that are killed, and what they and earlier releases leave for the next. */
#include "unit.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "mem/admin/care.h"
#include "mem/base/codec.h"
#include "mem/jobs.h"

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static int steps_left = -1;
static bool lacks_attributes;

static void step(void)
{
    if (steps_left >= 0 && steps_left-- == 0)
        raise(SIGKILL);
}

/* A write-back can end before or after each call that changes PATH, and within a write. */
#define STEP(call)                                                                                 \
    ({                                                                                             \
        step();                                                                                    \
        int rc = (call);                                                                           \
        step();                                                                                    \
        rc;                                                                                        \
    })

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    step();
    return REAL(pwrite64)(fd, buf, min64((int64_t)n, 3 * MIB), offset);
}

int ftruncate64(int fd, off64_t length)
{
    return STEP(REAL(ftruncate64)(fd, length));
}

int utimensat(int fd, const char *path, const struct timespec times[2], int flags)
{
    return STEP(REAL(utimensat)(fd, path, times, flags));
}

static int unsupported(void)
{
    errno = EOPNOTSUPP;
    return -1;
}

int setxattr(const char *path, const char *name, const void *value, size_t size, int flags)
{
    return STEP(lacks_attributes ? unsupported() : REAL(setxattr)(path, name, value, size, flags));
}

int removexattr(const char *path, const char *name)
{
    return STEP(lacks_attributes ? unsupported() : REAL(removexattr)(path, name));
}

ssize_t getxattr(const char *path, const char *name, void *value, size_t size)
{
    return lacks_attributes ? unsupported() : REAL(getxattr)(path, name, value, size);
}

enum ending {
    BY_CLOSE,
    BY_SYNC,
    BY_ASYNC_CLOSE,
    ENDINGS
};

/* Replaces "data" by the letter b. Returns whether the job was killed before it was through. */
static bool is_killed_after(int steps, enum ending ending, bool truncates)
{
    int status;
    pid_t child = fork();

    if (child == 0) {
        struct cluster *job = job_start("%n");
        struct mem_file *file =
            open_to_write(job, "data", ending == BY_ASYNC_CLOSE ? WRITEBACK_ASYNC : WRITEBACK_CLOSE,
                          REDUNDANCY_NONE);

        if ((truncates && mem_set_size(file, 0, NULL) < 0) || fill(file, 'b') < 0)
            _exit(EXIT_FAILURE);
        steps_left = steps;
        _exit((ending == BY_SYNC ? mem_sync(file, NULL) : mem_close(file, false, NULL)) < 0 ||
              !mem_finish(job));
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : status == 0);
    return WIFSIGNALED(status);
}

/* On a node that has none of the fragments. Returns whether it was refused. */
static bool is_refused_elsewhere(void)
{
    struct cluster *job = job_start("2");
    struct mem_file *file;
    int64_t done;
    int rc = mem_open(job, "data", &(struct mem_options){ 0 }, &file, &err);

    if (rc == 0) {
        SUCCEEDS(mem_read(file, bytes, FILE_BYTES, 0, &done, &err));
        check_bytes(done, bytes[0]);
    } else {
        assert_non_null(strstr(err.text, "half-written"));
        assert_int_equal(mem_flush(job, "data", false, &err), -ENODATA);
    }
    job_end(job, true);
    return rc < 0;
}

static void finish_in_some_way(int way)
{
    struct cluster *job = job_start("%n");

    if (way == 0)
        SUCCEEDS(mem_flush(job, "data", false, &err));
    else if (way == 1)
        check_file(open_to_read(job, "data"), 'b');
    else
        open_to_write(job, "data", WRITEBACK_NEVER, REDUNDANCY_NONE);
    check_disk("data", 'b');
    job_end(job, true);
}

static void a_write_back_that_is_cut_short_is_known_and_finished(void **state)
{
    (void)state;
    for (int kind = 0; kind < 4 * ENDINGS; kind++) {
        int refusals = 0;

        lacks_attributes = kind & 1;
        for (int steps = 0;; steps++) {
            run_writer("data", 'a', WRITEBACK_CLOSE, REDUNDANCY_NONE);
            if (!is_killed_after(steps, kind / 4, kind & 2))
                break;
            refusals += is_refused_elsewhere();
            finish_in_some_way((steps + kind) % 3);
            assert_false(is_refused_elsewhere());
        }
        assert_true(refusals >= 3);
    }
    lacks_attributes = false;
}

static void a_file_that_is_restored_meanwhile_is_not_overwritten(void **state)
{
    struct mem_file *file;

    (void)state;
    run_writer("data", 'a', WRITEBACK_CLOSE, REDUNDANCY_NONE);
    assert_true(is_killed_after(3, BY_CLOSE, false));
    SUCCEEDS(utimensat(AT_FDCWD, "data", (struct timespec[]){ { 0 }, { time(NULL) + 5, 0 } }, 0));
    struct cluster *job = job_start("%n");

    assert_int_equal(mem_flush(job, "data", false, &err), -ESTALE);
    assert_int_equal(mem_open(job, "data",
                              &(struct mem_options){ O_WRONLY | O_CREAT, .mode = 0600 }, &file,
                              &err),
                     -ESTALE);
    SUCCEEDS(mem_flush(job, "data", true, &err));
    job_end(job, true);
    check_disk("data", 'b');
}

static void a_forked_child_keeps_no_file_in_use(void **state)
{
    int lifeline[2], status;

    (void)state;
    SUCCEEDS(pipe(lifeline));
    if (fork() == 0) {
        close(lifeline[1]);
        fill(open_to_write(job_start("%n"), "data", WRITEBACK_CLOSE, REDUNDANCY_NONE), 'a');
        /* The child closes this end once it has let go. */
        int started[2];

        if (pipe(started) == 0 && fork() == 0) {
            close(started[1]);
            _exit((int)read(lifeline[0], bytes, 1));
        }
        close(started[1]);
        _exit((int)read(started[0], bytes, 1));
    }
    assert_true(wait(&status) > 0 && status == 0);
    run_writer("data", 'b', WRITEBACK_CLOSE, REDUNDANCY_NONE);
    close(lifeline[0]);
    close(lifeline[1]);
    check_disk("data", 'b');
}

/* Format 1, spelt out apart from today's declarations. */
struct record_1 {
    uint32_t seal, kind;
    uint64_t scope, name;
    uint32_t slot, unused;
    union {
        struct {
            int64_t version, revision;
            uint64_t lineage;
            int64_t size, base_bytes, inode, disk_size, modified_ns, changed_ns, next_inode;
            uint32_t round, flushed_round, stripe_bytes, stripe_count, first_ost;
            uint16_t mode;
            uint8_t unflushed, redundancy, writes_back;
        } file;
        struct {
            uint32_t length, summed, sum, round, spill_round;
        } fragment;
        struct {
            char magic[8];
            uint32_t sum, extent_count;
            int64_t version, bytes;
            uint32_t first, count;
            char path[88];
        } manifest;
    };
    char volatile_part[96];
};

static void put(const char *name, const void *data, int64_t size, int64_t offset)
{
    int fd = open(name, O_WRONLY | O_CREAT, 0600);

    assert_int_equal(pwrite(fd, data, size, offset), size);
    close(fd);
}

/* A longer PATH, and a shorter version of it, of which the last two fragments were spilled. */
static void write_format_1(const char *folder, const char *path)
{
    static struct record_1 records[65];
    struct backing_mark disk;
    char name[PATH_MAX];
    uint64_t key = backing_key(path);

    put(path, "old", 3, 2 * FILE_BYTES);
    SUCCEEDS(backing_inspect(path, &disk, NULL, &err));
    memset(bytes, 'a', FILE_BYTES);
    memcpy(records, "WEIRMEMT\1\0\0\0\376\377\377\377", 16);
    records[2] =
        (struct record_1){ .kind = 1,
                           key,
                           .file = { 7, 2, 0xabc, FILE_BYTES, 0, (int64_t)disk.inode, disk.size,
                                     disk.modified_ns, disk.changed_ns, .round = 3, .mode = 0600,
                                     .unflushed = 1, .writes_back = 1 } };
    records[3] =
        (struct record_1){ .kind = 4, key, .manifest = { "WEIRMEMF", 0, 1, 7, 128, 0, 4, "" } };
    strcpy(records[3].manifest.path, path);
    records[3].manifest.sum = codec_sum(0, &records[3].manifest.extent_count, 128 - 12);
    for (uint32_t i = 0; i < 4; i++)
        records[4 + i] = (struct record_1){ .kind = 2,
                                            key,
                                            i,
                                            i < 2 ? i + 1 : 0,
                                            .fragment = { MIB, MIB, codec_sum(0, bytes, MIB), 3,
                                                          i < 2 ? 0 : 3 } };
    for (int i = 2; i < 8; i++)
        records[i].seal = codec_sum(0, &records[i].kind, 156);
    SUCCEEDS(mkdir("0", 0700) || mkdir(folder, 0700));
    sprintf(name, "%.200s/table", folder);
    put(name, records, sizeof(records), 0);
    sprintf(name, "%.200s/fragments", folder);
    put(name, bytes, 2 * MIB, 0);
    put(".weir-0000000000000abc-3", bytes, 2 * MIB, 2 * MIB);
}

static void what_format_1_left_unflushed_is_flushed(void **state)
{
    struct cluster *job = job_start("0");
    char path[64];

    (void)state;
    sprintf(path, "%s/data", root);
    write_format_1(job->options.folder, path);
    SUCCEEDS(rename(".weir-0000000000000abc-3", "aside"));
    assert_int_equal(mem_flush(job, "data", false, &err), -ENODATA);
    assert_int_equal(size_on_disk("data"), 2 * FILE_BYTES + 3);
    SUCCEEDS(rename("aside", ".weir-0000000000000abc-3"));
    SUCCEEDS(mem_flush(job, "data", false, &err));
    job_end(job, true);
    check_disk("data", 'a');
    assert_int_equal(size_on_disk("data"), FILE_BYTES);
    assert_int_equal(size_on_disk(".weir-0000000000000abc-3"), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_write_back_that_is_cut_short_is_known_and_finished),
        CASE(a_file_that_is_restored_meanwhile_is_not_overwritten),
        CASE(a_forked_child_keeps_no_file_in_use),
        CASE(what_format_1_left_unflushed_is_flushed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
