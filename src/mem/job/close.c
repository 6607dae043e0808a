/* Closing a file. The job's last writer seals it, protects it and sees to its write-back. */
#include "mem/job/close.h"

#include <errno.h>
#include <stdatomic.h>

#include "common/clock.h"
#include "common/fail.h"
#include "mem/job/flusher.h"
#include "mem/job/redundancy.h"
#include "mem/job/remove.h"
#include "mem/job/turn.h"
#include "mem/job/writeback.h"

static int seal(struct mem_file *file, struct survey *survey, struct weir_error *err)
{
    struct request request = mem_request(file, VERB_COMMIT);
    struct head *head = &survey->head;
    int rc = survey_tidy(survey, file->cluster, file->ticket, DROPS_PARITY, err);

    if (rc < 0)
        return rc;
    extent_list dirty = survey_dirty(survey);

    head->writes_back = file->options.writeback != WRITEBACK_NEVER;
    if (!head->writes_back && survey->parities.count > 0 &&
        file->options.redundancy == REDUNDANCY_NONE)
        weir_warn("%s: it has lost its redundancy, as this job has no WEIR_MEM_REDUNDANCY",
                  file->path);
    head->unflushed = survey_differs_from_home(survey);
    head->version = max64(weir_clock_wall_ns(), head->version + 1);
    head->redundancy = file->options.redundancy;
    request.flags = SEALS;
    rc = survey_announce(file->cluster, request, head, file->path, &dirty, err);
    free(dirty.at);
    return rc;
}

/* -ENOSPC also if the nodes hold only a part of the file. */
static int protect(struct mem_file *file, const struct survey *survey, struct weir_error *err)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;

    if (file->options.redundancy == REDUNDANCY_NONE || !survey->touched)
        return 0;
    if (file->cluster->node_count == 1) {
        if (!atomic_flag_test_and_set(&warned))
            weir_warn("WEIR_MEM_REDUNDANCY has no effect in a job of one node");
        return 0;
    }
    WEIR_EACH (entry, &survey->entries)
        if (entry->holding.spilled && entry->dirty && file->options.writeback != WRITEBACK_NEVER)
            return -ENOSPC;
    return redundancy_protect(file, survey, file->options.redundancy, err);
}

static int write_back(struct mem_file *file, struct weir_error *err)
{
    int rc = writeback_run(file, err);

    flusher_note(file, rc == 0 ? FATE_ON_DISK : rc == -EIDRM ? FATE_LOST : FATE_KEPT);
    return rc;
}

/* Where there is no room for parity, the disk is the protection, and the close waits for it. */
static int secure(struct mem_file *file, const struct survey *survey, struct turn *turn,
                  struct weir_error *err)
{
    enum writeback writeback = file->options.writeback;
    int rc = writeback == WRITEBACK_CLOSE ? 0 : protect(file, survey, err);

    if (writeback == WRITEBACK_NEVER)
        return rc;
    if (writeback == WRITEBACK_ASYNC && rc == 0) {
        turn->flushing = true;
        return 0;
    }
    if ((rc = write_back(file, err)) < 0 && writeback == WRITEBACK_CLOSE)
        protect(file, survey, NULL);
    return rc;
}

static int end_writing(struct mem_file *file, struct turn *turn, struct weir_error *err)
{
    struct survey survey;
    int rc = survey_take(file->cluster, file->ticket, WITH_HOLDINGS | WITH_SUMS, &survey, err);

    if (rc == 0 && survey.touched)
        rc = seal(file, &survey, err);
    if (rc < 0 && !turn->doomed)
        flusher_note(file, FATE_LOST);
    else if (survey.head.unflushed && !turn->doomed)
        rc = secure(file, &survey, turn, err);
    survey_release(&survey);
    return rc;
}

static int settle(struct mem_file *file, struct turn *turn, struct weir_error *err)
{
    bool doomed = turn->doomed;
    int rc = turn_settle(file->cluster, file->ticket.key, turn, err);

    if (rc == 0 && doomed && !turn->session)
        rc = remove_in_turn(file->cluster, file->path, true, err);
    if (rc == -EAGAIN)
        return weir_fail(err, -EBUSY, "%.240s: cannot delete: another job is writing it back",
                         file->path);
    return rc == -ENOENT ? 0 : rc;
}

void close_in_background(struct mem_file *file)
{
    struct weir_error err;
    struct turn turn;
    int rc = write_back(file, &err);

    if (rc < 0)
        weir_warn("%s%s", err.text,
                  rc == -EIDRM ? "" : "; the fragments are kept, and MPI_Finalize will try again");
    if (turn_take(file->cluster, file->ticket.key, &turn, NULL) == 0) {
        turn.flushing = false;
        settle(file, &turn, NULL);
        turn_give(file->cluster, file->ticket.key, &turn);
    }
    mem_leave(file);
}

int mem_close(struct mem_file *file, bool removes, struct weir_error *err)
{
    bool writes = mem_options_write(&file->options), defers = false;
    struct turn turn;

    flusher_untrack(file);
    int rc = turn_take(file->cluster, file->ticket.key, &turn, err);

    if (rc < 0) {
        mem_leave(file);
        return rc;
    }
    /* Otherwise a newer session has ousted this one. */
    if (turn.session == file->ticket.session) {
        turn.doomed |= removes;
        --*(writes ? &turn.writers : &turn.readers);
        if (writes && !turn.writers && (!turn.doomed || turn.readers)) {
            rc = end_writing(file, &turn, err);
            defers = turn.flushing;
        }
        if (!turn.writers && (writes || !turn.readers)) {
            int settled = settle(file, &turn, rc < 0 ? NULL : err);

            rc = rc < 0 ? rc : settled;
        }
    }
    turn_give(file->cluster, file->ticket.key, &turn);
    if (defers)
        flusher_defer(file);
    else
        mem_leave(file);
    return rc;
}

void mem_hasten(struct mem_file *file)
{
    if (file->options.writeback == WRITEBACK_ASYNC)
        file->options.writeback = WRITEBACK_CLOSE;
}

static int await_flush(struct turn *turn, void *unused, struct weir_error *err)
{
    (void)unused, (void)err;
    return turn->flushing ? -EAGAIN : 0;
}

void mem_await_flush(struct cluster *cluster, const char *name)
{
    char path[PATH_MAX];

    if (home_resolve(name, path, NULL) == 0)
        turn_run(cluster, home_key(path), await_flush, NULL, NULL);
}

int mem_sync(struct mem_file *file, struct weir_error *err)
{
    struct turn turn;
    int rc;

    if (file->options.writeback == WRITEBACK_NEVER || !mem_options_write(&file->options))
        return 0;
    if ((rc = turn_take(file->cluster, file->ticket.key, &turn, err)) < 0)
        return rc;
    rc = writeback_run(file, err);
    turn_give(file->cluster, file->ticket.key, &turn);
    return rc;
}
