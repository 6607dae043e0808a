/* A buffer in GPU memory may be touched by MPI alone. Here it is a mapping without access rights,
 * which only this program's MPI_Pack and MPI_Unpack open up.
 *
 * With TEST_GPU_AWARE set the MPI claims to know CUDA; otherwise WEIR_GPU must ask for staging. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "harness/calls.h"
#include "harness/harness.h"

enum {
    DEVICE_BYTES = 16 * MIB
};

static uint8_t *device;

int MPIX_Query_cuda_support(void)
{
    return getenv("TEST_GPU_AWARE") != NULL;
}

static void set_device_access(int protection)
{
    REQUIRE(mprotect(device, DEVICE_BYTES, protection) == 0);
}

#define WRAP(function, parameters, ...)                                                            \
    int PMPI_##function parameters                                                                 \
    {                                                                                              \
        __typeof__(PMPI_##function) *host = dlsym(RTLD_NEXT, "PMPI_" #function);                   \
        set_device_access(PROT_READ | PROT_WRITE);                                                 \
        int code = host(__VA_ARGS__);                                                              \
        set_device_access(PROT_NONE);                                                              \
        return code;                                                                               \
    }                                                                                              \
    int MPI_##function parameters __attribute__((alias("PMPI_" #function)));
#define WRAP_BOTH(suffix, size)                                                                    \
    WRAP(Pack##suffix,                                                                             \
         (const void *from, size count, MPI_Datatype type, void *to, size room, size position[],   \
          MPI_Comm comm),                                                                          \
         from, count, type, to, room, position, comm)                                              \
    WRAP(Unpack##suffix,                                                                           \
         (const void *from, size room, size position[], void *to, size count, MPI_Datatype type,   \
          MPI_Comm comm),                                                                          \
         from, room, position, to, count, type, comm)

WRAP_BOTH(, int)
#if MPI_VERSION >= 4
WRAP_BOTH(_c, MPI_Count)
#endif

static void device_fill(const uint8_t *bytes, int64_t size_bytes)
{
    set_device_access(PROT_READ | PROT_WRITE);
    memcpy(device, bytes, size_bytes);
    set_device_access(PROT_NONE);
}

/* Writes `count` items that select `in_memory`, then reads them back with `lost_bytes` cut off. */
static void round_trip(const struct test *test, struct strided in_memory, int count,
                       MPI_Datatype type, int lost_bytes)
{
    int size_bytes = strided_size(in_memory);
    int64_t span_bytes = strided_end(in_memory);
    struct strided in_file = blocks_in_turn(test, size_bytes / 8, 8);
    uint8_t *image = bytes_pattern((int64_t)test->ranks * size_bytes, 1);
    uint8_t *packed = strided_gather(in_file, image);
    uint8_t *memory = bytes_repeated(span_bytes, UNTOUCHED);
    uint8_t *blank = bytes_repeated(span_bytes, UNTOUCHED);
    int present_bytes = size_bytes - (test->rank == test->ranks - 1 ? lost_bytes : 0);
    MPI_File file = file_open(test, CREATE_RDWR, "");
    MPI_Status status;

    MPI_Type_commit(&type);
    file_view_strided(file, in_file);
    strided_scatter(in_memory, packed, memory);
    device_fill(memory, span_bytes);
    CHECK_OK(MPI_File_write_all(file, device, count, type, MPI_STATUS_IGNORE));
    CHECK_DISK(test, image, (int64_t)test->ranks * size_bytes);

    CHECK_OK(MPI_File_set_size(file, (int64_t)test->ranks * size_bytes - lost_bytes));
    memset(packed + present_bytes, UNTOUCHED, size_bytes - present_bytes);
    strided_scatter(in_memory, packed, memory);
    device_fill(blank, span_bytes);
    CHECK_OK(MPI_File_read_at_all(file, 0, device, count, type, &status));
    CHECK_EQUAL(status_bytes(&status), present_bytes);
    set_device_access(PROT_READ);
    CHECK_BYTES(device, memory, span_bytes);
    file_close(&file);
    MPI_Type_free(&type);
    free(blank);
    free(memory);
    free(packed);
    free(image);
}

static void contiguous_buffers_are_staged(const struct test *test)
{
    round_trip(test, (struct strided){ 0, 8, 8, 1000 }, 1000, type_spaced(8, MPI_BYTE, 8), 0);
}

static void a_short_read_stops_inside_an_item(const struct test *test)
{
    round_trip(test, (struct strided){ 0, 24, 40, 800 }, 800, type_spaced(24, MPI_BYTE, 40), 31);
}

static void many_items_are_staged_in_parts(const struct test *test)
{
    round_trip(test, (struct strided){ 0, 24, 32, 400000 }, 400000, type_spaced(24, MPI_BYTE, 32),
               5);
}

static void one_large_item_is_staged(const struct test *test)
{
    MPI_Datatype type;

    MPI_Type_vector(400000, 24, 32, MPI_BYTE, &type);
    round_trip(test, (struct strided){ 0, 24, 32, 400000 }, 1, type, 5);
}

static void every_call_is_staged(const struct test *test)
{
    static const char *const datareps[] = { "native", "external32" };
    MPI_File file = file_open(test, CREATE_RDWR, "");

    for (int i = 0; i < LENGTH(datareps); i++)
        for (const struct call *call = calls; call->name; call++) {
            check_step("%s, %s", call->name, datareps[i]);
            disk_put(test, "file----", 8);
            device_fill((const uint8_t *)"card....", 8);
            CHECK_OK(MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, datareps[i], MPI_INFO_NULL));
            CHECK_OK(
                call->run((struct transfer){ file, 0, device, 4, MPI_CHAR, MPI_STATUS_IGNORE }));
            set_device_access(PROT_READ);
            CHECK_BYTES(device, call->writes ? "card...." : "file....", 8);
            CHECK_DISK(test, call->writes ? "card----" : "file----", 8);
        }
    file_close(&file);
}

static const struct test_case cases[] = {
    CASE(contiguous_buffers_are_staged, .repeat = EACH_METHOD),
    CASE(a_short_read_stops_inside_an_item, .repeat = EACH_METHOD),
    CASE(many_items_are_staged_in_parts),
    CASE(one_large_item_is_staged),
    CASE(every_call_is_staged, .ranks = 1),
};

int main(int argc, char **argv)
{
    device = mmap(NULL, DEVICE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(device != MAP_FAILED);
    return test_main(argc, argv, cases, LENGTH(cases));
}
