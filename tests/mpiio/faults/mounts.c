/* File systems that are less than ext4, mocked by standing in for the C library's calls. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "harness/harness.h"

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static struct mock {
    bool nfs, daos, checks_mode, no_fallocate;
    void (*after_write)(int fd);
    const char *read_only_folder;
    const char *cached_name, *leads_to; /* until the attributes of its folder are fetched */
    _Atomic int writes;
} mock;

int fstatfs64(int fildes, struct statfs64 *buf)
{
    int rc = REAL(fstatfs64)(fildes, buf);

    if (mock.nfs)
        buf->f_type = NFS_SUPER_MAGIC;
    if (mock.daos)
        buf->f_type = 0x65735546; /* FUSE */
    return rc;
}

FILE *setmntent(const char *file, const char *mode)
{
    static char nfs[] = "server:/ / nfs rw 0 0\n", daos[] = "dfuse / fuse.daos rw 0 0\n";
    char *table = mock.nfs ? nfs : mock.daos ? daos : NULL;

    return table ? fmemopen(table, strlen(table), "r") : REAL(setmntent)(file, mode);
}

/* NFS's attribute cache, at its most stale. */
off64_t lseek64(int fd, off64_t offset, int whence)
{
    return REAL(lseek64)(fd, offset, mock.nfs && whence == SEEK_END ? SEEK_SET : whence);
}

static const char *as_cached(const char *path)
{
    return mock.cached_name && strcmp(path, mock.cached_name) == 0 ? mock.leads_to : path;
}

int open64(const char *file, int oflag, ...)
{
    va_list arguments;

    va_start(arguments, oflag);
    mode_t mode = oflag & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    struct stat status;

    /* Root may open anything. */
    if (mock.checks_mode && oflag & O_ACCMODE && stat(file, &status) == 0 &&
        !(status.st_mode & S_IWUSR)) {
        errno = EACCES;
        return -1;
    }
    return REAL(open64)(as_cached(file), oflag, mode);
}

int statx(int dirfd, const char *path, int flags, unsigned mask, struct statx *buf)
{
    int rc = REAL(statx)(dirfd, as_cached(path), flags, mask | STATX_TYPE, buf);

    if (rc == 0 && S_ISDIR(buf->stx_mode) && flags & AT_STATX_FORCE_SYNC)
        mock.cached_name = NULL;
    if (mock.nfs && !(flags & AT_STATX_FORCE_SYNC))
        buf->stx_size = 0;
    return rc;
}

int fallocate64(int fd, int mode, off64_t offset, off64_t len)
{
    if (!mock.no_fallocate)
        return REAL(fallocate64)(fd, mode, offset, len);
    errno = EOPNOTSUPP;
    return -1;
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    ssize_t written = REAL(pwrite64)(fd, buf, n, offset);

    mock.writes++;
    if (mock.after_write)
        mock.after_write(fd);
    return written;
}

/* As in an MPI that has a driver for DAOS. */
const int duns_resolve_path = 0;

/* Root may write anywhere, so permissions would not do. */
int eaccess(const char *name, int type)
{
    if (!mock.read_only_folder || strcmp(name, mock.read_only_folder) != 0)
        return REAL(eaccess)(name, type);
    errno = EROFS;
    return -1;
}

static void a_cached_size_cuts_no_read_short(const struct test *test)
{
    struct strided blocks = blocks_in_turn(test, 4, 5000);
    int64_t size = test->ranks * strided_size(blocks);
    uint8_t *image = bytes_pattern(size, 1);

    mock.nfs = true;
    MPI_File file = file_open(test, CREATE_RDWR, "weir_ranks_per_node=1");

    CHECK_OK(file_write_blocks(test, file, blocks, image));
    CHECK_OK(MPI_File_sync(file));
    CHECK_EQUAL(file_size(file), size);
    file_check_blocks(test, file, blocks, image);
    file_close(&file);
    mock.nfs = false;
    free(image);
}

