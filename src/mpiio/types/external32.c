#include "mpiio/types/external32.h"

#include <endian.h>
#include <float.h>
#include <string.h>

#if LDBL_MANT_DIG == 113
typedef long double quad;
#else
typedef __float128 quad;
#endif

#define SWAP_EACH(bits)                                                                            \
    for (int64_t i = 0; i < count; i++) {                                                          \
        uint##bits##_t word;                                                                       \
        memcpy(&word, from + i * sizeof(word), sizeof(word));                                      \
        word = htobe##bits(word);                                                                  \
        memcpy(to + i * sizeof(word), &word, sizeof(word));                                        \
    }

/* Between this machine's byte order and big-endian, either way. */
static void reorder(char *to, const char *from, int size, int64_t count)
{
    if (size == 8) {
        SWAP_EACH(64)
    } else if (size == 4) {
        SWAP_EACH(32)
    } else if (size == 1 || BYTE_ORDER == BIG_ENDIAN) {
        memcpy(to, from, size * count);
    } else {
        for (int64_t i = 0; i < count; i++, to += size, from += size)
            for (int byte = 0; byte < size; byte++)
                to[byte] = from[size - 1 - byte];
    }
}

/* Both are big-endian. False if the value changes. */
static bool resize(char *to, int to_size, const char *from, int from_size, bool is_signed)
{
    int kept = to_size < from_size ? to_size : from_size;
    const char *start = from + from_size - kept;
    char fill = (char)(is_signed && (*start & 0x80) ? 0xff : 0);

    memset(to, fill, to_size - kept);
    memcpy(to + to_size - kept, start, kept);
    while (from < start && *from == fill)
        from++;
    return from == start;
}

bool external32_encode(const struct element *element, char *external, const char *native,
                       int64_t count)
{
    int in = element->native_bytes / element->parts,
        out = element->external32_bytes / element->parts;
    char turned[sizeof(quad)] = { 0 };
    bool fits = true;

    count *= element->parts;
    if (element->form != FORM_LONG_DOUBLE && in == out) {
        reorder(external, native, in, count);
        return true;
    }
    for (; count > 0; count--, native += in, external += out)
        if (element->form == FORM_LONG_DOUBLE) {
            long double value;

            memcpy(&value, native, sizeof(value));
            reorder(external, (const char *)&(quad){ value }, sizeof(quad), 1);
        } else {
            reorder(turned, native, in, 1);
            fits &= resize(external, out, turned, in, element->form == FORM_SIGNED);
        }
    return fits;
}

bool external32_decode(const struct element *element, char *native, const char *external,
                       int64_t count)
{
    int in = element->external32_bytes / element->parts,
        out = element->native_bytes / element->parts;
    char resized[sizeof(quad)] = { 0 };
    bool fits = true;

    count *= element->parts;
    if (element->form != FORM_LONG_DOUBLE && in == out) {
        reorder(native, external, in, count);
        return true;
    }
    for (; count > 0; count--, native += out, external += in)
        if (element->form == FORM_LONG_DOUBLE) {
            long double value;
            quad wide;

            reorder((char *)&wide, external, sizeof(wide), 1);
            value = (long double)wide;
            /* x87 leaves six bytes unused. */
            memset(native, 0, sizeof(value));
            memcpy(native, &value, LDBL_MANT_DIG == 64 ? 10 : sizeof(value));
        } else {
            fits &= resize(resized, out, external, in, element->form == FORM_SIGNED);
            reorder(native, resized, out, 1);
        }
    return fits;
}
