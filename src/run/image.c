#include "run/image.h"

#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The linker's name for this program's own header. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static bool lies_within(uint64_t offset, uint64_t length, size_t size_bytes)
{
    return offset <= size_bytes && length <= size_bytes - offset;
}

static bool is_native_program(const ElfW(Ehdr) * header)
{
    return header->e_ident[EI_CLASS] == own_header.e_ident[EI_CLASS] &&
           header->e_ident[EI_DATA] == own_header.e_ident[EI_DATA] &&
           header->e_machine == own_header.e_machine &&
           header->e_phentsize == own_header.e_phentsize &&
           (header->e_type == ET_EXEC || header->e_type == ET_DYN);
}

static enum image_kind find_loader(const char *bytes, size_t size_bytes, char loader[PATH_MAX])
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;

    if (size_bytes < sizeof(header))
        return IMAGE_FOREIGN;
    memcpy(&header, bytes, sizeof(header));
    if (!is_native_program(&header) ||
        !lies_within(header.e_phoff, header.e_phnum * sizeof(segment), size_bytes))
        return IMAGE_FOREIGN;

    for (size_t i = 0; i < header.e_phnum; i++) {
        memcpy(&segment, bytes + header.e_phoff + i * sizeof(segment), sizeof(segment));
        if (segment.p_type != PT_INTERP)
            continue;
        if (segment.p_filesz < 2 || segment.p_filesz > PATH_MAX ||
            !lies_within(segment.p_offset, segment.p_filesz, size_bytes) ||
            bytes[segment.p_offset + segment.p_filesz - 1] != '\0')
            return IMAGE_FOREIGN;
        memcpy(loader, bytes + segment.p_offset, segment.p_filesz);
        return IMAGE_DYNAMIC;
    }
    return IMAGE_STATIC;
}

void image_parse(const void *bytes, size_t size_bytes, struct image *image)
{
    bool is_elf = size_bytes >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;

    image->loader[0] = '\0';
    image->kind = is_elf ? find_loader(bytes, size_bytes, image->loader) : IMAGE_OPAQUE;
}

void image_read(const char *path, struct image *image)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    void *bytes = MAP_FAILED;
    struct stat status;

    *image = (struct image){ .kind = IMAGE_OPAQUE };
    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0)
        bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return;
    image_parse(bytes, status.st_size, image);
    munmap(bytes, status.st_size);
}
