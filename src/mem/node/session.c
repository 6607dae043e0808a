#include "mem/node/session.h"

#include <errno.h>
#include <time.h>

#include "common/clock.h"
#include "common/fail.h"
#include "mem/node/directory.h"
#include "mem/node/dirty.h"
#include "mem/node/fragment.h"
#include "mem/node/room.h"
#include "mem/node/watch.h"

/* After any change to its sessions. A file's record stays for as long as it has children. */
static void recount(struct node *node, struct record *file)
{
    bool written = false, spills = false;

    TABLE_EACH_SESSION (each, &node->table, file) {
        written |= !each->session.ousted && each->session.role == ROLE_WRITING;
        spills |=
            !each->session.ousted && each->session.role == ROLE_WRITING && each->session.may_spill;
    }
    file->written = written;
    file->spills = spills;
    watch_update(node, file);
}

static void remove_if_empty(struct node *node, struct record *file)
{
    if (file->kind == RECORD_FILE && file->file.head.version == 0 && !file->first_child)
        table_remove(&node->table, file);
}

enum role session_rival_role(struct node *node, struct record *file)
{
    enum role highest = ROLE_NONE;

    TABLE_EACH_SESSION (each, &node->table, file) {
        if (!node_job_is_alive(node, each->session.job))
            table_remove(&node->table, each);
        else if (each->session.job != node->options.job && !each->session.ousted)
            highest = (enum role)max64(highest, each->session.role);
    }
    recount(node, file);
    return highest;
}

static int check_rivals(struct node *node, struct record *file, bool modifies,
                        struct weir_error *err)
{
    enum role rival = session_rival_role(node, file);

    if (rival == ROLE_WRITING)
        return weir_fail(err, -EBUSY, "another job has the memory file open for writing");
    return rival == ROLE_FLUSHING && modifies ? -EAGAIN : 0;
}

static void oust_all_but(struct node *node, struct record *file, uint64_t session)
{
    TABLE_EACH_SESSION (each, &node->table, file)
        if (each->name != session)
            each->session.ousted = true;
}

static void set_head(struct record *file, const struct head *head, bool touched)
{
    file->file.head = *head;
    file->file.touched = touched;
    file->file.touched_round = touched ? file->file.touched_round : 0;
    record_seal(file);
}

static int drop_one(struct node *node, struct record *file, struct record *record, void *unused)
{
    (void)file, (void)unused;
    room_drop(node, record);
    return 0;
}

/* Called with the table's lock, which it gives up in between. A session of the caller's keeps the
 * file's record, and other jobs, away meanwhile. */
static int empty(struct node *node, struct record *file, struct record *session,
                 struct weir_error *err)
{
    session->session.role = ROLE_FLUSHING;
    oust_all_but(node, file, session->name);
    set_head(file, &(struct head){ 0 }, false);
    manifest_remove(&node->table, file);
    table_unlock(&node->table);
    int rc = records_each(node, file, &(struct record_walk){ .visit = drop_one }, err);
    table_lock(&node->table);
    return rc;
}

static struct record *add_session(struct node *node, struct record *file, uint64_t id)
{
    struct record *session = table_add(&node->table, RECORD_SESSION, file->scope, id, file);

    if (session)
        session->session.job = node->options.job;
    return session;
}

/* A node whose manifest is damaged was left out of the global state, and so starts afresh. */
static bool holds_a_version(struct node *node, const struct record *file)
{
    struct manifest *manifest;
    int rc = manifest_load(&node->table, file, &manifest);

    free(manifest);
    return rc != -ENOENT;
}

static int store_manifest(const struct node *node, struct record *file,
                          const struct manifest *manifest, struct weir_error *err)
{
    return manifest_store(manifest, &node->table, file) ? 0 : node_fail_table(node, err);
}

static int adopt(struct node *node, struct record *file, struct record *session,
                 const struct head *head, const struct manifest *manifest, bool is_current,
                 struct weir_error *err)
{
    int rc = 0;

    if (!is_current && (rc = empty(node, file, session, err)) == 0)
        rc = store_manifest(node, file, manifest, err);
    if (rc == 0 && (!is_current || head->revision > file->file.head.revision))
        set_head(file, head, file->file.touched);
    return rc;
}

