/* Users' text: showing it safely, and guessing what a misspelt word meant. */
#ifndef WEIR_COMMON_TEXT_H
#define WEIR_COMMON_TEXT_H

#include <stddef.h>
#include <stdio.h>

/* Replaces control characters, and bytes that are not UTF-8, with '?'. A terminal then shows the
 * text and obeys none of it. */
void weir_text_defuse(char *text);

/* Characters, which is the width of most text. */
int weir_text_width(const char *text);

/* `words` ends with NULL. What does not fit is cut off. */
void weir_text_join(const char *const *words, const char *separator, char *text, size_t size_bytes);

/* Writes a JSON string, quotes included. */
void weir_text_put_json(FILE *stream, const char *text);

/* `before`, then "key":"text", or "key":null. */
void weir_text_put_member(FILE *stream, const char *before, const char *key, const char *text);

/* Single-character edits between two words, ignoring case. Looks at 63 characters of each. */
size_t weir_text_distance(const char *a, const char *b);

/* The entry of a NULL-terminated, non-empty list that is closest to `word`. */
const char *weir_text_nearest(const char *word, const char *const *candidates);

#endif
