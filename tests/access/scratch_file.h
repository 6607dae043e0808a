/* A file for one test, in the current folder, which is on a real file system. */
#ifndef WEIR_TESTS_ACCESS_SCRATCH_FILE_H
#define WEIR_TESTS_ACCESS_SCRATCH_FILE_H

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weir/access.h>

#include "unit.h"

struct scratch_file {
    char path[32];
    int fd;
};

static inline int scratch_file_create(void **state)
{
    static struct scratch_file file;

    strcpy(file.path, "unit-XXXXXX");
    *state = &file;
    return (file.fd = mkstemp(file.path)) < 0;
}

static inline int scratch_file_remove(void **state)
{
    struct scratch_file *file = *state;

    return close(file->fd) | unlink(file->path);
}

#define file_test(name)                                                                            \
    cmocka_unit_test_setup_teardown(name, scratch_file_create, scratch_file_remove)

static inline struct weir_file *open_with(const struct scratch_file *scratch,
                                          enum weir_method method)
{
    struct weir_file *file = NULL;

    assert_int_equal(weir_file_open(scratch->path, O_RDWR, method, &file, NULL), 0);
    return file;
}

static inline struct weir_layout *strided(int64_t offset, int64_t size, int64_t count,
                                          int64_t stride)
{
    struct weir_layout *layout = NULL;

    assert_int_equal(weir_layout_strided((struct weir_piece){ offset, size },
                                         &(struct weir_loop){ count, stride }, 1, &layout, NULL),
                     0);
    return layout;
}

static inline void fill_file(const struct scratch_file *scratch, const char *bytes, int64_t size)
{
    assert_int_equal(ftruncate(scratch->fd, 0), 0);
    assert_int_equal(pwrite(scratch->fd, bytes, size, 0), size);
}

static inline void assert_file_holds(const struct scratch_file *scratch, const char *expected,
                                     int64_t size)
{
    char *found = malloc(size + 1);

    assert_int_equal(pread(scratch->fd, found, size + 1, 0), size);
    assert_int_equal(memcmp(found, expected, size), 0);
    free(found);
}

#endif