static int enter(struct node *node, struct record *file, const struct request *request,
                 const struct head *head, const struct manifest *manifest, struct weir_error *err)
{
    struct record *session =
        table_find(&node->table, RECORD_SESSION, file->scope, request->session);
    int64_t version = holds_a_version(node, file) ? file->file.head.version : 0;
    bool writes = request->number != ROLE_READING, is_new = !session;
    int rc = check_rivals(node, file, writes || version != head->version, err);

    if (rc < 0)
        return rc;
    /* Another job came and went after the report. */
    if (version > head->version || (version == head->version && file->file.touched) ||
        (writes && version == head->version && file->file.head.revision >= head->revision) ||
        (session && session->session.ousted))
        return -EAGAIN;
    if (!(session = add_session(node, file, request->session)))
        return node_fail_table(node, err);
    if ((rc = adopt(node, file, session, head, manifest, version == head->version, err)) < 0)
        return rc;
    if (request->number == ROLE_WRITING)
        oust_all_but(node, file, session->name);
    if (request->flags & TOUCHES)
        set_head(file, head, true);
    if (is_new)
        session->session.size = head->size;
    session->session.kept_bytes = MEM_LIMIT_BYTES;
    session->session.lost_from = fragment_start(request->index);
    session->session.role = (uint8_t)request->number;
    session->session.writes_back = request->flags & WRITES_BACK;
    file->last_job = (uint32_t)node->options.job;
    session->session.epoch++;
    file->used_s = time(NULL);
    return 0;
}

int session_enter(struct node *node, const struct request *request, const struct head *head,
                  const struct manifest *manifest, struct weir_error *err)
{
    table_lock(&node->table);
    struct record *file = table_add(&node->table, RECORD_FILE, request->file, 0, NULL);
    int rc = file ? enter(node, file, request, head, manifest, err) : node_fail_table(node, err);

    if (file) {
        recount(node, file);
        remove_if_empty(node, file);
    }
    table_unlock(&node->table);
    return rc;
}

void session_leave(struct node *node, const struct request *request)
{
    table_lock(&node->table);
    struct record *session =
        table_find(&node->table, RECORD_SESSION, request->file, request->session);

    if (session) {
        struct record *file = &node->table.records[session->parent];

        session->session.role = (uint8_t)request->number;
        session->session.busy = session->session.may_spill = false;
        if (request->number == ROLE_NONE)
            table_remove(&node->table, session);
        file->used_s = time(NULL);
        recount(node, file);
        remove_if_empty(node, file);
    }
    table_unlock(&node->table);
}

void session_end_round(struct node *node, struct record *file, struct record *session)
{
    file->file.head.round++;
    record_seal(file);
    session->session.may_spill = false;
    session->session.busy = file->file.touched;
    recount(node, file);
}

void session_note_write(const struct session_ref *ref)
{
    table_lock(&ref->node->table);
    ref->file->file.written_ns = weir_clock_wall_ns();
    record_seal(ref->file);
    table_unlock(&ref->node->table);
}

/* What PATH now holds needs neither parity nor a bitmap. */
static int drop_flushed(struct node *node, struct record *file, struct record *record, void *flags)
{
    if (record->kind == RECORD_FRAGMENT && fragment_is_dirty(record, file))
        return 0;
    if (record->kind == RECORD_PARITY || !record->slot || *(const uint32_t *)flags & INVALIDATES)
        room_drop(node, record);
    else
        dirty_clear(node, record);
    return 0;
}

int session_commit(struct session_ref *ref, const struct request *request, const struct head *head,
                   const struct manifest *manifest, struct weir_error *err)
{
    struct node *node = ref->node;
    struct file_record *file = &ref->file->file;
    struct session_record *session = &ref->session->session;
    uint32_t flags = request->flags;

    table_lock(&node->table);
    bool flushed = head->flushed_round > file->head.flushed_round;
    int rc = manifest ? store_manifest(node, ref->file, manifest, err) : 0;

    if (rc == 0) {
        if (flags & (BUSY | MAY_SPILL))
            file->written_ns = weir_clock_wall_ns();
        set_head(ref->file, head,
                 manifest ? file->touched && file->touched_round > request->index
                          : file->touched || flags & MAY_SPILL);
        session->size = flags & CUTS ? head->size : max64(session->size, head->size);
        session->kept_bytes = manifest ? MEM_LIMIT_BYTES : session->kept_bytes;
        session->busy = flags & BUSY;
        session->may_spill = flags & MAY_SPILL;
        session->epoch += (flags & INVALIDATES) != 0;
        recount(node, ref->file);
    }
    table_unlock(&node->table);
    if (manifest && head->unflushed && !session->writes_back && node_is_wiped(node))
        weir_warn("%s: its fragments in %s will end with this job: that folder has been wiped",
                  manifest_path(manifest), node->options.folder);
    if (rc < 0 || !(flushed || flags & INVALIDATES))
        return rc;
    return records_each(node, ref->file,
                        &(struct record_walk){ .visit = drop_flushed, .context = &flags }, err);
}

