#include "mem/client/open.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/hash.h"
#include "mem/base/staging.h"
#include "mem/client/ledger.h"
#include "mem/client/open_state.h"
#include "mem/client/redundancy.h"

enum {
    VERSION_SPREAD_NS = 1000000
};

struct opening {
    struct cluster *cluster;
    const struct mem_options *options;
    bool writes;
    const char *path;
    struct mem_ticket ticket;
    struct backing_mark backing;
    unsigned backing_mode;
    struct backing_handle *created;
    struct mem_file *file;
};

static bool writes_back(const struct opening *o)
{
    return o->writes && o->options->writeback != WRITEBACK_NEVER;
}

static int check_access(const struct opening *o, bool exists, struct weir_error *err)
{
    int flags = o->options->flags;
    int wanted = ((flags & O_ACCMODE) != O_WRONLY ? R_OK : 0) | (o->writes ? W_OK : 0);
    char folder[PATH_MAX];

    if (exists ? flags & O_EXCL : !(flags & O_CREAT))
        return weir_fail_errno(err, exists ? -EEXIST : -ENOENT, o->path, "open");
    if (o->backing.size >= 0 && eaccess(o->path, wanted) < 0)
        return weir_fail_errno(err, -errno, o->path, "open");
    if (!exists && eaccess(dirname(strcpy(folder, o->path)), X_OK) < 0)
        return weir_fail_errno(err, -errno, o->path, "open");
    if (o->backing.size > MEM_LIMIT_BYTES)
        return weir_fail(err, -EFBIG, "%.240s: cannot open: a memory file ends at %s", o->path,
                         weir_size_format(MEM_LIMIT_BYTES).text);
    return 0;
}

/* umask(2) cannot ask without setting, which other threads would see. */
static unsigned read_umask(void)
{
    static const char label[] = "Umask:";
    FILE *status = fopen("/proc/self/status", "re");
    unsigned mask = 077;
    char line[256];

    while (status && fgets(line, sizeof(line), status))
        if (strncmp(line, label, strlen(label)) == 0) {
            mask = (unsigned)strtoul(line + strlen(label), NULL, 8);
            break;
        }
    if (status)
        fclose(status);
    return mask;
}

/* Readers in different jobs make the same version from one PATH, and so share their fragments.
 * Nodes that saw different files must not, though their times or the versions before were equal. */
static int64_t fresh_version(const struct opening *o, const struct head *old)
{
    const struct backing_mark *backing = &o->backing;
    uint64_t hash =
        weir_mix(weir_mix(weir_mix(backing->inode) + backing->size) + backing->changed_ns);

    return max64(o->writes ? weir_clock_wall_ns() : backing->changed_ns, old->version + 1) +
           (int64_t)(hash % VERSION_SPREAD_NS);
}

/* A writer that is to write back makes PATH now, as the stock MPI-IO does. */
static int make_fresh_head(struct opening *o, struct head *head, struct weir_error *err)
{
    const struct stripe_wish *wish = &o->options->striping;
    bool creates = o->backing.size < 0;
    int rc = 0;

    *head = (struct head){
        .version = fresh_version(o, head),
        .size = max64(o->backing.size, 0),
        .base_bytes = max64(o->backing.size, 0),
        .backing = o->backing,
        .round = 1,
        .stripe_bytes = (uint32_t)wish->stripe_bytes,
        .stripe_count = (int32_t)wish->stripe_count,
        .first_ost = (int32_t)wish->first_ost,
        .mode = (uint16_t)(creates ? o->options->mode : o->backing_mode),
        .transient = true,
        .created = creates,
    };
    if (creates && writes_back(o))
        rc = backing_create(o->cluster->node, o->path, head, wish->nodes, &o->created, err);
    if (creates)
        head->mode &= ~read_umask();
    return rc == -EEXIST ? -EAGAIN : rc;
}

/* Before PATH stands in for what the nodes do not have. */
static int judge_partial(const struct opening *o, struct weir_error *err)
{
    if (o->backing.size < 0 || !backing_is_partial(o->path))
        return 0;
    if (!(o->options->flags & O_CREAT))
        return weir_fail(err, -EIO,
                         "%.160s: cannot open: " BACKING_PARTIAL_TEXT
                         "; run 'weir mem flush' on that job's nodes, "
                         "or accept it as it is with 'weir mem rm'",
                         o->path);
    weir_warn("%s: writing over it: " BACKING_PARTIAL_TEXT, o->path);
    backing_set_partial(o->path, o->path, false);
    return 0;
}

