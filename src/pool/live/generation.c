#include "pool/live/generation.h"

#include <errno.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/units.h"
#include "document/document.h"

static const struct document_kind kind = { "weir-pool-generation", 1, "record of a generation",
                                           KIB };

int generation_load(const char *pool, uint64_t pool_id, uint64_t *generation,
                    struct weir_error *err)
{
    char *path = weir_print("%s.generation", pool);
    json_int_t id = 0, number = 0;
    json_t *document = NULL;
    int rc = document_load(&kind, path, &document, err);

    if (rc == 0) {
        if (json_unpack(document, "{sI sI}", "id", &id, "generation", &number) < 0)
            rc = weir_fail(err, -EINVAL, "%.300s: it needs an id and a generation", path);
        json_decref(document);
    }
    *generation = (uint64_t)id == pool_id ? (uint64_t)number : 0;
    free(path);
    return rc == -ENOENT ? 0 : rc;
}

int generation_save(const char *pool, uint64_t pool_id, uint64_t generation, struct weir_error *err)
{
    char *path = weir_print("%s.generation", pool);
    int rc = document_save(
        &kind, path,
        json_pack("{sI sI}", "id", (json_int_t)pool_id, "generation", (json_int_t)generation), err);

    free(path);
    return rc;
}
