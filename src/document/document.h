/* JSON: files that carry their format and version, and lines of output. */
#ifndef WEIR_DOCUMENT_H
#define WEIR_DOCUMENT_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include <weir/error.h>

/* Of a number as it is written: enough for a float to come back the same. */
#define DOCUMENT_DIGITS JSON_REAL_PRECISION(9)

struct document_kind {
    const char *format;
    int version;
    const char *noun;
    int64_t most_bytes;
};

int document_load(const struct document_kind *kind, const char *path, json_t **document,
                  struct weir_error *err);

/* Replaces the file, which everyone may then read. Takes `fields` over. */
int document_save(const struct document_kind *kind, const char *path, json_t *fields,
                  struct weir_error *err);

/* On one line. Takes `value` over. */
void document_print(FILE *out, json_t *value);

/* null for a negative count, and for NaN. */
json_t *document_count(int64_t count);
json_t *document_real(double value);

#endif
