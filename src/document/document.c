#include "document/document.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "common/fail.h"
#include "common/load.h"
#include "common/replace.h"

int document_load(const struct document_kind *kind, const char *path, json_t **document,
                  struct weir_error *err)
{
    json_error_t fault;
    const char *format;
    char *text;
    int version, rc = weir_load_text(path, kind->most_bytes, &text, err);

    if (rc == -EINVAL)
        return weir_fail(err, rc, "%.200s: damaged %s: it is not text", path, kind->noun);
    if (rc < 0)
        return rc;
    *document = json_loads(text, 0, &fault);
    free(text);
    if (!*document)
        return weir_fail(err, -EINVAL, "%.200s: damaged %s: %.100s", path, kind->noun, fault.text);
    if (json_unpack(*document, "{ss si}", "format", &format, "version", &version) < 0 ||
        strcmp(format, kind->format) != 0)
        rc = weir_fail(err, -EINVAL, "%.200s: not a %s of Weir", path, kind->noun);
    else if (version > kind->version)
        rc = weir_fail(err, -ENOTSUP, "%.200s: a %s of version %d, from a newer Weir", path,
                       kind->noun, version);
    if (rc < 0)
        json_decref(*document);
    return rc;
}

int document_save(const struct document_kind *kind, const char *path, json_t *fields,
                  struct weir_error *err)
{
    json_t *document = json_pack("{ss si}", "format", kind->format, "version", kind->version);
    struct weir_replacement file;
    int rc = weir_replace_begin_public(&file, path, err);

    json_object_update_new(document, fields);
    if (rc == 0) {
        document_print(file.stream, json_incref(document));
        rc = weir_replace_commit(&file, true, err);
    }
    json_decref(document);
    return rc;
}

void document_print(FILE *out, json_t *value)
{
    json_dumpf(value, out, JSON_COMPACT | DOCUMENT_DIGITS);
    putc('\n', out);
    json_decref(value);
}

json_t *document_count(int64_t count)
{
    return count < 0 ? json_null() : json_integer(count);
}

json_t *document_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}
