/* What programs do around a checkpoint: habits FOLDER [HABIT]
 *
 * Each habit works in a folder of its name, and leaves what it saw in the file "seen" there.
 * Without a name, all run that do not end the job. Rank 0 and the last rank take turns at the POSIX
 * calls, since only the first of them makes the write-back.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <mpi.h>

#define MUST(condition) must(condition, #condition, __LINE__)
#define ON(some_rank, condition)                                                                   \
    (MUST(rank != (some_rank) || (condition)), MPI_Barrier(MPI_COMM_WORLD))
#define LAST (ranks - 1)

enum {
    SHARE = 700000,
    HEADER = 8
};

static int rank, ranks;

/* A write-back in the background loses every race that it is allowed to. */
ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    if (syscall(SYS_gettid) != getpid())
        usleep(40000);
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}

static void must(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d, line %d: %s is false: %m\n", rank, line, condition);
    _exit(2);
}

static MPI_File open_file(const char *name, int amode)
{
    MPI_File file;

    MPI_File_open(MPI_COMM_WORLD, name, amode, MPI_INFO_NULL, &file);
    return file;
}

static MPI_File create(const char *name)
{
    return open_file(name, MPI_MODE_CREATE | MPI_MODE_RDWR);
}

static void put(MPI_File file, MPI_Offset start, char letter)
{
    static char share[SHARE];

    MPI_File_write_at(file, start + (MPI_Offset)rank * SHARE, memset(share, letter + rank, SHARE),
                      SHARE, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void finish(MPI_File file)
{
    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void checkpoint(const char *name, MPI_Offset start, char letter)
{
    MPI_File file = create(name);

    put(file, start, letter);
    finish(file);
}

static bool text(const char *name, const char *mode, const char *words)
{
    FILE *stream = fopen(name, mode);

    return stream && fputs(words, stream) >= 0 && fclose(stream) == 0;
}

static bool saw(long long number)
{
    char line[32];

    sprintf(line, "%lld\n", number);
    return text("seen", "a", line);
}

static bool saw_sum(int fd)
{
    unsigned char block[1 << 16];
    long long sum = 0;

    for (ssize_t size; (size = read(fd, block, sizeof(block))) > 0;)
        while (size > 0)
            sum += block[--size];
    return fd >= 0 && close(fd) == 0 && saw(sum);
}

static bool saw_size(const char *name)
{
    struct stat status;

    return stat(name, &status) == 0 && saw(status.st_size);
}

static bool saw_through_mpi(MPI_File file)
{
    long long header = 0;
    MPI_Offset size;

    MPI_File_get_size(file, &size);
    MPI_File_read_at(file, 0, &header, HEADER, MPI_CHAR, MPI_STATUS_IGNORE);
    return saw(size) && saw(header);
}

static void read_again(const char *name)
{
    MPI_File file = open_file(name, MPI_MODE_RDONLY);

    ON(LAST, saw_through_mpi(file));
    finish(file);
}

static bool succeeded(pid_t child)
{
    int status;

    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static void renames(void)
{
    for (int step = 0; step < 3; step++) {
        ON(0, text("new.ck", "w", "HEADER.\n"));
        checkpoint("new.ck", HEADER, (char)('A' + step));
        ON(step % 2 ? 0 : LAST, rename("new.ck", "final.ck") == 0);
        read_again("final.ck");
    }
}

static void rotates(void)
{
    for (int step = 0; step < 3; step++) {
        checkpoint("a.ck", 0, (char)('A' + step));
        ON(LAST, step == 2 || renameat(AT_FDCWD, "a.ck", AT_FDCWD, "older.ck") == 0);
    }
}

static void renames_the_folder(void)
{
    ON(0, mkdir("new", 0777) == 0);
    checkpoint("new/a.ck", 0, 'A');
    ON(LAST, rename("new", "final") == 0 && saw_size("final/a.ck"));
}

static void renames_while_open(void)
{
    MPI_File file = create("new.ck");

    put(file, 0, 'A');
    ON(0, rename("new.ck", "final.ck") == 0);
    checkpoint("new.ck", 0, 'K');
    for (int step = 1; step < 9; step++)
        put(file, (MPI_Offset)step * ranks * SHARE, 'C');
    finish(file);
}

static void removes_while_open(void)
{
    MPI_File file = create("a.ck");

    ON(0, unlink("a.ck") == 0);
    put(file, 0, 'A');
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    ON(0, saw_through_mpi(file));
    finish(file);
}

static void adds_a_footer(void)
{
    checkpoint("a.ck", 0, 'A');
    ON(LAST, text("a.ck", "a", "FOOTER.\n"));
    read_again("a.ck");
}

static void adds_a_footer_while_open(void)
{
    MPI_File file = create("a.ck");

    put(file, 0, 'A');
    ON(LAST, text("a.ck", "a", "FOOTER.\n"));
    finish(file);
    read_again("a.ck");
}

static void counts_steps_in_the_header(void)
{
    ON(0, text("a.ck", "w", "steps 0\n"));
    for (int step = 0; step < 3; step++) {
        checkpoint("a.ck", HEADER + (MPI_Offset)step * ranks * SHARE, (char)('A' + step));
        ON(step % 2 ? LAST : 0, text("a.ck", "r+", (char[]){ 's', (char)('1' + step), 0 }));
        read_again("a.ck");
    }
}

static void writes_the_header_while_open(void)
{
    MPI_File file = create("a.ck");

    ON(LAST, text("a.ck", "w", "HEADER.\n"));
    put(file, HEADER, 'A');
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    ON(0, saw_through_mpi(file));
    finish(file);
}

/* Through a descriptor that is older than the open, so that nothing tells Weir. */
static void fills_the_gaps_while_open(void)
{
    int fd = rank == LAST ? open("a.ck", O_WRONLY | O_CREAT, 0666) : -1;
    MPI_File file = create("a.ck");

    for (int i = 0; i < 40; i++)
        MPI_File_write_at(file, (i * ranks + rank) * 8, "abcd", 4, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < 40; i++)
        MUST(rank != LAST || pwrite(fd, "1234", 4, i * 8 + 4) == 4);
    ON(LAST, close(fd) == 0);
    finish(file);
    read_again("a.ck");
}

static void holds_a_stream(void)
{
    FILE *stream = rank == LAST ? fopen("a.ck", "w") : NULL;

    MPI_Barrier(MPI_COMM_WORLD);
    checkpoint("a.ck", 0, 'A');
    ON(LAST, fputs("HEADER.\n", stream) >= 0 && fseek(stream, 0, SEEK_END) == 0 &&
                 fputs("FOOTER.\n", stream) >= 0 && fclose(stream) == 0);
    read_again("a.ck");
}

static void truncates_and_holds_a_stream(void)
{
    checkpoint("a.ck", 100, 'A');
    FILE *stream = rank == LAST ? fopen("a.ck", "r+") : NULL;

    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File file = create("a.ck");

    MPI_File_set_size(file, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    ON(LAST, fputs("HEADER.\n", stream) >= 0 && fclose(stream) == 0);
    put(file, HEADER, 'B');
    finish(file);
}

static void truncates_into_a_gap(void)
{
    MPI_File file = create("a.ck");

    MPI_File_write_at(file, 5000L * rank, "abcd", 4, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_set_size(file, 3000);
    finish(file);
}

static void holds_what_another_rank_writes(void)
{
    int fd = rank == LAST ? open("a.ck", O_RDONLY | O_CREAT, 0666) : -1;
    MPI_File file = MPI_FILE_NULL;

    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_File_open(MPI_COMM_SELF, "a.ck", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
        MPI_File_write(file, "abcd", 4, MPI_CHAR, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    ON(LAST, saw(lseek(fd, 0, SEEK_END)) && close(fd) == 0);
}

static void closes_one_of_two_opens(void)
{
    MPI_File other = create("a.ck");

    checkpoint("a.ck", 0, 'A');
    ON(LAST, saw_sum((int)syscall(SYS_openat, AT_FDCWD, "a.ck", O_RDONLY)));
    finish(other);
}

static void removes_the_one_before(void)
{
    checkpoint("0.ck", 0, 'A');
    checkpoint("1.ck", 0, 'B');
    ON(LAST, unlink("0.ck") == 0 && remove("1.ck") == 0);
    checkpoint("1.ck", SHARE, 'C');
}

static void truncates(void)
{
    checkpoint("a.ck", 0, 'A');
    ON(LAST, truncate("a.ck", 100) == 0);
    read_again("a.ck");
    checkpoint("b.ck", 0, 'B');
    ON(0, text("b.ck", "w", "NEW\n"));
    checkpoint("b.ck", 100, 'C');
}

static void links(void)
{
    ON(0, text("a.ck", "w", "old") && link("a.ck", "hard") == 0 && symlink("a.ck", "soft") == 0);
    checkpoint("a.ck", 0, 'A');
    ON(LAST, saw_sum(open("hard", O_RDONLY)));
    checkpoint("a.ck", 0, 'B');
    ON(LAST, saw_sum(open("soft", O_RDONLY)) && link("a.ck", "hard.ck") == 0);
    checkpoint("a.ck", 0, 'C');
    read_again("hard.ck");
}

static void sets_mode_and_time(void)
{
    struct stat status;

    checkpoint("a.ck", 0, 'A');
    ON(LAST, chmod("a.ck", 0440) == 0);
    checkpoint("b.ck", 0, 'B');
    ON(LAST, utimensat(AT_FDCWD, "b.ck", (struct timespec[]){ { 5, 0 }, { 5, 0 } }, 0) == 0);
    ON(LAST, stat("b.ck", &status) == 0 && saw(status.st_mtime));
}

static int note_size(const char *name, const struct stat *status, int kind)
{
    return kind == FTW_F && strstr(name, ".ck") && !saw(status->st_size);
}

/* As a program calls it that was built on glibc 2.32 or earlier. */
static bool saw_size_the_old_way(const char *name)
{
    int (*xstat)(int, const char *, struct stat *) = dlsym(RTLD_DEFAULT, "__xstat");
    struct stat status;

#ifdef __x86_64__
    if (xstat)
        return xstat(1, name, &status) == 0 && saw(status.st_size);
#endif
    (void)xstat, (void)status;
    return saw_size(name);
}

static void asks_for_the_size(void)
{
    struct statx status;

    checkpoint("a.ck", 0, 'A');
    ON(LAST, saw_size("a.ck"));
    checkpoint("a.ck", 1, 'B');
    ON(LAST, statx(AT_FDCWD, "a.ck", AT_STATX_FORCE_SYNC, STATX_SIZE, &status) == 0 &&
                 saw((long long)status.stx_size));
    checkpoint("a.ck", 2, 'C');
    ON(0, saw_size_the_old_way("a.ck"));
    checkpoint("a.ck", 3, 'D');
    ON(0, ftw(".", note_size, 4) == 0);
}

static void reads_it_back(void)
{
    int (*checked_open)(const char *, int) = dlsym(RTLD_DEFAULT, "__open_2");
    int folder = open(".", O_RDONLY | O_DIRECTORY);

    checkpoint("a.ck", 0, 'A');
    ON(LAST, saw_sum(checked_open("a.ck", O_RDONLY)));
    checkpoint("a.ck", 0, 'B');
    MUST(chdir("..") == 0);
    int fd = openat(folder, "a.ck", O_RDONLY);

    MUST(fchdir(folder) == 0 && close(folder) == 0);
    ON(LAST, saw_sum(dup(fd)));
    close(fd);
}

static void reads_it_while_open(void)
{
    MPI_File file = create("a.ck");

    ON(LAST, saw_size("a.ck"));
    put(file, 0, 'A');
    ON(LAST, saw_sum(open("a.ck", O_RDONLY)));
    finish(file);
}

static pid_t copy_in_child(pid_t child, const char *copy)
{
    if (child == 0) {
        execlp("cp", "cp", "a.ck", copy, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    return child;
}

static void copies(void)
{
    pid_t child = 0;

    checkpoint("a.ck", 0, 'A');
    ON(LAST, system("cp a.ck by_system") == 0); /* NOLINT(cert-env33-c) */
    checkpoint("a.ck", 0, 'B');
    ON(0, pclose(popen("cp a.ck by_popen", "r")) == 0); /* NOLINT(cert-env33-c) */
    checkpoint("a.ck", 0, 'C');
    ON(LAST, posix_spawnp(&child, "cp", NULL, NULL, (char *[]){ "cp", "a.ck", "by_spawn", NULL },
                          environ) == 0 &&
                 succeeded(child));
    checkpoint("a.ck", 0, 'D');
    ON(LAST, succeeded(copy_in_child(fork(), "by_fork")));
}

/* Weir's own threads must not be in the way of a fork, however busy they were before. */
static void forks_again_and_again(void)
{
    MPI_File file = create("a.ck");

    for (int step = 0; step < 3; step++) {
        for (int part = 0; part < 4; part++)
            put(file, (MPI_Offset)part * ranks * SHARE, (char)('A' + step));
        ON(0, succeeded(copy_in_child(fork(), "copy")));
    }
    finish(file);
}

static void has_a_worker_read_it(void)
{
    int orders[2] = { 0 };
    pid_t worker = rank == LAST && pipe(orders) == 0 ? fork() : -1;

    if (worker == 0)
        _exit(read(orders[0], &(char){ 0 }, 1) != 1 || !saw_sum(open("a.ck", O_RDONLY)));
    MPI_Barrier(MPI_COMM_WORLD);
    checkpoint("a.ck", 0, 'A');
    ON(LAST, write(orders[1], "", 1) == 1 && succeeded(worker));
}

static void reads_on_in_a_replaced_file(void)
{
    checkpoint("a.ck", 0, 'A');
    MPI_File old = open_file("a.ck", MPI_MODE_RDONLY);

    ON(LAST, rename("a.ck", "old.ck") == 0);
    checkpoint("a.ck", 1, 'K');
    ON(LAST, saw_through_mpi(old));
    finish(old);
}

static void links_a_scratch_file(void)
{
    MPI_File file = open_file("a.ck", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);

    ON(LAST, link("a.ck", "kept") == 0);
    put(file, 0, 'A');
    finish(file);
}

static void aborts(void)
{
    checkpoint("a.ck", 0, 'A');
    if (rank == LAST)
        MPI_Abort(MPI_COMM_WORLD, 3);
}

static void exits(void)
{
    checkpoint("a.ck", 0, 'A');
    exit(3);
}

static void exits_without_closing(void)
{
    put(create("a.ck"), 0, 'A');
    if (rank == 0)
        exit(3);
}

static void is_terminated(void)
{
    checkpoint("a.ck", 0, 'A');
    raise(SIGTERM);
}

#define HABIT(name, ends)                                                                          \
    {                                                                                              \
#name, name, ends                                                                          \
    }

static const struct habit {
    const char *name;
    void (*run)(void);
    bool ends;
} HABITS[] = {
    HABIT(renames, false),
    HABIT(rotates, false),
    HABIT(renames_the_folder, false),
    HABIT(renames_while_open, false),
    HABIT(removes_while_open, false),
    HABIT(adds_a_footer, false),
    HABIT(adds_a_footer_while_open, false),
    HABIT(counts_steps_in_the_header, false),
    HABIT(writes_the_header_while_open, false),
    HABIT(fills_the_gaps_while_open, false),
    HABIT(holds_a_stream, false),
    HABIT(truncates_and_holds_a_stream, false),
    HABIT(truncates_into_a_gap, false),
    HABIT(holds_what_another_rank_writes, false),
    HABIT(closes_one_of_two_opens, false),
    HABIT(removes_the_one_before, false),
    HABIT(truncates, false),
    HABIT(links, false),
    HABIT(sets_mode_and_time, false),
    HABIT(asks_for_the_size, false),
    HABIT(reads_it_back, false),
    HABIT(reads_it_while_open, false),
    HABIT(copies, false),
    HABIT(forks_again_and_again, false),
    HABIT(has_a_worker_read_it, false),
    HABIT(reads_on_in_a_replaced_file, false),
    HABIT(links_a_scratch_file, false),
    HABIT(aborts, true),
    HABIT(exits, true),
    HABIT(exits_without_closing, true),
    HABIT(is_terminated, true),
    { 0 },
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (const struct habit *habit = HABITS; habit->name; habit++) {
        if (argc > 2 ? strcmp(argv[2], habit->name) != 0 : habit->ends)
            continue;
        ON(0, chdir(argv[1]) == 0 && mkdir(habit->name, 0777) == 0);
        MUST(chdir(argv[1]) == 0 && chdir(habit->name) == 0);
        habit->run();
        while (habit->ends)
            pause();
    }
    return MPI_Finalize();
}
