/* Usage: inflate LOG...
 *
 * The floor under `weir logs collect`: reads, and inflates with libdeflate, the regions that a
 * summary needs. Prints their bytes. */
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/units.h"
#include "darshan/log.h"

#define BUFFER_BYTES (256 * MIB)

struct inflater {
    struct libdeflate_decompressor *decompressor;
    struct region *region;
    struct darshan_log log;
    void *buffer;
    int64_t bytes;
};

static bool inflate_region(struct inflater *in, const struct darshan_extent *extent)
{
    size_t consumed, produced;

    for (uint64_t done = 0; done < extent->size; done += consumed) {
        if (libdeflate_zlib_decompress_ex(
                in->decompressor, in->log.bytes.start + extent->offset + done, extent->size - done,
                in->buffer, BUFFER_BYTES, &consumed, &produced) != LIBDEFLATE_SUCCESS)
            return false;
        in->bytes += (int64_t)produced;
    }
    return true;
}

static bool inflate_log(struct inflater *in, const char *path)
{
    static const enum darshan_module_id needed[] = { DARSHAN_POSIX,        DARSHAN_MPIIO,
                                                     DARSHAN_STDIO,        DARSHAN_LUSTRE,
                                                     DARSHAN_H5F,          DARSHAN_H5D,
                                                     DARSHAN_PNETCDF_FILE, DARSHAN_PNETCDF_VAR };
    int fd = open(path, O_RDONLY);
    struct stat status;
    struct weir_error err;

    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    void *start = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    struct darshan_bytes bytes = { start, status.st_size };
    bool sound = start != MAP_FAILED && darshan_recognise(bytes) == DARSHAN_FORM_BINARY &&
                 darshan_open(&in->log, bytes, in->region, &err) == 0 &&
                 inflate_region(in, &in->log.names);

    for (int i = 0; i < WEIR_COUNT_OF(needed) && sound; i++)
        sound = inflate_region(in, &in->log.modules[needed[i]]);
    munmap(start, status.st_size);
    close(fd);
    return sound;
}

int main(int argc, char **argv)
{
    static struct inflater in;

    in.decompressor = weir_need(libdeflate_alloc_decompressor());
    in.region = region_create();
    in.buffer = weir_need(malloc(BUFFER_BYTES));
    for (int i = 1; i < argc; i++)
        if (!inflate_log(&in, argv[i])) {
            fprintf(stderr, "%s: not a sound log of version 3 with zlib\n", argv[i]);
            return 1;
        }
    printf("%lld\n", (long long)in.bytes);
    return 0;
}
