#include "mem/job/survey.h"

#include <errno.h>

#include "common/fail.h"
#include "mem/base/extents.h"
#include "mem/node/manifest.h"

typedef LIST(struct holding) holding_list;

static const struct manifest *manifest_of(const struct node_report *report)
{
    return (const struct manifest *)(report + 1);
}

static const struct node_report *newest(const struct inquiry *replies, int count)
{
    const struct node_report *best = replies[0].body;

    for (int node = 1; node < count; node++) {
        const struct node_report *report = replies[node].body;

        if (report->head.version > best->head.version ||
            (report->head.version == best->head.version &&
             report->head.revision > best->head.revision))
            best = report;
    }
    return best;
}

static void take_head(struct survey *survey, const struct node_report *report)
{
    const struct manifest *manifest = manifest_of(report);
    uint32_t end = fragments_in(report->kept_bytes);

    survey->head = report->head;
    if (report->head.version == 0)
        return;
    strcpy(survey->path, manifest_path(manifest));
    for (uint32_t i = 0; i < manifest->extent_count && report->head.unflushed; i++) {
        struct extent extent = manifest->extents[i];

        if (extent.first < end)
            list_add(&survey->sealed_dirty,
                     { extent.first, (uint32_t)min64(extent.count, end - extent.first) });
    }
}

static void take_report(struct survey *survey, const struct node_report *report, int node,
                        holding_list *holdings)
{
    struct holding *held = (struct holding *)((char *)(report + 1) + report->manifest_bytes);
    struct parity_holding *parities = (struct parity_holding *)(held + report->holding_count);

    survey->written |= report->written;
    survey->flushing |= report->flushing;
    if (report->head.version != survey->head.version)
        return;
    survey->touched |= report->touched;
    survey->used_s = max64(survey->used_s, report->used_s);
    survey->head.size = max64(survey->head.size, report->session_bytes);
    survey->head.round = (uint32_t)max64(survey->head.round, report->head.round);
    for (int64_t i = 0; i < report->holding_count; i++) {
        held[i].node = (uint16_t)node;
        if (held[i].length > 0)
            survey->head.size =
                max64(survey->head.size, fragment_start(held[i].index) + held[i].length);
    }
    for (int64_t i = 0; i < report->parity_count; i++)
        parities[i].node = (uint16_t)node;
    list_append(holdings, held, report->holding_count);
    list_append(&survey->parities, parities, report->parity_count);
}

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;

    return a->holding.index != b->holding.index   ? weir_order(a->holding.index, b->holding.index)
           : a->holding.round != b->holding.round ? weir_order(b->holding.round, a->holding.round)
           : a->held != b->held                   ? b->held - a->held
                                                  : a->holding.damaged - b->holding.damaged;
}

/* A fragment that the manifest calls dirty starts as absent, which any dirty holding outranks. */
static void list_entries(struct survey *survey, const holding_list *holdings)
{
    uint32_t flushed = survey->head.flushed_round;
    int64_t kept = 0;

    WEIR_EACH (holding, holdings)
        list_add(&survey->entries, { *holding, true, holding->round > flushed, NULL });
    EXTENTS_EACH (index, &survey->sealed_dirty)
        list_add(&survey->entries, { { index, .round = flushed + 1 }, false, true, NULL });
    weir_sort(&survey->entries, compare_entries);
    WEIR_EACH (entry, &survey->entries) {
        if (kept == 0 || survey->entries.at[kept - 1].holding.index != entry->holding.index)
            survey->entries.at[kept++] = *entry;
        else if (entry->held)
            list_add(&survey->duplicates, entry->holding);
    }
    survey->entries.count = kept;
}

static int compare_index(const void *index, const void *entry)
{
    return weir_order(*(const uint32_t *)index, ((const struct entry *)entry)->holding.index);
}

static struct entry *find(const struct survey *survey, uint32_t index)
{
    return survey->entries.count == 0 ? NULL
                                      : bsearch(&index, survey->entries.at, survey->entries.count,
                                                sizeof(struct entry), compare_index);
}

static int count_missing(const struct survey *survey, const struct parity_holding *parity)
{
    int count = 0;

    for (uint32_t i = 0; i < parity->group.count; i++) {
        const struct entry *member = find(survey, parity->group.members[i].index);

        count += !member || entry_is_missing(member);
    }
    return count;
}

/* A node that missed a rebuild brings parities of its own back. */
static void match_parities(struct survey *survey)
{
    WEIR_EACH (parity, &survey->parities)
        for (uint32_t i = 0; i < parity->group.count && !parity->damaged; i++) {
            struct entry *entry = find(survey, parity->group.members[i].index);

            if (entry && (!entry->parity ||
                          count_missing(survey, parity) < count_missing(survey, entry->parity)))
                entry->parity = parity;
        }
}

int survey_take(struct cluster *cluster, struct mem_ticket ticket, unsigned flags,
                struct survey *survey, struct weir_error *err)
{
    struct request request = { VERB_SURVEY, flags, ticket.key, .session = ticket.session };
    holding_list holdings = { 0 };
    struct inquiry *replies;
    int rc = cluster_ask_all(cluster, request, NULL, &replies, err);

