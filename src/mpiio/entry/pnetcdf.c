/* PnetCDF looks at PATH with POSIX calls before it uses MPI-IO: to learn the format, to refuse a
 * file that exists, and to empty one. These wrappers make its findings true of a memory file. */
#include <dlfcn.h>
#include <errno.h>

#include "mem/job/store.h"
#include "mpiio/hints.h"
#include "mpiio/name.h"
#include "mpiio/runtime.h"

enum {
    NC_NOCLOBBER = 4,
    NC_EEXIST = -35,
    NC_ENOTBUILT = -128,
    MAGIC_BYTES = 4
};

typedef int open_function(MPI_Comm comm, const char *name, int mode, MPI_Info info, int *id);
typedef int format_function(const char *name, int *format);

open_function ncmpi_create, ncmpi_open;
format_function ncmpi_inq_file_format;

/* A plugin's own PnetCDF is not among the libraries that follow ours. */
static void *real(const char *symbol, void *caller)
{
    void *function = dlsym(RTLD_NEXT, symbol);
    Dl_info place;

    if (function || !dladdr(caller, &place))
        return function;
    void *library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);

    if (library) {
        function = dlsym(library, symbol);
        dlclose(library);
    }
    bool is_ours = function == (void *)ncmpi_create || function == (void *)ncmpi_open ||
                   function == (void *)ncmpi_inq_file_format;

    return is_ours ? NULL : function;
}

static bool mpi_is_running(void)
{
    int initialized, finalized;

    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized && !finalized;
}

/* NULL unless it names a memory file. Ranks of different programs may differ in this, so it must
 * not decide on a collective call. */
static const char *memory_path(const char *name, MPI_Info info, struct settings *settings)
{
    if (!name || !mpi_is_running())
        return NULL;
    hints_initial(name, info, false, settings);
    return name_is_in_memory(name, settings) ? name_served_path(name, settings->disable) : NULL;
}

static int read_magic(const char *path, char magic[MAGIC_BYTES])
{
    struct mem_file *file;
    int64_t done;
    int rc = mem_open(runtime_cluster(), path, &(struct mem_options){ 0 }, &file, NULL);

    if (!file)
        return rc;
    mem_read(file, magic, MAGIC_BYTES, 0, &done, NULL);
    return mem_close(file, false, NULL);
}

static bool is_first(MPI_Comm comm)
{
    int rank;

    MPI_Comm_rank(comm, &rank);
    return rank == 0;
}

int ncmpi_create(MPI_Comm comm, const char *name, int mode, MPI_Info info, int *id)
{
    open_function *create = (open_function *)real(__func__, __builtin_return_address(0));
    struct settings settings;
    const char *path = memory_path(name, info, &settings);
    char magic[MAGIC_BYTES];
    int exists = false;

    mem_store_note_pnetcdf_wrapped();
    if (path && is_first(comm) && mode & NC_NOCLOBBER)
        exists = read_magic(path, magic) >= 0;
    else if (path && is_first(comm))
        mem_remove(runtime_cluster(), path, false, NULL);
    if (comm != MPI_COMM_NULL && mpi_is_running())
        MPI_Bcast(&exists, 1, MPI_INT, 0, comm);
    return exists ? NC_EEXIST : create ? create(comm, name, mode, info, id) : NC_ENOTBUILT;
}

/* A PnetCDF that binds its own symbols never calls the next wrapper, so PATH must be there. */
int ncmpi_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, int *id)
{
    open_function *open = (open_function *)real(__func__, __builtin_return_address(0));
    struct settings settings;
    const char *path = memory_path(name, info, &settings);

    mem_store_note_pnetcdf_wrapped();
    if (path && is_first(comm) && settings.mem_writeback != WRITEBACK_NEVER)
        mem_await_flush(runtime_cluster(), path);
    if (comm != MPI_COMM_NULL && mpi_is_running())
        MPI_Barrier(comm);
    return open ? open(comm, name, mode, info, id) : NC_ENOTBUILT;
}

/* PnetCDF's numbers for the classic formats are the byte that follows "CDF". */
int ncmpi_inq_file_format(const char *name, int *format)
{
    format_function *inquire = (format_function *)real(__func__, __builtin_return_address(0));
    struct settings settings;
    const char *path = memory_path(name, MPI_INFO_NULL, &settings);
    char magic[MAGIC_BYTES] = "";

    if (path && read_magic(path, magic) == 0 && memcmp(magic, "CDF", 3) == 0 && magic[3] &&
        strchr("\1\2\5", magic[3])) {
        *format = (unsigned char)magic[3];
        return 0;
    }
    return inquire ? inquire(name, format) : NC_ENOTBUILT;
}
