/* Times one access pattern on whichever MPI-IO the process has, from open to close on the slowest
 * rank, and checks every byte of the file and of the buffer. Works in the current folder:
 *
 *   mpiexec -n 2 workload-mpich shape=strided block=64 size=16M collective-write collective-read
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "footprint.h"
#include "image.h"
#include "netcdf.h"
#include "program.h"
#include "transfer.h"

#define PATH "workload.data"
#define FIELD(name) .offset = offsetof(struct settings, name)

struct settings {
    struct shape_request shape;
    int64_t repetitions, folder_ranks;
    int syncs, barriers, cold, aligned, posix, pnetcdf, watches_memory, pauses;
    char hints[WEIR_OPTION_TEXT_BYTES], folders[WEIR_OPTION_TEXT_BYTES];
};

static const struct weir_option options[] = {
    { "shape", FIELD(shape.kind), .type = WEIR_OPT_CHOICE, .choices = shape_names,
      .help = "The access pattern" },
    { "size", FIELD(shape.file_bytes), SIZE_OPTION, .fallback = "32M", .help = "Of the file" },
    { "block", FIELD(shape.block_bytes), SIZE_OPTION, .fallback = "64",
      .help = "Size of a piece, an element or a cell" },
    { "stride", FIELD(shape.stride_bytes), SIZE_OPTION, .fallback = "4K",
      .help = "Distance between the blocks of a sparse shape, or between records" },
    { "fill", FIELD(shape.fill_bytes), SIZE_OPTION, .fallback = "512K",
      .help = "The part of each record that is accessed" },
    { "repetitions", FIELD(repetitions), SIZE_OPTION, .fallback = "3", .help = "Of each step" },
    { "sync", FIELD(syncs), SWITCH_OPTION, .help = "Sync writes before closing" },
    { "barriers", FIELD(barriers), SWITCH_OPTION, .help = "One after each call of a tiny shape" },
    { "cold", FIELD(cold), SWITCH_OPTION,
      .help = "Drop the file from the caches before a step, and before its check" },
    { "aligned", FIELD(aligned), SWITCH_OPTION,
      .help = "Align the buffer to a page, as malloc does not" },
    { "posix", FIELD(posix), SWITCH_OPTION,
      .help = "Move as many bytes contiguously, with plain system calls" },
    { "pnetcdf", FIELD(pnetcdf), SWITCH_OPTION, .help = "Make collective writes through PnetCDF" },
    { "memory", FIELD(watches_memory), SWITCH_OPTION, .help = "Measure the extra memory" },
    { "pause", FIELD(pauses), SWITCH_OPTION,
      .help = "Wait for a line of input before and after each timed part" },
    { "hints", FIELD(hints), .type = WEIR_OPT_TEXT, .help = "KEY=VALUE,KEY=VALUE" },
    { "folders", FIELD(folders), .type = WEIR_OPT_TEXT,
      .help = "DIR:DIR, one folder as several mounts show it" },
    { "folder_ranks", FIELD(folder_ranks), SIZE_OPTION, .fallback = "1",
      .help = "So many ranks in a row take each of them in turn" },
    { 0 },
};

enum step_bits {
    STEP_WRITES = 1,
    STEP_COLLECTIVE = 2,
};

static const char *const step_names[] = { "independent-read", "independent-write",
                                          "collective-read", "collective-write", NULL };

struct workload {
    struct settings settings;
    int rank, ranks;
    struct shape shape;
    MPI_Info hints;
    char *full_file;    /* after a write and before a read */
    char *partial_file; /* before a write that keeps holes; only on rank 0 */
    char *sparse_file;  /* after a write that leaves holes unwritten; only on rank 0 */
    char *full_buffer;  /* before a write and after a read */
    char *buffer;
    struct footprint *footprint;
    struct netcdf_request *netcdf;
};

static MPI_Info parse_hints(char *text)
{
    MPI_Info hints = MPI_INFO_NULL;

    if (*text)
        MPI_Info_create(&hints);
    while (text && *text) {
        char *value = strsep(&text, ",");
        const char *key = strsep(&value, "=");

        if (!value)
            program_stop(PROGRAM_MISUSED, "the hint %s needs a value", key);
        MPI_Info_set(hints, key, value);
    }
    return hints;
}

