#include "darshan/total.h"

#include "darshan/bytes.h"

enum {
    SLOTS = 4
};

static void fold_real(double *total, enum darshan_rule rule, double value)
{
    if (rule == RULE_SUM)
        *total += value;
    else if (rule == RULE_MAX
                 ? value > *total
                 : rule == RULE_EARLIEST && value > 0 && (*total == 0 || value < *total))
        *total = value;
}

static void fold_number(int64_t *total, enum darshan_rule rule, int64_t value)
{
    if (rule == RULE_SUM || rule == RULE_COUNT)
        *total = wrapping_add(*total, value);
    else if (rule == RULE_LAST || rule == RULE_ID || (rule == RULE_MAX && value > *total))
        *total = value;
    if (rule == RULE_COUNT && *total < 0)
        *total = -1;
}

/* Both are four values, then their four counts. */
static void fold_commonest(union darshan_value *table, const union darshan_value *pairs)
{
    union darshan_value *counts = table + SLOTS;
    bool matched[SLOTS] = { false };

    for (int i = 0; i < SLOTS; i++)
        for (int slot = 0; slot < SLOTS; slot++)
            if (table[slot].number == pairs[i].number) {
                counts[slot].number = wrapping_add(counts[slot].number, pairs[SLOTS + i].number);
                matched[i] = true;
            }
    for (int i = 0; i < SLOTS; i++) {
        int64_t value = pairs[i].number, count = (int32_t)pairs[SLOTS + i].number;
        int slot = 0;

        if (matched[i])
            continue;
        while (slot < SLOTS && (counts[slot].number > count ||
                                (counts[slot].number == count && table[slot].number > value)))
            slot++;
        if (value == 0 || slot == SLOTS)
            return;
        memmove(table + slot + 1, table + slot, (SLOTS - 1 - slot) * sizeof(*table));
        memmove(counts + slot + 1, counts + slot, (SLOTS - 1 - slot) * sizeof(*table));
        table[slot] = pairs[i];
        counts[slot] = pairs[SLOTS + i];
    }
}

static void fold_extreme_rank(struct darshan_total *total, const struct darshan_roles *roles,
                              const struct darshan_record *record, bool slowest)
{
    int rank_at = slowest ? roles->slowest_rank : roles->fastest_rank;
    int time_at = slowest ? roles->slowest_time : roles->fastest_time;
    const union darshan_value *own = record->values;
    bool merged = record->rank == DARSHAN_ALL_RANKS;
    double seconds = merged ? own[time_at].real : darshan_record_seconds(roles, record);
    double best = total->values[time_at].real;

    if (total->several_files) {
        total->values[rank_at].number = total->values[rank_at + 1].number = -1;
        total->values[time_at].real = 0;
    } else if (total->records == 0 || (slowest ? seconds > best : seconds < best)) {
        total->values[rank_at].number = merged ? own[rank_at].number : record->rank;
        total->values[rank_at + 1].number =
            merged ? own[rank_at + 1].number
                   : wrapping_add(own[roles->bytes[0]].number, own[roles->bytes[1]].number);
        total->values[time_at].real = seconds;
    }
}

void darshan_total_add(struct darshan_total *total, enum darshan_module_id id,
                       const struct darshan_record *record)
{
    const struct darshan_module *module = darshan_module(id);
    const struct darshan_roles *roles = &module->roles;
    const union darshan_value *own = record->values;
    union darshan_value *sum = total->values;

    for (int i = 0; i < module->field_count; i++)
        if (module->fields[i].real)
            fold_real(&sum[i].real, module->fields[i].rule, own[i].real);
        else
            fold_number(&sum[i].number, module->fields[i].rule, own[i].number);
    for (int way = 0; way < 2 && roles->longest_time[way] >= 0; way++)
        if (own[roles->longest_time[way]].real > sum[roles->longest_time[way]].real) {
            sum[roles->longest_time[way]] = own[roles->longest_time[way]];
            sum[roles->longest_size[way]] = own[roles->longest_size[way]];
        }
    if (roles->strides >= 0)
        fold_commonest(sum + roles->strides, own + roles->strides);
    if (roles->accesses >= 0 && (id != DARSHAN_MPIIO || own[roles->accesses].number != 0))
        fold_commonest(sum + roles->accesses, own + roles->accesses);

    total->first_id = total->records == 0 ? record->id : total->first_id;
    total->several_files |= record->id != total->first_id;
    fold_extreme_rank(total, roles, record, false);
    fold_extreme_rank(total, roles, record, true);
    total->records++;
}