    *survey = (struct survey){ 0 };
    if (rc == 0) {
        take_head(survey, newest(replies, cluster->node_count));
        for (int node = 0; node < cluster->node_count; node++)
            take_report(survey, replies[node].body, node, &holdings);
    }
    cluster_release(cluster, replies);
    if (flags & WITH_HOLDINGS)
        list_entries(survey, &holdings);
    match_parities(survey);
    free(holdings.at);
    return holdings.failed || survey->sealed_dirty.failed || survey->entries.failed ||
                   survey->duplicates.failed || survey->parities.failed
               ? mem_no_memory(err)
               : rc;
}

void survey_release(struct survey *survey)
{
    free(survey->sealed_dirty.at);
    free(survey->entries.at);
    free(survey->duplicates.at);
    free(survey->parities.at);
}

bool survey_can_recover(const struct survey *survey, const struct entry *entry)
{
    return entry_is_missing(entry) && entry->parity && count_missing(survey, entry->parity) == 1;
}

bool survey_is_protected(const struct survey *survey, const struct entry *entry)
{
    const struct parity_holding *parity = entry->parity;

    if (!entry->dirty)
        return true;
    if (!parity || count_missing(survey, parity) > 0 || parity->node == entry->holding.node)
        return false;
    for (uint32_t i = 0; i < parity->group.count; i++) {
        const struct entry *member = find(survey, parity->group.members[i].index);

        if (member && member != entry && member->holding.node == entry->holding.node)
            return false;
    }
    return true;
}

int survey_check_whole(const struct survey *survey, const char *action, struct weir_error *err)
{
    extent_list lost = { 0 };

    WEIR_EACH (entry, &survey->entries)
        if (survey_has_lost(survey, entry))
            extents_add(&lost, entry->holding.index);
    int rc = lost.count > 0 || lost.failed
                 ? extents_fail_lost(&lost, survey->head.size, survey->path, action, err)
                 : 0;

    free(lost.at);
    return rc;
}

extent_list survey_dirty(const struct survey *survey)
{
    extent_list dirty = { 0 };

    WEIR_EACH (entry, &survey->entries)
        if (entry->dirty)
            extents_add(&dirty, entry->holding.index);
    return dirty;
}

bool survey_has_spills(const struct survey *survey)
{
    WEIR_EACH (entry, &survey->entries)
        if (entry->holding.spilled)
            return true;
    return false;
}

bool survey_differs_from_home(const struct survey *survey)
{
    const struct head *head = &survey->head;

    WEIR_EACH (entry, &survey->entries)
        if (entry->dirty)
            return true;
    return head->unflushed || head->size != head->home.size || head->base_bytes != head->home.size;
}

enum condition survey_condition(const struct survey *survey, const struct home_mark *home)
{
    const struct head *head = &survey->head;
    /* A write-back may have died between its rename and telling the nodes. */
    bool flushed = !head->unflushed || (head->next_inode && head->next_inode == home->inode);

    if (head->version == 0)
        return CONDITION_ABSENT;
    if (survey->touched)
        return CONDITION_INCOMPLETE;
    if (!home_outdates(home, head))
        return CONDITION_SOUND;
    return flushed ? CONDITION_ABSENT : CONDITION_STALE;
}

int survey_publish(const struct survey *survey, struct cluster *cluster, struct mem_ticket ticket,
                   struct weir_error *err)
{
    struct mailing mailing = mailing_begin(cluster);

    WEIR_EACH (entry, &survey->entries) {
        uint32_t index = entry->holding.index;
        struct published published = {
            index, { .owner = entry->held ? entry->holding.node + 1 : OWNER_LOST }
        };

        if (entry->parity) {
            published.place.parity_node = entry->parity->node + 1;
            published.place.group = entry->parity->number;
        }
        mailing_add(&mailing, cluster_keeper(cluster, ticket.key + index / BLOCK_FRAGMENTS),
                    &published, sizeof(published));
    }
    return mailing_send(
        &mailing, (struct request){ VERB_PUBLISH, .file = ticket.key, .session = ticket.session },
        survey->entries.count > 0, err);
}

int survey_tidy(const struct survey *survey, struct cluster *cluster, struct mem_ticket ticket,
                unsigned flags, struct weir_error *err)
{
    struct mailing mailing = mailing_begin(cluster);

    WEIR_EACH (holding, &survey->duplicates)
        mailing_add(&mailing, holding->node, holding, sizeof(*holding));
    return mailing_send(&mailing,
                        (struct request){ VERB_DROP, flags, ticket.key, .session = ticket.session },
                        flags & DROPS_PARITY && survey->parities.count > 0, err);
}

int survey_announce(struct cluster *cluster, struct request request, const struct head *head,
                    const char *path, const extent_list *dirty, struct weir_error *err)
{
    struct manifest *manifest = dirty ? manifest_create(path, head->version, dirty) : NULL;
    byte_list payload = { 0 };

    list_append(&payload, head, sizeof(*head));
    if (manifest)
        list_append(&payload, manifest, manifest->bytes);
    request.payload_bytes = payload.count;
    int rc = payload.failed || (dirty && !manifest)
                 ? mem_no_memory(err)
                 : cluster_ask_all(cluster, request, payload.at, NULL, err);

    free(manifest);
    free(payload.at);
    return rc;
}
