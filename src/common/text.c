#include "common/text.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

void weir_text_defuse(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            *text = '?';
}

void weir_text_put_json(FILE *stream, const char *text)
{
    fputc('"', stream);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fprintf(stream, "\\%c", *text);
        else if ((unsigned char)*text < ' ' || *text == 0x7f)
            fprintf(stream, "\\u%04x", (unsigned)*text);
        else
            fputc(*text, stream);
    }
    fputc('"', stream);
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