/* For a file whose fragments cannot be served. Returns 0 if a writer may start from PATH. */
static int judge_unsound(const struct opening *o, const struct global_state *global,
                         enum condition condition, struct weir_error *err)
{
    const struct head *head = &global->head;
    bool stale = condition == CONDITION_STALE, exists = o->backing.size >= 0;
    bool disk_is_latest =
        stale || !(head->unflushed || head->created) || backing_outdates(&o->backing, head);
    const char *cause = !stale   ? "the memory file is incomplete, as a job died while writing it"
                        : exists ? "it has changed since a job left unflushed bytes in memory"
                                 : "it has been removed since a job left unflushed bytes in memory";
    int rc;

    if (o->options->keeps_bytes)
        return weir_fail(err, -ESTALE, "%.200s: cannot open: %s", o->path, cause);
    if (stale && exists && o->writes)
        return weir_fail(err, -ESTALE,
                         "%.160s: cannot open: %s; 'weir mem flush --force' writes them, and 'weir "
                         "mem rm' drops them",
                         o->path, cause);
    if (!(o->options->flags & O_CREAT) && !stale && !(exists && disk_is_latest))
        return weir_fail(err, -EIO, "%.200s: cannot open: %s; 'weir mem rm' drops it%s", o->path,
                         cause,
                         exists && !head->created ? ", which leaves an older file on disk" : "");
    if ((rc = check_access(o, exists, err)) < 0 || (rc = judge_partial(o, err)) < 0)
        return rc;
    if (!o->writes)
        return weir_fail(err, MEM_USE_DISK, "%.200s: reading it from disk: %s", o->path, cause);
    weir_warn("%s: dropping its fragments: %s", o->path, cause);
    return 0;
}

/* Entries are distinct and in order, so the first few must be those of PATH's fragments. */
static bool needs_disk(const struct global_state *global)
{
    for (uint32_t index = 0;
         index < fragments_in(min64(global->head.base_bytes, global->head.size)); index++)
        if (index >= global->entries.count || global->entries.at[index].holding.index != index ||
            !global->entries.at[index].dirty)
            return true;
    return false;
}

/* The fragments replace PATH if they are all of the file. Otherwise their dirty bytes go into it.
 */
static int force(const struct opening *o, struct global_state *global, struct weir_error *err)
{
    struct head *head = &global->head;

    if (!needs_disk(global)) {
        head->base_bytes = 0;
        head->whole = true;
    } else if (head->backing.inode != o->backing.inode ||
               o->backing.size < min64(head->base_bytes, head->backing.size)) {
        return weir_fail(err, -ESTALE,
                         "%.240s: cannot write back: parts of it were only in the file that has "
                         "been replaced",
                         o->path);
    } else if (!head_must_cut(head)) {
        head->base_bytes = max64(head->base_bytes, o->backing.size);
    }
    head->backing = o->backing;
    return 0;
}

/* A writer must not overwrite the only copy of a version that was meant for the disk. */
static bool is_due(const struct opening *o, const struct global_state *global)
{
    return global->head.unflushed && !global->flushing && !o->options->leaves_unflushed &&
           (global->head.writes_back || writes_back(o));
}

/* Leaves in `global` what the session is to begin with. */
static int judge(struct opening *o, struct global_state *global, bool *is_fresh,
                 struct weir_error *err)
{
    enum condition condition = global_state_condition(global, &o->backing);
    int rc;

    *is_fresh = false;
    if (global->written)
        return weir_fail(err, -EBUSY, "%.240s: cannot open: another job is writing it", o->path);
    if (global->flushing && (o->writes || condition != CONDITION_SOUND))
        return -EAGAIN;
    if (condition != CONDITION_ABSENT && strcmp(global->path, o->path) != 0)
        return weir_fail(err, -EEXIST, "%.150s: cannot open: it has the hash of %.150s", o->path,
                         global->path);
    if (condition == CONDITION_STALE && o->options->forces)
        return (rc = check_access(o, true, err)) < 0 ? rc : force(o, global, err);
    if (condition == CONDITION_SOUND)
        return (rc = check_access(o, true, err)) == 0 && is_due(o, global) ? OPEN_FLUSH_FIRST : rc;
    if (condition != CONDITION_ABSENT)
        rc = judge_unsound(o, global, condition, err);
    else if ((rc = check_access(o, o->backing.size >= 0, err)) == 0)
        rc = judge_partial(o, err);
    if (rc != 0)
        return rc;
    staging_remove(o->path, &global->head);
    global_state_release(global);
    *global = (struct global_state){ .head = global->head };
    *is_fresh = true;
    return make_fresh_head(o, &global->head, err);
}

static uint32_t first_lost(const struct global_state *global)
{
    WEIR_EACH (entry, &global->entries)
        if (global_state_has_lost(global, entry))
            return entry->holding.index;
    return fragments_in(MEM_LIMIT_BYTES);
}

