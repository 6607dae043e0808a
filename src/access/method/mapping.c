#include "access/method/mapping.h"

#include <sys/mman.h>

#include "access/method/fault.h"

void mapping_release(struct mapping *mapping)
{
    if (mapping->start)
        munmap(mapping->start, mapping->size);
    mapping->start = NULL;
}

bool mapping_move(struct mapping *mapping, int fd, bool writable, int64_t offset, int64_t size)
{
    mapping_release(mapping);
    char *start = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd, offset);

    if (start != MAP_FAILED)
        *mapping = (struct mapping){ start, offset, size };
    return start != MAP_FAILED;
}

struct mapped_copy {
    const struct mapping *mapping;
    const struct transfer *transfer;
    enum repack_aim aim;
    int64_t probe;
};

static void copy(void *context)
{
    const struct mapped_copy *c = context;

    if (c->probe)
        (void)*(volatile char *)mapping_address(c->mapping, c->probe);
    transfer_on_image(c->transfer, c->mapping->start, c->mapping->offset, c->aim);
}

bool mapping_copy(const struct mapping *mapping, const struct transfer *transfer,
                  enum repack_aim aim, int64_t probe)
{
    return fault_try(mapping->start, mapping->size, copy,
                     &(struct mapped_copy){ mapping, transfer, aim, probe });
}
