#include "common/text.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

/* The length of the character at `text`, or 0 if it is not UTF-8 (RFC 3629, section 4). */
static int character_bytes(const unsigned char *text)
{
    int length = *text < 0x80   ? 1
                 : *text < 0xc2 ? 0
                 : *text < 0xe0 ? 2
                 : *text < 0xf0 ? 3
                 : *text < 0xf5 ? 4
                                : 0;
    int low = *text == 0xe0 ? 0xa0 : *text == 0xf0 ? 0x90 : 0x80;
    int high = *text == 0xed ? 0x9f : *text == 0xf4 ? 0x8f : 0xbf;

    for (int i = 1; i < length; i++, low = 0x80, high = 0xbf)
        if (text[i] < low || text[i] > high)
            return 0;
    return length;
}

void weir_text_defuse(char *text)
{
    while (*text) {
        const unsigned char *bytes = (const unsigned char *)text;
        int length = character_bytes(bytes);

        if (length == 0 || *bytes < ' ' || *bytes == 0x7f || (*bytes == 0xc2 && bytes[1] < 0xa0))
            memset(text, '?', MAX(length, 1));
        text += MAX(length, 1);
    }
}

int weir_text_width(const char *text)
{
    int width = 0;

    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

void weir_text_join(const char *const *words, const char *separator, char *text, size_t size_bytes)
{
    *text = '\0';
    for (int i = 0; words[i]; i++) {
        size_t used = strlen(text);

        snprintf(text + used, size_bytes - used, "%s%s", i ? separator : "", words[i]);
    }
}

void weir_text_put_json(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text) {
        int length = character_bytes((const unsigned char *)text);

        if (length == 0)
            fputs("\\ufffd", stream);
        else if (*text == '"' || *text == '\\')
            fprintf(stream, "\\%c", *text);
        else if ((unsigned char)*text < ' ' || *text == 0x7f)
            fprintf(stream, "\\u%04x", (unsigned)*text);
        else
            fwrite(text, 1, length, stream);
        text += MAX(length, 1);
    }
    fputc('"', stream);
}

void weir_text_put_member(FILE *stream, const char *before, const char *key, const char *text)
{
    fprintf(stream, "%s\"%s\":", before, key);
    if (text)
        weir_text_put_json(stream, text);
    else
        fputs("null", stream);
}

size_t weir_text_distance(const char *a, const char *b)
{
    enum {
        LONGEST = 63
    };
    size_t a_length = strnlen(a, LONGEST), b_length = strnlen(b, LONGEST);
    size_t row[LONGEST + 1];

    for (size_t j = 0; j <= LONGEST; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= b_length; j++) {
            size_t differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t substituted = diagonal + differs;

            diagonal = row[j];
            row[j] = MIN(substituted, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

const char *weir_text_nearest(const char *word, const char *const *candidates)
{
    const char *best = candidates[0];

    for (; *candidates; candidates++)
        if (weir_text_distance(word, *candidates) < weir_text_distance(word, best))
            best = *candidates;
    return best;
}