static void enter_folder(char *folders, int64_t turn)
{
    int count = 1;

    for (const char *at = folders; (at = strchr(at, ':')); at++)
        count++;
    for (int64_t skipped = turn % count; skipped > 0; skipped--)
        strsep(&folders, ":");
    const char *own = strsep(&folders, ":");

    if (chdir(own) < 0)
        program_stop(PROGRAM_FAILED, "%s: %s", own, strerror(errno));
}

static struct shape_request as_contiguous(const struct shape_request *request, int rank, int ranks)
{
    struct shape shape = shape_create(request, rank, ranks);
    int64_t total_bytes;

    MPI_Allreduce(&shape.data_bytes, &total_bytes, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    shape_destroy(&shape);
    return (struct shape_request){ .kind = SHAPE_CONTIGUOUS,
                                   .file_bytes = total_bytes,
                                   .block_bytes = total_bytes / ranks };
}

/* Copies every byte that some rank accesses. */
static void copy_accessed(const struct workload *workload, const char *from, char *to)
{
    for (int rank = 0; rank < workload->ranks; rank++) {
        struct shape part = shape_create(&workload->settings.shape, rank, workload->ranks);

        shape_copy(from + part.displacement, part.in_file, to + part.displacement, part.in_file);
        shape_destroy(&part);
    }
}

static void create_images_with_holes(struct workload *workload)
{
    char *zeros = program_allocate(workload->shape.file_bytes);

    if (workload->shape.holes == HOLES_KEPT) {
        workload->partial_file = image_create(workload->shape.file_bytes);
        copy_accessed(workload, zeros, workload->partial_file);
        free(zeros);
    } else {
        workload->sparse_file = zeros;
        copy_accessed(workload, workload->full_file, workload->sparse_file);
    }
}

/* An MPI loads its I/O components and connects its ranks during the first open. */
static void warm_up(const struct workload *workload)
{
    MPI_File file;

    MPI_File_open(MPI_COMM_WORLD, PATH, MPI_MODE_CREATE | MPI_MODE_RDWR, workload->hints, &file);
    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void workload_init(struct workload *workload)
{
    struct settings *settings = &workload->settings;
    struct shape *shape = &workload->shape;

    MPI_Comm_rank(MPI_COMM_WORLD, &workload->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &workload->ranks);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    if (settings->folders[0])
        enter_folder(settings->folders, workload->rank / settings->folder_ranks);
    workload->hints = parse_hints(settings->hints);
    if (settings->posix)
        settings->shape = as_contiguous(&settings->shape, workload->rank, workload->ranks);
    *shape = shape_create(&settings->shape, workload->rank, workload->ranks);

    if (settings->pnetcdf)
        workload->netcdf = netcdf_describe(shape);
    workload->full_file = image_create(shape->file_bytes);
    if (shape->holes != HOLES_NONE && workload->rank == 0)
        create_images_with_holes(workload);
    workload->full_buffer = program_allocate(shape->buffer_bytes);
    workload->buffer =
        settings->aligned ? program_allocate(shape->buffer_bytes) : malloc(shape->buffer_bytes);
    if (!workload->buffer)
        program_stop(PROGRAM_FAILED, "no memory for the buffer");
    memset(workload->buffer, 1, shape->buffer_bytes);
    shape_copy(workload->full_file + shape->displacement, shape->in_file, workload->full_buffer,
               shape->in_buffer);

    /* Before the first open, so that what a library keeps between files counts too. */
    if (settings->watches_memory)
        workload->footprint = footprint_create(".");
    warm_up(workload);
}

static void workload_exit(struct workload *workload)
{
    netcdf_destroy(workload->netcdf);
    footprint_destroy(workload->footprint);
    if (workload->rank == 0)
        unlink(PATH);
    if (workload->hints != MPI_INFO_NULL)
        MPI_Info_free(&workload->hints);
    shape_destroy(&workload->shape);
    free(workload->full_file);
    free(workload->partial_file);
    free(workload->sparse_file);
    free(workload->full_buffer);
    free(workload->buffer);
}

/* A network file system's client may have a cache of its own, out of the kernel's reach. It must
 * give that up while other clients write the file. */
static void evict_everywhere(const struct workload *workload, const char *content)
{
    char first_byte = *(workload->rank == 0 ? content : "");

    MPI_Bcast(&first_byte, 1, MPI_CHAR, 0, MPI_COMM_WORLD);
    int fd = image_open_as_writer(&first_byte, PATH);

    MPI_Barrier(MPI_COMM_WORLD);
    close(fd);
    MPI_Barrier(MPI_COMM_WORLD);
    if (workload->rank == 0)
        image_evict(PATH, workload->shape.file_bytes);
}

static void prepare_file(const struct workload *workload, int writes)
{
    const struct settings *settings = &workload->settings;
    const char *content = writes ? workload->partial_file : workload->full_file;
    int exists = !writes || workload->shape.holes == HOLES_KEPT;

    if (workload->rank == 0 && exists)
        image_store(content, workload->shape.file_bytes, PATH, settings->syncs || settings->cold);
    else if (workload->rank == 0)
        unlink(PATH);
    if (exists && settings->cold)
        evict_everywhere(workload, content);
}

static void verify_file(const struct workload *workload, int writes)
{
    const char *content =
        writes && workload->sparse_file ? workload->sparse_file : workload->full_file;

    /* A client's page cache can be stale after other clients have written. */
    if (workload->settings.cold)
        image_evict(PATH, workload->shape.file_bytes);
    image_verify_file(content, workload->shape.file_bytes, PATH,
                      workload->netcdf ? NETCDF_HEADER_BYTES : 0);
}

/* No rank touches the file meanwhile, so the driver can read the servers' counters. */
static void pause_for_driver(const struct workload *workload)
{
    if (!workload->settings.pauses)
        return;
    MPI_Barrier(MPI_COMM_WORLD);
    if (workload->rank == 0)
        program_pause();
    MPI_Barrier(MPI_COMM_WORLD);
}

static void measure(const struct workload *workload, int step)
{
    const struct shape *shape = &workload->shape;
    const struct transfer transfer = { .path = PATH,
                                       .shape = shape,
                                       .buffer = workload->buffer,
                                       .hints = workload->hints,
                                       .writes = step & STEP_WRITES,
                                       .collective = step & STEP_COLLECTIVE,
                                       .syncs = workload->settings.syncs,
                                       .barriers = workload->settings.barriers };

    prepare_file(workload, transfer.writes);
    if (transfer.writes)
        memcpy(workload->buffer, workload->full_buffer, shape->buffer_bytes);
    else
        memset(workload->buffer, 0, shape->buffer_bytes);

    pause_for_driver(workload);
    MPI_Barrier(MPI_COMM_WORLD);
    int64_t start_ns = weir_clock_ns();
    if (workload->netcdf && transfer.writes && transfer.collective)
        netcdf_write(workload->netcdf, &transfer);
    else
        (workload->settings.posix ? transfer_with_posix : transfer_with_mpi)(&transfer);
    int64_t elapsed_ns = weir_clock_ns() - start_ns, slowest_ns;
    int64_t growth_bytes = 0, most_bytes;

    MPI_Allreduce(&elapsed_ns, &slowest_ns, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    if (workload->footprint)
        growth_bytes = footprint_peak_growth_bytes(workload->footprint);
    MPI_Allreduce(&growth_bytes, &most_bytes, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    if (workload->rank == 0)
        program_report(step_names[step], slowest_ns, most_bytes);
    pause_for_driver(workload);

    if (workload->rank == 0)
        verify_file(workload, transfer.writes);
    image_verify_buffer(workload->full_buffer, workload->buffer, shape->buffer_bytes);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    struct workload workload = { 0 };
    int first_step = program_parse(argc, argv, options, &workload.settings);

    MPI_Init(NULL, NULL);
    workload_init(&workload);
    for (int i = first_step; i < argc; i++)
        for (int repetition = 0; repetition < workload.settings.repetitions; repetition++)
            measure(&workload, program_find_step(argv[i], step_names));
    workload_exit(&workload);
    MPI_Finalize();
    return 0;
}
