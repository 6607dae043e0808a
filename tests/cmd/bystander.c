/* Usage: bystander [FILE_NAME_VARIABLE]
 *
 * Prints what MPI_Init has left: the MPI's true thread level, and the number of threads. Then each
 * rank writes its digit to the file that the variable names, through an open of its own. */
#include <dlfcn.h>
#include <glob.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int true_level(void)
{
    Dl_info mpi;
    int level = -1;

    if (dladdr(dlsym(RTLD_DEFAULT, "PMPI_Initialized"), &mpi)) {
        void *library = dlopen(mpi.dli_fname, RTLD_LAZY | RTLD_NOLOAD);

        ((int (*)(int *))dlsym(library, "PMPI_Query_thread"))(&level);
        dlclose(library);
    }
    return level;
}

static int write_digit(const char *name, int rank)
{
    char text[MPI_MAX_ERROR_STRING];
    MPI_File file;
    int length;
    int rc =
        MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);

    /* Both have it open at once. */
    MPI_Barrier(MPI_COMM_WORLD);
    if (rc != MPI_SUCCESS) {
        MPI_Error_string(rc, text, &length);
        fprintf(stderr, "%s\n", text);
        return rc;
    }
    MPI_File_write_at(file, rank, &"01"[rank], 1, MPI_CHAR, MPI_STATUS_IGNORE);
    return MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? getenv(argv[1]) : NULL;
    glob_t threads;
    int rank, shown;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Query_thread(&shown);
    glob("/proc/self/task/*", 0, NULL, &threads);
    if (rank == 0)
        printf("shown %d, level %d, threads %zu\n", shown, true_level(), threads.gl_pathc);
    globfree(&threads);
    int rc = name ? write_digit(name, rank) : MPI_SUCCESS;

    MPI_Finalize();
    return rc != MPI_SUCCESS;
}
