#include "harness/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "harness/harness.h"

enum {
    FUSE_MAGIC = 0x65735546
};

MPI_Info info_from(const char *hints)
{
    char words[1024];
    char *rest;
    MPI_Info info;

    snprintf(words, sizeof(words), "%s", hints);
    MPI_Info_create(&info);
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        const char *key = strsep(&word, "=");

        MPI_Info_set(info, key, word);
    }
    return info;
}

int file_try_open(const struct test *test, int amode, const char *hints, MPI_File *file)
{
    char all[1024];

    snprintf(all, sizeof(all), "%s %s %s", test->method->hints, test->site->hints, hints);
    MPI_Info info = info_from(all);
    int code = MPI_File_open(test->comm, test->name, amode, info, file);
    MPI_Info_free(&info);
    return code;
}

MPI_File file_open(const struct test *test, int amode, const char *hints)
{
    MPI_File file;

    REQUIRE(CHECK_OK(file_try_open(test, amode, hints, &file)));
    CHECK(file_is_served_by_weir(file));
    return file;
}

void file_close(MPI_File *file)
{
    CHECK_OK(MPI_File_close(file));
    CHECK(*file == MPI_FILE_NULL);
}

struct hint file_hint(MPI_File file, const char *key)
{
    struct hint hint = { "" };
    MPI_Info info;
    int found;

    REQUIRE(CHECK_OK(MPI_File_get_info(file, &info)));
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL - 1, hint.value, &found);
    MPI_Info_free(&info);
    return hint;
}

bool file_is_served_by_weir(MPI_File file)
{
    return file_hint(file, "weir_method").value[0];
}

static MPI_Offset ask(int (*query)(MPI_File, MPI_Offset *), MPI_File file)
{
    MPI_Offset answer = -1;

    CHECK_OK(query(file, &answer));
    return answer;
}

MPI_Offset file_size(MPI_File file)
{
    return ask(MPI_File_get_size, file);
}

MPI_Offset file_position(MPI_File file)
{
    return ask(MPI_File_get_position, file);
}

MPI_Offset file_shared_position(MPI_File file)
{
    return ask(MPI_File_get_position_shared, file);
}

MPI_Offset file_byte_offset(MPI_File file, MPI_Offset offset)
{
    MPI_Offset answer = -1;

    CHECK_OK(MPI_File_get_byte_offset(file, offset, &answer));
    return answer;
}

int file_take_view(MPI_File file, MPI_Offset displacement, MPI_Datatype etype,
                   MPI_Datatype filetype, const char *datarep)
{
    MPI_Type_commit(&filetype);
    int code = MPI_File_set_view(file, displacement, etype, filetype, datarep, MPI_INFO_NULL);
    MPI_Type_free(&filetype);
    return code;
}

void file_view_strided(MPI_File file, struct strided blocks)
{
    MPI_Datatype filetype = type_spaced(blocks.block_bytes, MPI_BYTE, blocks.stride_bytes);

    CHECK_OK(file_take_view(file, blocks.start, MPI_BYTE, filetype, "native"));
}

int file_write_blocks(const struct test *test, MPI_File file, struct strided blocks,
                      const uint8_t *image)
{
    uint8_t *packed = strided_gather(blocks, image);
    MPI_Status status;

    file_view_strided(file, blocks);
    int code = (test->method->aggregates ? MPI_File_write_all : MPI_File_write)(
        file, packed, strided_size(blocks), MPI_BYTE, &status);
    if (code == MPI_SUCCESS)
        CHECK_EQUAL(status_bytes(&status), strided_size(blocks));
    free(packed);
    return code;
}

void file_check_blocks(const struct test *test, MPI_File file, struct strided blocks,
                       const uint8_t *image)
{
    uint8_t *expected = strided_gather(blocks, image);
    uint8_t *packed = bytes_repeated(strided_size(blocks), UNTOUCHED);
    MPI_Status status;

    file_view_strided(file, blocks);
    CHECK_OK((test->method->aggregates ? MPI_File_read_all : MPI_File_read)(
        file, packed, strided_size(blocks), MPI_BYTE, &status));
    CHECK_EQUAL(status_bytes(&status), strided_size(blocks));
    CHECK_BYTES(packed, expected, strided_size(blocks));
    free(packed);
    free(expected);
}

struct strided blocks_in_turn(const struct test *test, int block_bytes, int count)
{
    return (struct strided){ (int64_t)test->rank * block_bytes, block_bytes,
                             (int64_t)test->ranks * block_bytes, count };
}

