/* pread and pwrite that go on until they are through. */
#ifndef WEIR_COMMON_WHOLE_H
#define WEIR_COMMON_WHOLE_H

#include <stdint.h>

/* The bytes read, which are fewer only at the end of the file; or a negative errno. */
int64_t weir_read_whole(int fd, void *bytes, int64_t size, int64_t offset);

/* 0 or a negative errno. */
int weir_write_whole(int fd, const void *bytes, int64_t size, int64_t offset);

#endif
