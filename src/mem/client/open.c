/* Opening a file: judging what the nodes have against PATH, and beginning or joining a session. */
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/hash.h"
#include "mem/client/flusher.h"
#include "mem/client/open_state.h"
#include "mem/client/redundancy.h"
#include "mem/node/backing_io.h"

enum {
    VERSION_SPREAD_NS = 1000000
};

struct opening {
    struct cluster *cluster;
    const struct mem_options *options;
    bool writes;
    char path[PATH_MAX];
    struct mem_ticket ticket;
    struct backing_mark backing;
    unsigned home_mode;
    struct mem_file *file;
};

static int check_access(const struct opening *o, bool exists, struct weir_error *err)
{
    int flags = o->options->flags;
    int wanted = ((flags & O_ACCMODE) != O_WRONLY ? R_OK : 0) | (o->writes ? W_OK : 0);
    bool stages = o->writes && o->options->writeback != WRITEBACK_NEVER;
    char folder[PATH_MAX];

    if (exists ? flags & O_EXCL : !(flags & O_CREAT))
        return weir_fail_errno(err, exists ? -EEXIST : -ENOENT, o->path, "open");
    if (o->backing.size >= 0 && eaccess(o->path, wanted) < 0)
        return weir_fail_errno(err, -errno, o->path, "open");
    if ((stages || !exists) && eaccess(dirname(strcpy(folder, o->path)), stages ? W_OK : X_OK) < 0)
        return weir_fail_errno(err, -errno, o->path,
                               exists ? "make a staging file in its folder" : "open");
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

static struct head fresh_head(const struct opening *o, const struct head *old)
{
    struct stripe_wish wish = o->options->striping;
    struct striping striping = { 0 };
    int fd = open(o->path, O_RDONLY | O_CLOEXEC);

    if (fd >= 0) {
        lustre_get_striping(fd, &striping);
        close(fd);
    }
    if (striping.count == 1)
        wish = (struct stripe_wish){ striping.components[0].stripe_bytes,
                                     striping.components[0].stripe_count, -1 };
    return (struct head){
        .version = fresh_version(o, old),
        .lineage = weir_random(),
        .size = max64(o->backing.size, 0),
        .base_bytes = max64(o->backing.size, 0),
        .backing = o->backing,
        .round = 1,
        .stripe_bytes = (uint32_t)wish.stripe_bytes,
        .stripe_count = (int32_t)wish.stripe_count,
        .first_ost = (int32_t)wish.first_ost,
        .mode = (uint16_t)(o->backing.size >= 0 ? o->home_mode : o->options->mode & ~read_umask()),
    };
}

/* For a file whose fragments cannot be served. Returns 0 if a writer may start from PATH. */
static int judge_unsound(const struct opening *o, const struct global_state *global,
                         enum condition condition, struct weir_error *err)
{
    bool stale = condition == CONDITION_STALE, exists = o->backing.size >= 0;
    bool home_is_latest =
        stale || !global->head.unflushed || backing_outdates(&o->backing, &global->head);
    const char *cause = stale ? "it has changed since a job left unflushed bytes in memory"
                              : "the memory file is incomplete, as a job died while writing it";
    int rc;

    if (o->options->keeps_bytes)
        return weir_fail(err, -ESTALE, "%.200s: cannot open: %s", o->path, cause);
    if (!(o->options->flags & O_CREAT) && !stale && !(exists && home_is_latest))
        return weir_fail(err, -EIO, "%.200s: cannot open: %s; 'weir mem rm' drops it%s", o->path,
                         cause, exists ? ", which leaves an older file on disk" : "");
    if ((rc = check_access(o, exists, err)) < 0)
        return rc;
    if (!o->writes)
        return weir_fail(err, MEM_USE_DISK, "%.200s: reading it from disk: %s", o->path, cause);
    weir_warn("%s: dropping its fragments: %s", o->path, cause);
    return 0;
}

/* Entries are distinct and in order, so the first few must be those of PATH's fragments. */
static bool needs_home(const struct global_state *global)
{
    for (uint32_t index = 0; index < fragments_in(global->head.base_bytes); index++)
        if (index >= global->entries.count || global->entries.at[index].holding.index != index ||
            !global->entries.at[index].dirty)
            return true;
    return false;
}

/* Nothing of the old PATH may be needed: only the user can know whether this one has its bytes. */
static int override_home(const struct opening *o, struct global_state *global,
                         struct weir_error *err)
{
    const struct backing_mark *old = &global->head.backing;

    if (!needs_home(global)) {
        global->head.backing = o->backing;
        global->head.base_bytes = 0;
        return 0;
    }
    if (old->inode != o->backing.inode || old->size != o->backing.size)
        return weir_fail(err, -ESTALE,
                         "%.240s: cannot write back: parts of it were only in the file that has "
                         "been replaced",
                         o->path);
    return weir_fail(err, -ESTALE,
                     "%.160s: cannot write back: it needs parts of the file on disk. If only that "
                     "file's time has changed, 'touch -m -d @%" PRId64 ".%09" PRId64
                     "' restores it",
                     o->path, old->modified_ns / SECOND_NS, old->modified_ns % SECOND_NS);
}

/* Leaves in the global what the session is to begin with. */
static int judge(const struct opening *o, struct global_state *global, bool *is_fresh,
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
        return (rc = check_access(o, true, err)) < 0 ? rc : override_home(o, global, err);
    if (condition == CONDITION_SOUND && !o->writes && !global->flushing && global->head.unflushed &&
        global->head.writes_back)
        weir_warn("%s: an earlier job did not finish writing it back; 'weir mem flush' does",
                  o->path);
    if (condition == CONDITION_SOUND)
        return check_access(o, true, err);
    rc = condition == CONDITION_ABSENT ? check_access(o, o->backing.size >= 0, err)
                                       : judge_unsound(o, global, condition, err);
    if (rc != 0)
        return rc;
    struct head old = global->head;

    home_remove_stagings(o->path, &old, old.flushed_round);
    global_state_release(global);
    *global = (struct global_state){ .head = fresh_head(o, &old) };
    *is_fresh = true;
    return 0;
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
        head->revision++;
        head->round++;
        request.flags = (o->options->writeback != WRITEBACK_NEVER ? MAY_SPILL : 0) |
                        (head->backing.size < 0 && !head->unflushed ? TOUCHES : 0);
    }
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

    if (rc == 0 && (rc = backing_inspect(o->path, &o->backing, &o->home_mode, err)) == 0 &&
        (rc = judge(o, &global, &is_fresh, err)) == 0) {
        bool is_new = is_fresh || !continues;

        if (is_new)
            *opens = (struct open_state){ .session = weir_random() };
        o->ticket.session = opens->session;
        if ((rc = enter(o, &global, is_new, err)) < 0)
            open_state_settle(o->cluster, o->ticket.key, opens, NULL);
        if (rc == -EAGAIN)
            *opens = (struct open_state){ 0 };
    }
    global_state_release(&global);
    return rc;
}

