#include "pool/policy/volume_table.h"

#include "common/memory.h"

void *volume_table_align(struct volume_table *volume_table, const struct observation *rows,
                         int count, size_t record_bytes)
{
    bool same = volume_table->records && count == volume_table->count;

    for (int i = 0; i < count && same; i++)
        same = rows[i].id == volume_table->ids[i];
    if (same)
        return volume_table->records;

    char *records = weir_new(char, count *record_bytes), *old = volume_table->records;

    for (int i = 0; i < count; i++) {
        for (int was = 0; old && was < volume_table->count; was++) {
            if (volume_table->ids[was] == rows[i].id)
                memcpy(records + i * record_bytes, old + was * record_bytes, record_bytes);
        }
    }
    for (int i = 0; i < count; i++)
        volume_table->ids[i] = rows[i].id;
    free(old);
    volume_table->count = count;
    return volume_table->records = records;
}