static int enter(struct opening *o, struct global_state *global, bool is_new,
                 struct weir_error *err)
{
    struct request request = { OP_ENTER, .file = o->ticket.key, .session = o->ticket.session,
                               .index = first_lost(global), .number = ROLE_READING };
    struct head *head = &global->head;
    int rc;

    if (o->writes) {
        request.number = o->options->keeps_bytes ? ROLE_FLUSHING : ROLE_WRITING;
        head->round++;
        request.flags = (writes_back(o) ? WRITES_BACK : 0) | (head->created ? TOUCHES : 0);
    }
    head->revision += o->writes || (o->options->keeps && head->transient);
    if (o->options->keeps || request.number == ROLE_WRITING)
        head->transient = !o->options->keeps;
    if ((rc = global_state_announce(o->cluster, request, head, o->path, &global->sealed_dirty,
                                    err)) < 0 ||
        (is_new && (rc = global_state_publish(global, o->cluster, o->ticket, err)) < 0) ||
        (rc = mem_join(o->cluster, o->ticket, o->options, &o->file, err)) < 0)
        return rc;
    /* Once its neighbours have changed, parity no longer gives a fragment back. */
    return o->writes && global->parities.count > 0 ? redundancy_heal(o->file, err) : 0;
}

static int begin(struct opening *o, struct open_state *opens, bool continues,
                 struct weir_error *err)
{
    struct global_state global;
    bool is_fresh = false;

    o->ticket.session = 0;
    int rc = global_state_take(o->cluster, o->ticket, WITH_HOLDINGS, &global, err);

    if (rc == 0 && (rc = backing_inspect(o->path, &o->backing, &o->backing_mode, err)) == 0 &&
        (rc = judge(o, &global, &is_fresh, err)) == 0) {
        bool is_new = is_fresh || !continues;

        if (is_new)
            *opens = (struct open_state){ .session = weir_random() };
        /* A truncation that came late would undo what the program writes through a descriptor. */
        bool cut_may_wait = writes_back(o) && !o->options->keeps_bytes &&
                            o->cluster->sees_posix_calls && o->backing.size > 0 &&
                            !cluster_finds_holder(o->cluster, o->path);

        o->ticket.session = opens->session;
        if ((rc = enter(o, &global, is_new, err)) < 0)
            open_state_settle(o->cluster, o->ticket.key, opens, NULL);
        else if (cut_may_wait)
            o->file->cut_waits_in = global.head.flushed_round;
        if (rc == -EAGAIN)
            *opens = (struct open_state){ 0 };
    }
    backing_release(o->created);
    o->created = NULL;
    global_state_release(&global);
    return rc;
}

static int admit(struct open_state *opens, void *context, struct weir_error *err)
{
    struct opening *o = context;
    struct session_ref ref;
    bool live = opens->session &&
                session_ref_take(o->cluster->node, o->ticket.key, opens->session, &ref, NULL) == 0;
    struct head head = live ? node_head(o->cluster->node, ref.file) : (struct head){ 0 };
    int rc = backing_inspect(o->path, &o->backing, &o->backing_mode, err);
    bool current = live && (opens->flushing || !backing_outdates(&o->backing, &head));

    if (rc < 0)
        return rc;
    if (opens->flushing && (o->writes || !current))
        return -EAGAIN;
    /* The open file has been renamed or removed, so this is another. */
    if (live && opens->writers && head.backing.size >= 0 && head.backing.inode != o->backing.inode)
        return weir_fail(err, MEM_USE_DISK, "%s", "");
    o->ticket.session = opens->session;
    if (!(live && opens->writers) && (o->writes || !current))
        rc = begin(o, opens, current, err);
    else if ((rc = check_access(o, true, err)) == 0)
        rc = mem_join(o->cluster, o->ticket, o->options, &o->file, err);
    if (rc == 0) {
        /* As on the stock MPI-IO, the permission counts that there is now. */
        if (writes_back(o) && o->file->backing)
            backing_store(o->file->backing, DIRECTION_WRITE, &(struct store *){ NULL }, NULL);
        ++*(o->writes ? &opens->writers : &opens->readers);
    } else {
        mem_leave(o->file);
        o->file = NULL;
    }
    return rc;
}

int open_resolved(struct cluster *cluster, const char *path, const struct mem_options *options,
                  struct mem_file **out, struct weir_error *err)
{
    struct opening o = { cluster, options, mem_options_write(options), path,
                         .ticket.key = backing_key(path) };
    struct node *node;
    int rc;

    *out = NULL;
    if ((rc = cluster_node(cluster, &node, err)) < 0 || (rc = ledger_prepare(cluster, err)) < 0)
        return rc;
    if ((rc = open_state_run(cluster, o.ticket.key, admit, &o, err)) == 0)
        ledger_add_open(*out = o.file);
    return rc;
}
