#include "mem/node/parity.h"

#include <errno.h>

#include "common/fail.h"
#include "mem/base/codec.h"
#include "mem/node/fragment.h"
#include "mem/node/room.h"

int parity_store(struct session_ref *ref, uint32_t number, const struct group *group,
                 const char *bytes, uint32_t length, struct weir_error *err)
{
    struct record *record;
    char *slot;
    int rc = session_ref_lock(ref, RECORD_PARITY, number, true, &record, err);

    if (!record)
        return rc;
    if ((rc = room_take(ref->node, ref->file, record, length, EVICT_FREE, &slot, err)) == 0) {
        memcpy(slot, bytes, length);
        record->parity = (struct parity_record){ length, codec_sum(0, bytes, length), *group };
        record_seal(record);
    } else {
        room_drop(ref->node, record);
    }
    record_unlock(record);
    return rc;
}

int parity_read(struct session_ref *ref, uint32_t number, byte_list *out, struct weir_error *err)
{
    struct record *record;
    char *bytes = NULL;
    int rc = session_ref_lock(ref, RECORD_PARITY, number, false, &record, err);

    if (record && record->slot)
        rc = node_slot_bytes(ref->node, record, &bytes, err);
    if (record && bytes && fragment_check(record, bytes)) {
        list_append(out, &record->parity.group, sizeof(struct group));
        list_append(out, bytes, record->parity.length);
    } else if (rc == 0) {
        rc = weir_fail(err, -EBADMSG, "a parity is damaged or gone");
    }
    if (record)
        record_unlock(record);
    return rc;
}