/* Rank 0 has rotated a checkpoint, and the other nodes still know the name as it was. */
static void a_cached_name_leads_to_no_other_file(const struct test *test)
{
    char old[PATH_MAX + 32];
    struct stat status;

    snprintf(old, sizeof(old), "%s.old", test->path);
    mock.nfs = true;
    for (int is_kept = 0; is_kept < 2; is_kept++) {
        check_step("the old file is %s", is_kept ? "kept" : "gone");
        if (test->rank == 0 && is_kept)
            REQUIRE(rename(test->path, old) == 0);
        MPI_Barrier(test->comm);
        mock.leads_to = old;
        mock.cached_name = test->rank > 0 ? test->path : NULL;
        MPI_File file = file_open(test, CREATE_RDWR, "weir_ranks_per_node=1");

        CHECK_OK(
            MPI_File_write_at(file, is_kept * 3 + test->rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
        file_close(&file);
    }
    mock = (struct mock){ 0 };
    CHECK_DISK(test, "\0\0\0xxx", 6);
    CHECK(test->rank > 0 || (stat(old, &status) == 0 && status.st_size == 3 && unlink(old) == 0));
}

static void all_ranks_write_a_new_file_that_is_to_be_read_only(const struct test *test)
{
    struct stat status;

    mock.checks_mode = true;
    MPI_File file = file_open(test, CREATE_RDWR, "file_perm=0444 weir_defer_open=true");

    CHECK_OK(MPI_File_write_at(file, test->rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    file_close(&file);
    mock.checks_mode = false;
    CHECK_DISK(test, "xxx", 3);
    CHECK(stat(test->path, &status) == 0 && (status.st_mode & 0622) == 0400);
}

static void preallocating_without_fallocate_takes_few_calls(const struct test *test)
{
    MPI_File file = file_open(test, CREATE_RDWR, "");
    char text[4] = "";
    struct stat status;

    CHECK_OK(MPI_File_write_at(file, MIB + test->rank, &"abc"[test->rank], 1, MPI_CHAR,
                               MPI_STATUS_IGNORE));
    mock.no_fallocate = true;
    mock.writes = 0;
    CHECK_OK(MPI_File_preallocate(file, 16L * MIB));
    mock.no_fallocate = false;
    CHECK(mock.writes <= 8);
    CHECK(stat(test->path, &status) == 0 && status.st_blocks * S_BLKSIZE >= 16L * MIB);
    CHECK_EQUAL(file_size(file), 16L * MIB);
    CHECK_OK(MPI_File_read_at(file, MIB, text, 3, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_TEXT(text, "abc");
    file_close(&file);
}

static void a_shared_pointer_needs_no_writable_folder(const struct test *test)
{
    char path[PATH_MAX], pattern[2 * PATH_MAX];
    int seen = 0;
    char digit = 0;
    glob_t found;

    disk_put(test, "\1\2\4", 3);
    REQUIRE(realpath(test->path, path));
    mock.read_only_folder = dirname(path);
    MPI_File file = file_open(test, MPI_MODE_RDONLY, "weir_ranks_per_node=1");

    CHECK_OK(MPI_File_read_shared(file, &digit, 1, MPI_CHAR, MPI_STATUS_IGNORE));
    MPI_Allreduce(&(int){ (unsigned char)digit }, &seen, 1, MPI_INT, MPI_BOR, test->comm);
    CHECK_EQUAL(seen, 7);
    snprintf(pattern, sizeof(pattern), "%s/.weir-*", mock.read_only_folder);
    CHECK_EQUAL(glob(pattern, 0, NULL, &found), GLOB_NOMATCH);
    globfree(&found);
    file_close(&file);
    mock.read_only_folder = NULL;
}

static void a_daos_mount_is_left_to_the_mpi(const struct test *test)
{
    MPI_File file;

    mock.daos = true;
    REQUIRE(CHECK_OK(file_try_open(test, CREATE_RDWR, "", &file)));
    mock.daos = false;
    CHECK(!file_is_served_by_weir(file));
    file_close(&file);
}

static int programs_descriptor;

/* The program unlocks the file, and another node writes back what it read before our write. */
static void unlock_and_undo(int fd)
{
    mock.after_write = NULL;
    REQUIRE(lockf(programs_descriptor, F_ULOCK, 0) == 0 && pwrite(fd, "old", 3, 0) == 3);
}

static void a_write_survives_the_end_of_the_programs_lock(const struct test *test)
{
    for (int atomic = 0; atomic < 2; atomic++) {
        MPI_File file = file_open(test, CREATE_RDWR, "");

        programs_descriptor = open(test->path, O_RDWR);
        REQUIRE(lockf(programs_descriptor, F_LOCK, 0) == 0);
        CHECK_OK(MPI_File_set_atomicity(file, atomic));
        mock.after_write = unlock_and_undo;
        CHECK_OK(MPI_File_write(file, "new", 3, MPI_CHAR, MPI_STATUS_IGNORE));
        CHECK(!mock.after_write);
        file_close(&file);
        close(programs_descriptor);
        CHECK_DISK(test, "new", 3);
    }
}

static bool has_opened(const char *path)
{
    struct stat wanted, status;

    REQUIRE(stat(path, &wanted) == 0);
    for (int fd = 0; fd < 1024; fd++)
        if (fstat(fd, &status) == 0 && status.st_ino == wanted.st_ino &&
            status.st_dev == wanted.st_dev && !(fcntl(fd, F_GETFL) & O_PATH))
            return true;
    return false;
}

static void only_ranks_that_use_a_deferred_file_open_it(const struct test *test)
{
    mock.nfs = true;
    MPI_File file =
        file_open(test, CREATE_RDWR, "romio_no_indep_rw=true cb_nodes=1 weir_ranks_per_node=2");

    CHECK_OK(MPI_File_write_at_all(file, test->rank, &"abc"[test->rank], 1, MPI_CHAR,
                                   MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_sync(file));
    CHECK_EQUAL(has_opened(test->path), test->rank != 1);
    CHECK_EQUAL(file_size(file), 3);
    CHECK(has_opened(test->path));
    file_close(&file);
    mock.nfs = false;
    CHECK_DISK(test, "abc", 3);
}

static const struct test_case cases[] = {
    CASE(a_daos_mount_is_left_to_the_mpi),
    CASE(a_write_survives_the_end_of_the_programs_lock, .ranks = 1),
    CASE(only_ranks_that_use_a_deferred_file_open_it, .ranks = 3),
    CASE(a_cached_name_leads_to_no_other_file),
    CASE(all_ranks_write_a_new_file_that_is_to_be_read_only),
    CASE(a_cached_size_cuts_no_read_short),
    CASE(preallocating_without_fallocate_takes_few_calls, .ranks = 3),
    CASE(a_shared_pointer_needs_no_writable_folder, .ranks = 3),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