MPI_Datatype type_spaced(int count, MPI_Datatype element, MPI_Aint extent_bytes)
{
    MPI_Datatype block;
    MPI_Datatype spaced;

    MPI_Type_contiguous(count, element, &block);
    MPI_Type_create_resized(block, 0, extent_bytes, &spaced);
    MPI_Type_free(&block);
    return spaced;
}

MPI_Datatype type_committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

int status_count(const MPI_Status *status, MPI_Datatype type)
{
    int count;

    MPI_Get_count(status, type, &count);
    return count;
}

int64_t status_bytes(const MPI_Status *status)
{
    MPI_Count count;

    MPI_Get_elements_x(status, MPI_BYTE, &count);
    return count;
}

void disk_catch_up(const struct test *test)
{
    if (!test->in_memory)
        return;
    MPI_Info info = info_from("weir_mem_writeback=close");
    MPI_File file;

    if (MPI_File_open(MPI_COMM_SELF, test->name, MPI_MODE_WRONLY, info, &file) == MPI_SUCCESS) {
        CHECK_OK(MPI_File_sync(file));
        file_close(&file);
    }
    MPI_Info_free(&info);
}

void disk_remove(const struct test *test)
{
    if (test->in_memory)
        MPI_File_delete(test->name, MPI_INFO_NULL);
    unlink(test->path);
}

/* Removes the file unless it is. */
static bool is_open_for_writing(const struct test *test)
{
    int class;

    MPI_Error_class(MPI_File_delete(test->name, MPI_INFO_NULL), &class);
    return class == MPI_ERR_FILE_IN_USE;
}

static void put_through_mpi(const struct test *test, const void *bytes, int64_t size_bytes)
{
    MPI_File file;

    REQUIRE(
        CHECK_OK(MPI_File_open(MPI_COMM_SELF, test->name, MPI_MODE_WRONLY, MPI_INFO_NULL, &file)));
    CHECK_OK(MPI_File_write(file, bytes, (int)size_bytes, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_set_size(file, size_bytes));
    file_close(&file);
}

static void put_on_disk(const struct test *test, const void *bytes, int64_t size_bytes)
{
    /* O_TRUNC would make ext4 flush the file at close. */
    int fd = open(test->path, O_WRONLY | O_CREAT, 0666);

    REQUIRE(fd >= 0 && write(fd, bytes, size_bytes) == size_bytes);
    REQUIRE(ftruncate(fd, size_bytes) == 0 && close(fd) == 0);
}

void disk_put(const struct test *test, const void *bytes, int64_t size_bytes)
{
    MPI_Barrier(test->comm);
    if (test->rank == 0) {
        if (test->in_memory && is_open_for_writing(test))
            put_through_mpi(test, bytes, size_bytes);
        else
            put_on_disk(test, bytes, size_bytes);
    }
    MPI_Barrier(test->comm);
}

int64_t disk_size(const struct test *test)
{
    struct statx facts;

    disk_catch_up(test);
    /* NFS would answer from its attribute cache. */
    return statx(AT_FDCWD, test->path, AT_STATX_FORCE_SYNC, STATX_SIZE, &facts) == 0
               ? (int64_t)facts.stx_size
               : -1;
}

bool disk_is_on_fuse(const struct test *test)
{
    struct statfs facts;

    REQUIRE(statfs(test->path, &facts) == 0);
    return facts.f_type == FUSE_MAGIC;
}

int disk_open(const struct test *test, int flags)
{
    int fd = open(test->path, flags);
    struct statfs facts;

    REQUIRE(fd >= 0 && fstatfs(fd, &facts) == 0);
    /* These two ask for no alignment. Dropping the stale pages instead would hide them from Weir.
     */
    if (facts.f_type == FUSE_MAGIC || facts.f_type == NFS_SUPER_MAGIC)
        REQUIRE(close(fd) == 0 && (fd = open(test->path, flags | O_DIRECT)) >= 0);
    return fd;
}

uint8_t *disk_get(const struct test *test, int64_t *size_bytes)
{
    *size_bytes = disk_size(test);
    int fd = disk_open(test, O_RDONLY);
    uint8_t *bytes = bytes_repeated(*size_bytes, UNTOUCHED);
    REQUIRE(read(fd, bytes, *size_bytes) == *size_bytes && close(fd) == 0);
    return bytes;
}

void disk_check(struct check_source source, const struct test *test, const void *expected,
                int64_t size_bytes)
{
    MPI_Barrier(test->comm);
    if (test->rank == 0) {
        int64_t actual_bytes;
        uint8_t *actual = disk_get(test, &actual_bytes);
        struct check_source size = { source.file, source.line, "the file's size" };

        if (check_equal(size, actual_bytes, size_bytes))
            check_bytes(source, actual, expected, size_bytes);
        free(actual);
    }
    MPI_Barrier(test->comm);
}