static int drop_beyond(struct node *node, struct record *file, struct record *record, void *size)
{
    (void)file;
    if (record->kind == RECORD_FRAGMENT ? record->name >= fragments_in(*(int64_t *)size)
                                        : *(int64_t *)size == 0)
        room_drop(node, record);
    return 0;
}

int session_resize(struct session_ref *ref, const struct request *request, struct weir_error *err)
{
    struct session_record *session = &ref->session->session;
    struct head head = node_head(ref->node, ref->file);
    int64_t size = request->number;

    if (request->flags & CUTS) {
        head.cut |= size < head.base_bytes;
        head.base_bytes = min64(head.base_bytes, size);
    }
    head.size = size;
    table_lock(&ref->node->table);
    set_head(ref->file, &head, true);
    session->size = size;
    session->kept_bytes = min64(session->kept_bytes, size);
    session->lost_from = size <= session->lost_from ? MEM_LIMIT_BYTES : session->lost_from;
    if (request->flags & CUTS) {
        directory_cut(ref, fragments_in(size));
        session->may_spill = false;
        recount(ref->node, ref->file);
    }
    session->epoch++;
    table_unlock(&ref->node->table);
    if (!(request->flags & CUTS))
        return 0;
    int rc = records_each(ref->node, ref->file,
                          &(struct record_walk){ .visit = drop_beyond, .context = &size }, err);

    if (rc == 0)
        rc = fragment_shorten(ref, fragment_at(size), size % FRAGMENT_BYTES, err);
    /* A spill that was under way may have raised it again. */
    table_lock(&ref->node->table);
    session->size = size;
    table_unlock(&ref->node->table);
    return rc;
}

static int drop_parity(struct node *node, struct record *file, struct record *record, void *unused)
{
    return record->kind == RECORD_PARITY ? drop_one(node, file, record, unused) : 0;
}

int session_drop(struct session_ref *ref, const struct request *request,
                 const struct holding *holdings, struct weir_error *err)
{
    int rc = 0;

    if (request->flags & DROPS_PARITY)
        rc = records_each(ref->node, ref->file, &(struct record_walk){ .visit = drop_parity }, err);
    for (size_t i = 0; i < request->payload_bytes / sizeof(*holdings) && rc == 0; i++) {
        struct record *record;

        rc = session_ref_lock(ref, RECORD_FRAGMENT, holdings[i].index, false, &record, err);
        if (!record)
            continue;
        if (record->fragment.round <= holdings[i].round)
            room_drop(ref->node, record);
        record_unlock(record);
    }
    return rc;
}

/* With the table's lock. */
static int remove_file(struct node *node, struct record *file, struct weir_error *err)
{
    int rc = check_rivals(node, file, true, err);
    /* No real session has this id, and one process at a time has a job's latch. */
    struct record *session = rc == 0 ? add_session(node, file, node->options.job) : NULL;

    if (!session)
        return rc < 0 ? rc : node_fail_table(node, err);
    rc = empty(node, file, session, err);
    table_remove(&node->table, session);
    recount(node, file);
    remove_if_empty(node, file);
    return rc;
}

int session_remove_file(struct node *node, uint64_t key, struct weir_error *err)
{
    table_lock(&node->table);
    struct record *file = table_find(&node->table, RECORD_FILE, key, 0);
    int rc = file ? remove_file(node, file, err) : 0;
    table_unlock(&node->table);
    return rc;
}

static bool is_leftover(struct node *node, struct record *file, enum sweep sweep, bool alone)
{
    const struct head *head = &file->file.head;
    bool old = file->used_s <= time(NULL) - divide_up(node->options.expiry_ns, SECOND_NS);
    bool ended = alone || (sweep == SWEEP_AT_END && file->last_job == (uint32_t)node->options.job);

    session_rival_role(node, file);
    /* An ousted session stays on record until its job ends, but uses no fragment. */
    TABLE_EACH_SESSION (each, &node->table, file)
        if (!each->session.ousted)
            return false;
    if (head->version == 0 || !holds_a_version(node, file))
        return true;
    return !head->unflushed &&
           (sweep == SWEEP_ALL || old || (ended && head->transient && !file->file.touched));
}

void session_sweep(struct node *node, enum sweep sweep)
{
    bool alone = node_is_alone(node);

    table_lock(&node->table);
    TABLE_EACH (record, &node->table) {
        if ((record->kind == RECORD_LATCH || record->kind == RECORD_JOB) &&
            !node_job_is_alive(node, record->scope))
            table_remove(&node->table, record);
        else if (record->kind == RECORD_FILE && is_leftover(node, record, sweep, alone))
            remove_file(node, record, NULL);
    }
    table_unlock(&node->table);
}
