/* Striping and methods on a mock Lustre. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/report.h"
#include "lustre/mock.h"

static void remove_and_unmount(const struct test *test)
{
    MPI_Barrier(test->comm);
    unlink(test->path);
    mock_lustre_unmount();
    MPI_Barrier(test->comm);
}

static void check_striping(MPI_File file, int stripe_count, int stripe_bytes)
{
    CHECK_EQUAL(mock_lustre_layout().stripe_count, stripe_count);
    CHECK_EQUAL(mock_lustre_layout().stripe_bytes, stripe_bytes);
    CHECK_EQUAL(strtol(file_hint(file, "striping_factor").value, NULL, 10), stripe_count);
    CHECK_EQUAL(strtol(file_hint(file, "striping_unit").value, NULL, 10), stripe_bytes);
}

static void hints_stripe_a_new_file(const struct test *test)
{
    static const struct {
        const char *hints;
        int stripe_count;
        int stripe_bytes;
    } rows[] = {
        { "weir_layout=inherit", 1, MOCK_DEFAULT_STRIPE_BYTES },
        { "striping_factor=3 striping_unit=131072", 3, 128 * KIB },
        { "striping_factor=2", 2, MOCK_DEFAULT_STRIPE_BYTES },
        { "striping_unit=4194304 weir_layout=inherit", 1, 4 * MIB },
        { "striping_factor=-1", MOCK_OSTS, MOCK_DEFAULT_STRIPE_BYTES },
        { "striping_factor=100", MOCK_OSTS, MOCK_DEFAULT_STRIPE_BYTES },
        { "overstriping_factor=6", 6, MOCK_DEFAULT_STRIPE_BYTES },
        { "striping_factor=1 striping_unit=100000", 1, 128 * KIB },
        { "striping_factor=2 start_iodevice=77", 2, MOCK_DEFAULT_STRIPE_BYTES }, /* refused */
    };

    for (int i = 0; i < LENGTH(rows); i++) {
        check_step("%s", rows[i].hints);
        mock_lustre_mount(test->path, "rw,flock");
        MPI_File file = file_open(test, CREATE_RDWR | (i % 2 ? MPI_MODE_EXCL : 0), rows[i].hints);
        check_striping(file, rows[i].stripe_count, rows[i].stripe_bytes);
        CHECK_OK(MPI_File_write_at(file, test->rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
        file_close(&file);
        CHECK_DISK(test, "xxxxxxxx", test->ranks);

        check_step("%s, opened again with other hints", rows[i].hints);
        file = file_open(test, CREATE_RDWR, "striping_factor=3 striping_unit=65536");
        check_striping(file, rows[i].stripe_count, rows[i].stripe_bytes);
        file_close(&file);
        remove_and_unmount(test);
    }
}

static void a_new_shared_file_gets_a_layout_that_grows(const struct test *test)
{
    static const struct {
        const char *name;
        struct mock_traits traits;
        int last_stripe_count; /* 1: Weir leaves it alone */
    } rows[] = {
        { "no default", { .osts = 4 }, 4 },
        { "a site's one stripe", { .osts = 4, .of_root = { -1, MIB, 1 } }, 4 },
        { "a site's two", { .osts = 4, .of_root = { -1, MIB, 2 } }, 1 },
        { "the folder's one", { .osts = 4, .of_folder = { -1, MIB, 1 } }, 1 },
        { "the folder's other",
          { .osts = 4, .of_folder = { -1, 0, 1 }, .of_root = { -1, MIB, 1 } },
          1 },
        { "fewer OSTs than nodes", { .osts = 2 }, 4 },
        { "and no overstriping", { .osts = 2, .is_old = true }, 2 },
        { "one OST", { .osts = 1 }, 1 },
    };
    struct mock_component components[MOCK_MOST_COMPONENTS];

    for (int i = 0; i < LENGTH(rows); i++) {
        check_step("%s", rows[i].name);
        mock_lustre_mount(test->path, "rw,flock");
        *mock_lustre_traits() = rows[i].traits;
        MPI_File file = file_open(test, CREATE_RDWR, "weir_ranks_per_node=1");
        int count = mock_lustre_components(components);

        CHECK_EQUAL(components[0].stripe_count, 1);
        CHECK_EQUAL(components[count - 1].stripe_count, rows[i].last_stripe_count);
        CHECK_EQUAL(components[count - 1].end, -1);
        CHECK_OK(MPI_File_write_at(file, test->rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
        file_close(&file);
        CHECK_DISK(test, "xxxxxxxx", test->ranks);
        remove_and_unmount(test);
    }
}

static void a_stripe_size_alone_keeps_the_stripes(const struct test *test)
{
    struct mock_component components[MOCK_MOST_COMPONENTS];

    for (int of_folder = 0; of_folder <= 3; of_folder += 3) {
        check_step("%d stripes for the folder", of_folder);
        mock_lustre_mount(test->path, "rw,flock");
        if (of_folder)
            mock_lustre_traits()->of_folder = (struct mock_component){ -1, MIB, of_folder };
        MPI_File file = file_open(test, CREATE_RDWR, "striping_unit=3145728");
        int count = mock_lustre_components(components);
        struct mock_component last = components[count - 1];

        CHECK_EQUAL(last.stripe_count, of_folder ? of_folder : MOCK_OSTS);
        CHECK_EQUAL(last.stripe_bytes, 3L * MIB);
        file_close(&file);
        remove_and_unmount(test);
    }
}

struct layout {
    const char *name;
    int count;
    struct mock_component components[3];
};

static struct mock_write stripe_around(const struct layout *layout, int64_t offset)
{
    const struct mock_component *component = layout->components;

    while (component->end >= 0 && offset >= component->end)
        component++;
    offset -= offset % component->stripe_bytes;
    return (struct mock_write){ offset, offset + component->stripe_bytes };
}

/* Each stripe, as far as the request covers it, lies within one write of one rank. */
static void check_whole_stripes(const struct test *test, const struct layout *layout,
                                struct mock_write request, int *writer_count)
{
    const struct mock_writes *writes = mock_lustre_writes();
    int64_t totals[2] = { 0, writes->count > 0 };

    for (int i = 0; i < writes->count; i++) {
        struct mock_write range = writes->ranges[i];

        if (range.start != request.start)
            CHECK_EQUAL(range.start, stripe_around(layout, range.start).start);
        if (range.end != request.end)
            CHECK_EQUAL(range.end, stripe_around(layout, range.end - 1).end);
        totals[0] += range.end - range.start;
    }
    MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_INT64_T, MPI_SUM, test->comm);
    CHECK_EQUAL(totals[0], request.end - request.start);
    *writer_count = (int)totals[1];
}

static void aggregators_write_whole_stripes(const struct test *test)
{
    static const struct layout layouts[] = {
        { "small stripes", 1, { { -1, 64 * KIB, 4 } } },
        { "odd stripes", 1, { { -1, 192 * KIB, 3 } } },
        { "large stripes", 1, { { -1, 2 * MIB, 2 } } },
        { "progressive",
          3,
          { { 384 * KIB, 64 * KIB, 1 }, { 1920 * KIB, 384 * KIB, 2 }, { -1, 640 * KIB, 4 } } },
    };
    struct mock_write request = { 70001, 70001 + test->ranks * 1000 * 1500L };
    struct strided blocks = blocks_in_turn(test, 1000, 1500);
    uint8_t *image = bytes_pattern(request.end, 1);
    struct test aggregated = *test;
    struct report report;
    int writer_count;

    aggregated.method = &methods[METHOD_AGGREGATE];
    blocks.start += request.start;
    memset(image, 0, request.start);
    for (const struct layout *layout = layouts; layout < layouts + LENGTH(layouts); layout++) {
        check_step("%s", layout->name);
        mock_lustre_mount(test->path, "rw,flock");
        mock_lustre_set_layout(layout->components, layout->count);
        MPI_Barrier(test->comm);
        MPI_File file = file_open(&aggregated, CREATE_RDWR, "weir_ranks_per_node=1" WITH_REPORT);
        CHECK_OK(file_write_blocks(&aggregated, file, blocks, image));
        check_whole_stripes(test, layout, request, &writer_count);
        CHECK(writer_count > 1);
        CHECK_DISK(test, image, request.end);
        file_check_blocks(&aggregated, file, blocks, image);
        report_close(test, &file, &report);
        CHECK(strstr(report.json, "\"lustre\""));
        remove_and_unmount(test);
    }
    free(image);
}

/* Stripes of 3 MiB, whose fragments lie on different nodes. */
static void write_back_takes_whole_stripes(const struct test *test)
{
    static const struct layout layout = { "", 1, { { -1, 3 * MIB, 2 } } };
    struct mock_write request = { 0, test->ranks * 5L * MIB };
    uint8_t *image = bytes_pattern(request.end, 1);
    int node_count = 0;

    mock_lustre_mount(test->path, "rw,flock");
    MPI_File file = file_open(test, CREATE_RDWR,
                              "striping_factor=2 striping_unit=3145728 weir_mem_writeback=close");
    CHECK_OK(file_write_blocks(test, file, blocks_in_turn(test, MIB, 5), image));
    file_close(&file);
    CHECK_EQUAL(mock_lustre_layout().stripe_count, 2);
    check_whole_stripes(test, &layout, request, &node_count);
    CHECK_EQUAL(node_count > 1, getenv("WEIR_RANKS_PER_NODE") != NULL);
    CHECK_DISK(test, image, request.end);
    remove_and_unmount(test);
    free(image);
}

/* Writes blocks with holes between them; returns the bytes that all ranks gave to the kernel. */
static int64_t bytes_written_on(const struct test *test, const char *options, int64_t *asked_bytes)
{
    struct strided blocks = { test->rank * 100L, 100, test->ranks * 100L + 50, 200 };
    int64_t size_bytes = blocks.count * blocks.stride_bytes;
    uint8_t *image = bytes_pattern(size_bytes, 1);
    int64_t written = 0;

    check_step("%s", options);
    disk_put(test, image, size_bytes);
    mock_lustre_mount(test->path, options);
    MPI_File file = file_open(test, MPI_MODE_RDWR, "");
    CHECK_OK(file_write_blocks(test, file, blocks, image));
    file_close(&file);
    for (int i = 0; i < mock_lustre_writes()->count; i++)
        written += mock_lustre_writes()->ranges[i].end - mock_lustre_writes()->ranges[i].start;
    MPI_Allreduce(MPI_IN_PLACE, &written, 1, MPI_INT64_T, MPI_SUM, test->comm);
    CHECK_DISK(test, image, size_bytes);
    remove_and_unmount(test);
    free(image);
    *asked_bytes = (int64_t)test->ranks * strided_size(blocks);
    return written;
}

/* A sieve would write more. What goes through a mapping is not counted. */
static void no_gap_is_rewritten(const struct test *test)
{
    static const char *const mounts[] = { "rw,flock", "rw,localflock,lazystatfs", "rw,noflock" };
    int64_t asked_bytes;

    for (int i = 0; i < LENGTH(mounts); i++)
        CHECK(bytes_written_on(test, mounts[i], &asked_bytes) <= asked_bytes + test->ranks);
}

/* The file system under the mock refuses unaligned direct writes, as Lustre 2.15 does. */
static void the_method_suits_lustres_cache(const struct test *test)
{
    static const struct {
        int block_bytes, stride_bytes, count;
        const char *method;
    } rows[] = {
        { 4 * KIB, 8 * KIB, 128, "plain" },
        { 4000, 8000, 128, "plain" },
        { 100, 300, 2000, "map" },
        { 100, MIB, 16, "plain" },
    };
    struct report report;

    for (int i = 0; i < LENGTH(rows); i++) {
        struct strided blocks = { 0, rows[i].block_bytes, rows[i].stride_bytes, rows[i].count };
        uint8_t *image = bytes_pattern(blocks.count * blocks.stride_bytes, 1);

        check_step("%d in %d", rows[i].block_bytes, rows[i].stride_bytes);
        mock_lustre_mount(test->path, "rw,flock");
        MPI_File file = file_open(test, CREATE_RDWR, WITH_REPORT);
        CHECK_OK(file_write_blocks(test, file, blocks, image));
        file_check_blocks(test, file, blocks, image);
        report_close(test, &file, &report);
        CHECK_EQUAL(report_bytes(&report, "write", rows[i].method) +
                        report_bytes(&report, "write", "direct"),
                    strided_size(blocks));
        remove_and_unmount(test);
        free(image);
    }
}

static const struct test_case cases[] = {
    CASE(hints_stripe_a_new_file, .repeat = ON_DISK),
    CASE(aggregators_write_whole_stripes, .repeat = ON_DISK),
    CASE(a_new_shared_file_gets_a_layout_that_grows, .repeat = ON_DISK),
    CASE(a_stripe_size_alone_keeps_the_stripes, .repeat = ON_DISK),
    CASE(no_gap_is_rewritten, .repeat = ON_DISK | EACH_METHOD),
    CASE(write_back_takes_whole_stripes, .repeat = IN_MEMORY),
    CASE(the_method_suits_lustres_cache, .repeat = ON_DISK, .ranks = 1),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}
