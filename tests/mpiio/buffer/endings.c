/* Usage: endings FILE HOW. Holds 1,000 bytes, and ends without closing the file. */
#include <limits.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

static MPI_File file;
static volatile sig_atomic_t written;

static void write_some(int count)
{
    for (int i = 0; i < count; i++, written++)
        MPI_File_write(file, "123456789\n", 10, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void write_the_rest(void)
{
    write_some(50);
}

/* As programs do at the end of their time. */
static void end_in_handler(int number)
{
    (void)number;
    printf("wrote %ld\n", (long)written * 10); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
    exit(3);                                   /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

static void exec_in_handler(int number)
{
    (void)number;
    dprintf(1, "wrote %ld\n",
            (long)written * 10); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
    execl("/bin/true", "true", (char *)NULL);
}

int main(int argc, char **argv)
{
    const char *how = argc == 3 ? argv[2] : "";
    int in_handler = strcmp(how, "handler") == 0;

    MPI_Init(&argc, &argv);
    if (in_handler)
        atexit(write_the_rest);
    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (strncmp(how, "failure", 7) == 0) {
        signal(SIGXFSZ, SIG_IGN);
        MPI_File_seek(file, 1 << 30, MPI_SEEK_SET);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1 << 30, 1 << 30 });
    }
    if (strncmp(how, "signal", 6) == 0) {
        write_some(100);
        signal(SIGALRM, how[6] ? exec_in_handler : end_in_handler);
        setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 20000 }, NULL);
        write_some(INT_MAX);
    }
    write_some(in_handler ? 50 : 100);
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (strcmp(how, "_exit") == 0)
        _exit(3);
    if (strcmp(how, "quick_exit") == 0)
        quick_exit(3);
    if (strstr(how, "execl"))
        execlp("true", "true", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14",
               (char *)NULL);
    if (strcmp(how, "exit") == 0 || in_handler)
        exit(3);
    MPI_Finalize();
    return 0;
}
