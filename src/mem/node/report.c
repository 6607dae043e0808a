#include "mem/node/report.h"

#include <errno.h>

#include "common/fail.h"
#include "common/scratch.h"
#include "mem/node/backing_io.h"
#include "mem/node/dirty.h"
#include "mem/node/fragment.h"
#include "mem/node/session.h"

struct inventory {
    const struct request *request;
    LIST(struct holding) holdings;
    LIST(struct parity_holding) parities;
    struct weir_error *err;
};

static int examine(struct node *node, struct record *file, struct record *record,
                   const struct inventory *inventory)
{
    unsigned flags = inventory->request->flags;
    bool dirty = record->kind == RECORD_FRAGMENT && fragment_is_dirty(record, file);
    bool checks = flags & WITH_CHECKS && (dirty || !(flags & NEW_ROUND));
    char *bytes;
    int rc = 0;

    /* The folder may have been damaged since the last session, or since the bytes were written. */
    if ((!inventory->request->session && !file->written) || (checks && flags & NEW_ROUND))
        record->checked = false;
    if (record->slot && checks && (rc = node_slot_bytes(node, record, &bytes, inventory->err)) == 0)
        fragment_check(record, bytes);
    return rc == 0 && record->slot && dirty && flags & WITH_SUMS
               ? fragment_sum(node, record, inventory->err)
               : rc;
}

/* Before a write-back of format 1 changes PATH. */
static bool is_staged(struct node *node, const struct record *file, const struct record *record)
{
    char *bytes = weir_scratch_take(FRAGMENT_BYTES);
    bool found = bytes && backing_read_staged(node, file, record, bytes, NULL) == 0;

    weir_scratch_return(bytes, FRAGMENT_BYTES);
    return found;
}

static int note(struct node *node, struct record *file, struct record *record, void *context)
{
    struct inventory *inventory = context;
    const struct fragment_record *fragment = &record->fragment;
    int rc = examine(node, file, record, inventory);
    struct holding holding = { (uint32_t)record->name, fragment->length, fragment->round,
                               .damaged = record->damaged, .staged = fragment->staged_round != 0 };

    if (record->kind == RECORD_PARITY) {
        list_add(&inventory->parities, { holding.index, 0, record->damaged, record->parity.group });
    } else if (record->slot || fragment_is_dirty(record, file)) {
        if (holding.staged && inventory->request->flags & WITH_CHECKS &&
            !(holding.staged = is_staged(node, file, record)))
            holding.damaged |= !record->slot;
        dirty_describe(record, &holding);
        list_add(&inventory->holdings, holding);
    }
    return rc;
}

static struct record *describe(struct node *node, const struct request *request,
                               struct node_report *report, struct manifest **manifest, int *rc)
{
    struct record *file = table_find(&node->table, RECORD_FILE, request->file, 0);

    if (!file)
        return NULL;
    enum role rival = session_rival_role(node, file);
    struct record *own = table_find(&node->table, RECORD_SESSION, request->file, request->session);

    if (own && request->flags & NEW_ROUND)
        session_end_round(node, file, own);
    report->written = rival == ROLE_WRITING;
    report->flushing = rival == ROLE_FLUSHING;
    *rc = manifest_load(&node->table, file, manifest);
    if (*rc < 0)
        return NULL;
    report->head = file->file.head;
    report->touched = file->file.touched;
    report->used_s = file->used_s;
    report->written_ns = file->file.written_ns;
    report->manifest_bytes = (*manifest)->bytes;
    report->kept_bytes = own ? own->session.kept_bytes : MEM_LIMIT_BYTES;
    return file;
}

int report_file(struct node *node, const struct request *request, byte_list *out,
                struct weir_error *err)
{
    struct inventory inventory = { request, .err = err };
    struct manifest *manifest = NULL;
    struct node_report report;
    int rc = -ENOENT;

    memset(&report, 0, sizeof(report));
    table_lock(&node->table);
    struct record *file = describe(node, request, &report, &manifest, &rc);
    table_unlock(&node->table);
    /* To tell a session that there is nothing would turn its fragments here into holes. */
    if (!file && (request->session || rc != -ENOENT))
        return node_fail_manifest(node, rc, err);
    rc = file && request->flags & WITH_HOLDINGS
             ? records_each(node, file,
                            &(struct record_walk){ .visit = note, .context = &inventory }, err)
             : 0;
    /* After the walk, which has waited for any spill that was under way. */
    table_lock(&node->table);
    const struct record *own =
        table_find(&node->table, RECORD_SESSION, request->file, request->session);

    report.session_bytes = own ? own->session.size : 0;
    table_unlock(&node->table);
    report.holding_count = inventory.holdings.count;
    report.parity_count = inventory.parities.count;
    list_append(out, &report, sizeof(report));
    list_append(out, manifest, report.manifest_bytes);
    list_append(out, inventory.holdings.at, report.holding_count * sizeof(struct holding));
    list_append(out, inventory.parities.at, report.parity_count * sizeof(struct parity_holding));
    out->failed |= inventory.holdings.failed || inventory.parities.failed;
    free(inventory.holdings.at);
    free(inventory.parities.at);
    free(manifest);
    return rc;
}

void report_paths(struct node *node, byte_list *out)
{
    table_lock(&node->table);
    TABLE_EACH (file, &node->table) {
        struct manifest *manifest;

        if (file->kind != RECORD_FILE || manifest_load(&node->table, file, &manifest) < 0)
            continue;
        list_append(out, manifest_path(manifest), strlen(manifest_path(manifest)) + 1);
        free(manifest);
    }
    table_unlock(&node->table);
}
