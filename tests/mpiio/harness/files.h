/* A case's file, through MPI and behind its back. Hints are written "key=value key=value". */
#ifndef WEIR_TESTS_FILES_H
#define WEIR_TESTS_FILES_H

#include <mpi.h>

#include "harness/bytes.h"
#include "harness/check.h"

#ifdef MPI_ABI_VERSION
#define MPI_File_c2f MPI_File_toint
#define MPI_File_f2c MPI_File_fromint
#endif

struct test;

enum {
    CREATE_RDWR = MPI_MODE_CREATE | MPI_MODE_RDWR
};

struct hint {
    char value[MPI_MAX_INFO_VAL + 1]; /* empty if the key is absent */
};

MPI_Info info_from(const char *hints);

/* Opens with the hints of the case's method and site, then `hints`. */
int file_try_open(const struct test *test, int amode, const char *hints, MPI_File *file);
/* The same, but must succeed, and checks that Weir serves the file. */
MPI_File file_open(const struct test *test, int amode, const char *hints);
void file_close(MPI_File *file);

struct hint file_hint(MPI_File file, const char *key);
bool file_is_served_by_weir(MPI_File file);
MPI_Offset file_size(MPI_File file);
MPI_Offset file_position(MPI_File file);
MPI_Offset file_shared_position(MPI_File file);
MPI_Offset file_byte_offset(MPI_File file, MPI_Offset offset);

/* Commits `filetype` and frees it at once, as programs do. */
int file_take_view(MPI_File file, MPI_Offset displacement, MPI_Datatype etype,
                   MPI_Datatype filetype, const char *datarep);
/* A view of bytes whose blocks repeat without end. */
void file_view_strided(MPI_File file, struct strided blocks);

/* Set the view, then move those blocks of `image`, a picture of the whole file. The call is
 * collective if the case's method aggregates. The read checks what it gets. */
int file_write_blocks(const struct test *test, MPI_File file, struct strided blocks,
                      const uint8_t *image);
void file_check_blocks(const struct test *test, MPI_File file, struct strided blocks,
                       const uint8_t *image);
/* This rank's blocks when all ranks take turns. */
struct strided blocks_in_turn(const struct test *test, int block_bytes, int count);

/* Uncommitted: `count` elements, then a gap up to `extent_bytes`. */
MPI_Datatype type_spaced(int count, MPI_Datatype element, MPI_Aint extent_bytes);
MPI_Datatype type_committed(MPI_Datatype type);
int status_count(const MPI_Status *status, MPI_Datatype type);
int64_t status_bytes(const MPI_Status *status);

/* POSIX access. The first two are collective, and order themselves against the other ranks. */
void disk_put(const struct test *test, const void *bytes, int64_t size_bytes);
#define CHECK_DISK(test, expected, size) disk_check(SOURCE("the file"), test, expected, size)
void disk_check(struct check_source source, const struct test *test, const void *expected,
                int64_t size_bytes);
uint8_t *disk_get(const struct test *test, int64_t *size_bytes);
bool disk_is_on_fuse(const struct test *test);
/* A descriptor that reads what the storage holds, even if this node has stale pages. */
int disk_open(const struct test *test, int flags);
/* -1 if there is no file. */
int64_t disk_size(const struct test *test);
void disk_remove(const struct test *test);
/* Has a memory file written back. The others do so themselves. */
void disk_catch_up(const struct test *test);

#endif
