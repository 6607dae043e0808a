/* Fuzzes the launcher's parsers, of ELF headers and of the loader's listing. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "run/image.h"
#include "run/listing.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    char *text = strndup((const char *)bytes, size_bytes);
    struct listing listing;
    struct weir_error err;
    struct image image;

    image_parse(bytes, size_bytes, &image);
    if (!memchr(image.loader, '\0', sizeof(image.loader)) || !text)
        abort();
    listing_parse(text, &listing, &err);
    for (size_t i = 0; i < listing.count; i++)
        if (strchr(listing.libraries[i].name, '\n') || strchr(listing.libraries[i].path, '\n'))
            abort();
    listing_clear(&listing);
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(void)
{
    static const char listing[] = "\tlinux-vdso.so.1 (0x7ffd1000)\n\tlibgone.so => not found\n"
                                  "\tlibmpi.so.40 => /a b/libmpi.so.40 (0x7f001000)\nerror\n";
    FILE *self = fopen("/proc/self/exe", "r");
    char headers[1024];

    if (!self)
        return EXIT_FAILURE;
    size_t size_bytes = fread(headers, 1, sizeof(headers), self);
    fclose(self);
    if (size_bytes != sizeof(headers))
        return EXIT_FAILURE;
    damage_and_parse(headers, sizeof(headers));
    damage_and_parse(listing, strlen(listing));
    return EXIT_SUCCESS;
}
#endif
