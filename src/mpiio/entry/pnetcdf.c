/* PnetCDF looks at PATH with POSIX calls before it uses MPI-IO: to learn the format, to refuse a
 * file that exists, and to empty one. These wrappers make its findings true of a memory file that
 * is not written back. */
#include <errno.h>

#include "mem/client/mem.h"
#include "mpiio/hints.h"
#include "mpiio/name.h"
#include "mpiio/native.h"
#include "mpiio/runtime.h"

enum {
    NC_NOCLOBBER = 4,
    NC_EEXIST = -35,
    MAGIC_BYTES = 4
};

typedef int open_function(MPI_Comm comm, const char *name, int mode, MPI_Info info, int *id);
typedef int format_function(const char *name, int *format);

open_function ncmpi_create;
format_function ncmpi_inq_file_format;

/* From release 1.15 on, PnetCDF does its own I/O unless this hint says otherwise. It asks after it
 * has merged the user's hints, and an answer here also reaches a PnetCDF that is linked statically.
 * Its own driver defers the opens, so the program cannot mind if we do. */
int PMPI_Info_get(MPI_Info info, const char *key, int valuelen, char *value, int *flag)
{
    static const char driver[] = "mpiio";
    int rc = NATIVE(Info_get)(info, key, valuelen, value, flag);

    if (rc == MPI_SUCCESS && !*flag && strcmp(key, "nc_driver") == 0 &&
        valuelen >= (int)strlen(driver) && !runtime_is_disabled()) {
        memcpy(value, driver, sizeof(driver));
        MPI_Info_get_valuelen(info, "weir_defer_open", &valuelen, flag);
        if (!*flag && !(hints_of_process()->chosen &
                        settings_bit(weir_options_find(settings_options, "weir_defer_open"))))
            MPI_Info_set(info, "weir_defer_open", "true");
        *flag = true;
    }
    return rc;
}

/* NULL unless it names a memory file. Ranks of different programs may differ in this, so it must
 * not decide on a collective call. */
static const char *memory_path(const char *name, MPI_Info info, struct settings *settings)
{
    if (!name || !native_has_world())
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

/* The greatest of the ranks' values. Where Weir is disabled, some ranks may well run without it. */
static int meet(MPI_Comm comm, const char *call, int value)
{
    static atomic_flag has_met = ATOMIC_FLAG_INIT;
    MPI_Request request;

    if (comm == MPI_COMM_NULL || !native_has_world() ||
        (runtime_is_disabled() && !runtime_is_wanted()))
        return value;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, comm, &request);
    if (atomic_flag_test_and_set(&has_met))
        team_wait(&request, 1);
    else
        team_wait_for_all(&request, comm, call, "run under Weir");
    return value;
}

int ncmpi_create(MPI_Comm comm, const char *name, int mode, MPI_Info info, int *id)
{
    open_function *create = native_function(SYMBOL_ncmpi_create);
    struct settings settings;
    const char *path = memory_path(name, info, &settings);
    char magic[MAGIC_BYTES];
    int exists = false;

    if (path && is_first(comm) && mode & NC_NOCLOBBER)
        exists = read_magic(path, magic) >= 0;
    else if (path && is_first(comm))
        mem_remove(runtime_cluster(), path, false, NULL);
    return meet(comm, __func__, exists) ? NC_EEXIST : create(comm, name, mode, info, id);
}

/* PnetCDF's numbers for the classic formats are the byte that follows "CDF". */
int ncmpi_inq_file_format(const char *name, int *format)
{
    format_function *inquire = native_function(SYMBOL_ncmpi_inq_file_format);
    struct settings settings;
    const char *path = memory_path(name, MPI_INFO_NULL, &settings);
    char magic[MAGIC_BYTES] = "";

    if (path && read_magic(path, magic) == 0 && memcmp(magic, "CDF", 3) == 0 && magic[3] &&
        strchr("\1\2\5", magic[3])) {
        *format = (unsigned char)magic[3];
        return 0;
    }
    return inquire(name, format);
}
