/* Whatever a pool file holds, it is refused or gives usable channels. */
#define FUZZ_ROUNDS 20000
#include "fuzz.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pool/live/pool_file.h"

static int accepted;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    int fd = memfd_create("pool", 0);
    struct pool_file file = { 0 };
    char path[32];

    if (write(fd, bytes, size_bytes) != (ssize_t)size_bytes)
        abort();
    sprintf(path, "/proc/self/fd/%d", fd);
    if (pool_file_load(&file, path, NULL) == 0) {
        accepted += file.count > 0;
        for (int i = 0; i < file.count; i++)
            if (file.channels[i].path[0] != '/' || file.channels[i].size_bytes <= 0)
                abort();
    }
    pool_file_release(&file);
    close(fd);
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(void)
{
    static const char sound[] =
        "{\"format\":\"weir-pool\",\"version\":1,\"id\":\"0123456789abcdef\",\"channels\":["
        "{\"path\":\"/a\",\"bytes\":4096},{\"path\":\"/b\",\"bytes\":8192}]}";

    damage_and_parse(sound, sizeof(sound) - 1);
    return accepted == 0;
}
#endif
