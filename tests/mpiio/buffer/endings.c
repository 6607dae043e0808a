/* Usage: endings FILE HOW. Holds 1,000 bytes, and ends without closing the file. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static MPI_File file;

static void write_some(int count)
{
    for (int i = 0; i < count; i++)
        MPI_File_write(file, "123456789\n", 10, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void write_the_rest(void)
{
    write_some(50);
}

int main(int argc, char **argv)
{
    const char *how = argc == 3 ? argv[2] : "";
    int in_handler = strcmp(how, "handler") == 0;

    MPI_Init(&argc, &argv);
    if (in_handler)
        atexit(write_the_rest);
    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (strcmp(how, "failure") == 0) {
        signal(SIGXFSZ, SIG_IGN);
        MPI_File_seek(file, 1 << 30, MPI_SEEK_SET);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1 << 30, 1 << 30 });
    }
    write_some(in_handler ? 50 : 100);
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (strcmp(how, "_exit") == 0)
        _exit(3);
    if (strcmp(how, "exit") == 0 || in_handler)
        exit(3);
    MPI_Finalize();
    return 0;
}