static int admit(struct open_state *opens, void *context, struct weir_error *err)
{
    struct opening *o = context;
    struct session_ref ref;
    bool live = opens->session &&
                session_ref_take(o->cluster->node, o->ticket.key, opens->session, &ref, NULL) == 0;
    struct head head = live ? backing_head(o->cluster->node, ref.file) : (struct head){ 0 };
    int rc = backing_inspect(o->path, &o->backing, &o->home_mode, err);
    bool current = live && !backing_outdates(&o->backing, &head);

    if (rc < 0)
        return rc;
    if (opens->flushing && (o->writes || !current))
        return -EAGAIN;
    o->ticket.session = opens->session;
    if (!(live && opens->writers) && (o->writes || !current))
        rc = begin(o, opens, current, err);
    else if ((rc = check_access(o, true, err)) == 0)
        rc = mem_join(o->cluster, o->ticket, o->options, &o->file, err);
    if (rc == 0) {
        ++*(o->writes ? &opens->writers : &opens->readers);
    } else {
        mem_leave(o->file);
        o->file = NULL;
    }
    return rc;
}

int mem_open(struct cluster *cluster, const char *name, const struct mem_options *options,
             struct mem_file **out, struct weir_error *err)
{
    struct opening o = { cluster, options, .writes = mem_options_write(options) };
    struct node *node;
    int rc;

    *out = NULL;
    if ((rc = cluster_node(cluster, &node, err)) < 0 || (rc = flusher_prepare(cluster, err)) < 0 ||
        (rc = backing_resolve(name, o.path, err)) < 0)
        return rc;
    o.ticket.key = backing_key(o.path);
    if ((rc = open_state_run(cluster, o.ticket.key, admit, &o, err)) == 0)
        flusher_track(*out = o.file);
    return rc;
}
