#include "mem/node/watch.h"

static struct record *job_of(const struct node *node)
{
    return table_find(&node->table, RECORD_JOB, node->options.job, 0);
}

static struct record *find(const struct node *node, uint64_t key)
{
    return table_find(&node->table, RECORD_WATCH, node->options.job, key);
}

const struct record *watch_begin(struct node *node)
{
    table_lock(&node->table);
    const struct record *job = table_add(&node->table, RECORD_JOB, node->options.job, 0, NULL);
    table_unlock(&node->table);
    return job;
}

static bool copy_and_unlock(struct node *node, const struct record *record, struct watch *watch)
{
    const struct record *file =
        record ? table_find(&node->table, RECORD_FILE, record->name, 0) : NULL;

    if (record)
        *watch = (struct watch){ record->name, record->watch, file && file->file.touched };
    table_unlock(&node->table);
    return record;
}

bool watch_copy(struct node *node, struct watch *watch)
{
    table_lock(&node->table);
    return copy_and_unlock(node, find(node, watch->key), watch);
}

bool watch_copy_next(struct node *node, uint64_t inode, struct watch *watch)
{
    table_lock(&node->table);
    const struct record *job = job_of(node), *next = NULL;

    if (job)
        TABLE_EACH_CHILD (each, &node->table, job)
            if (each->name > watch->key && (!inode || each->watch.inode == inode) &&
                (!next || each->name < next->name))
                next = each;
    return copy_and_unlock(node, next, watch);
}

uint32_t watch_request_sync(struct node *node, uint64_t key)
{
    table_lock(&node->table);
    struct record *record = find(node, key);
    uint32_t request = record && record->watch.state < WATCH_PENDING ? ++record->watch.wanted : 0;
    table_unlock(&node->table);
    return request;
}

bool watch_take_requests(struct node *node, uint64_t key, struct watch_record *asked,
                         uint32_t *round)
{
    table_lock(&node->table);
    struct record *record = find(node, key);
    const struct record *file = table_find(&node->table, RECORD_FILE, key, 0);
    bool takes =
        record && file && !record->watch.serving && record->watch.served < record->watch.wanted;

    if (takes) {
        record->watch.serving = true;
        *asked = record->watch;
        *round = file->file.head.round;
    }
    table_unlock(&node->table);
    return takes;
}

void watch_answer(struct node *node, uint64_t key, const struct watch_record *asked, bool failed)
{
    table_lock(&node->table);
    struct record *record = find(node, key);

    if (record && record->watch.serving) {
        record->watch.served = (uint32_t)min64(asked->wanted, record->watch.wanted);
        record->watch.serving = false;
        record->watch.failed = failed;
    }
    table_unlock(&node->table);
}

static const struct record *writing_session(const struct node *node, const struct record *file)
{
    TABLE_EACH_SESSION (each, &node->table, file)
        if (each->session.job == node->options.job && !each->session.ousted &&
            each->session.writes_back && each->session.role >= ROLE_FLUSHING)
            return each;
    return NULL;
}

void watch_update(struct node *node, const struct record *file)
{
    const struct record *session = writing_session(node, file);
    struct record *job = job_of(node), *watch = find(node, file->scope);

    if (session && job &&
        (watch = table_add(&node->table, RECORD_WATCH, job->scope, file->scope, job))) {
        watch->watch.inode = file->file.head.backing.inode;
        watch->watch.session = session->name;
        watch->watch.state = session->session.role == ROLE_FLUSHING ? WATCH_PENDING
                             : session->session.busy                ? WATCH_BUSY
                                                                    : WATCH_OPEN;
    } else if (watch && watch->watch.state >= WATCH_PENDING && file->file.head.unflushed) {
        watch->watch.state = WATCH_FAILED;
    } else if (watch) {
        table_remove(&node->table, watch);
    }
}
