/* What other jobs, programs and users may do to a file on two nodes, at the worst moment. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "mem/admin/care.h"
#include "mem/client/drain.h"
#include "mem/client/file.h"
#include "mem/jobs.h"
#include "mem/node/manifest.h"

/* Whoever owns the folder above may put one of their own in its place. */
static void a_job_keeps_to_the_folder_that_it_checked(void **state)
{
    (void)state;
    run_writer("data", 'a', WRITEBACK_NEVER, REDUNDANCY_NONE);
    struct cluster *job = job_start("%n");

    check_file(open_to_read(job, "data"), 'a');
    assert_int_equal(rename("1", "moved"), 0);
    SUCCEEDS(fill(open_to_write(job, "data", WRITEBACK_CLOSE, REDUNDANCY_NONE), 'b'));
    job_end(job, true);
    check_disk("data", 'b');
}

static void a_job_outlives_the_wiping_of_its_folders(void **state)
{
    struct cluster *job = job_start("%n");
    struct mem_file *file = open_to_write(job, "data", WRITEBACK_ASYNC, REDUNDANCY_NONE);

    (void)state;
    SUCCEEDS(fill(file, 'a'));
    remove_tree("1");
    SUCCEEDS(mem_close(file, false, &err));
    check_file(open_to_read(job, "data"), 'a');
    remove_tree("0");
    SUCCEEDS(fill(open_to_write(job, "other", WRITEBACK_ASYNC, REDUNDANCY_NONE), 'b'));
    job_end(job, true);
    check_disk("data", 'a');
    check_disk("other", 'b');
}

static void a_manifest_that_is_damaged_under_a_writer_fails_the_job(void **state)
{
    struct cluster *job = job_start("%n");
    struct mem_file *file = open_to_write(job, "data", WRITEBACK_ASYNC, REDUNDANCY_NONE);

    (void)state;
    SUCCEEDS(fill(file, 'a'));
    TABLE_EACH (record, &job[1].node->table)
        if (record->kind == RECORD_MANIFEST)
            record->manifest[sizeof(struct manifest)] ^= 1;
    assert_int_equal(mem_sync(file, &err), -EIDRM);
    job_end(job, false);
    assert_int_equal(size_on_disk("data"), 0);
}

static void a_reader_outlasts_a_rebuild_and_a_flush(void **state)
{
    (void)state;
    run_writer("data", 'a', WRITEBACK_NEVER, REDUNDANCY_NONE);
    struct cluster *reader = job_start("%n"), *command = job_start("%n");
    struct mem_file *file = open_to_read(reader, "data");

    SUCCEEDS(care_rebuild(command, "data", REDUNDANCY_MIRROR, &err));
    check_file(file, 'a');
    SUCCEEDS(mem_flush(command, "data", false, &err));
    check_file(file, 'a');
    check_disk("data", 'a');
    open_to_write(command, "data", WRITEBACK_NEVER, REDUNDANCY_NONE);
    assert_int_equal(mem_read(file, bytes, 1, 0, &(int64_t){ 0 }, &err), -ESTALE);
    job_end(command, true);
    job_end(reader, true);
}

static void a_writer_first_flushes_what_is_only_in_memory(void **state)
{
    (void)state;
    run_writer("data", 'a', WRITEBACK_NEVER, REDUNDANCY_MIRROR);
    struct cluster *job = job_start("%n");

    SUCCEEDS(fill(open_to_write(job, "data", WRITEBACK_CLOSE, REDUNDANCY_NONE), 'b'));
    check_disk("data", 'a');
    job_end(job, true);
    check_disk("data", 'b');
}

static void a_file_spills_although_others_hold_the_whole_budget(void **state)
{
    (void)state;
    settings.mem_budget_bytes = FILE_BYTES / 2;
    run_writer("pinned", 'a', WRITEBACK_NEVER, REDUNDANCY_NONE);
    run_writer("data", 'b', WRITEBACK_ASYNC, REDUNDANCY_NONE);
    check_disk("data", 'b');
    struct cluster *job = job_start("%n");

    assert_int_equal(fill(open_to_write(job, "more", WRITEBACK_NEVER, REDUNDANCY_NONE), 'c'),
                     -ENOSPC);
    check_file(open_to_read(job, "pinned"), 'a');
    assert_true(job->node->table.header->slot_count <= FILE_BYTES / 2 / FRAGMENT_BYTES + 1);
    job_end(job, true);
}

static void *write_files(void *job)
{
    static atomic_int writers;
    int number = writers++, rc = 0;

    for (int i = 0; i < 40 && rc == 0; i++) {
        struct transfer transfer = { DIRECTION_WRITE, selection_contiguous(0, FILE_BYTES),
                                     selection_contiguous((intptr_t)bytes, FILE_BYTES) };
        struct mem_options options = { O_WRONLY | O_CREAT, 0600, .writeback = WRITEBACK_ASYNC };
        struct mem_file *file;
        char name[16];

        sprintf(name, "%d-%d", number, i % 3);
        if ((rc = mem_open(job, name, &options, &file, NULL)) == 0)
            rc =
                mem_transfer(file, &transfer, &(int64_t){ 0 }, NULL) | mem_close(file, false, NULL);
    }
    return rc == 0 ? NULL : job;
}

static void files_that_close_while_others_spill_lose_nothing(void **state)
{
    pthread_t threads[3];
    void *failed;

    (void)state;
    settings.mem_budget_bytes = 2 * FILE_BYTES;
    struct cluster *job = job_start("0");

    memset(bytes, 'a', FILE_BYTES);
    assert_true(drain_start(job));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        SUCCEEDS(pthread_create(&threads[i], NULL, write_files, job));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_true(pthread_join(threads[i], &failed) == 0 && !failed);
    job_end(job, true);
    check_disk("2-2", 'a');
}

static void the_pages_of_a_lost_table_are_given_back(void **state)
{
    struct cluster *job = job_start("0");
    char table[PATH_MAX + 16], fragments[PATH_MAX + 16], name[16];
    struct stat status;

    (void)state;
    sprintf(table, "%s/table", job->options.folder);
    sprintf(fragments, "%s/fragments", job->options.folder);
    for (int i = 0; i < 20; i++) {
        sprintf(name, "%d", 100 + i);
        SUCCEEDS(fill(open_to_write(job, name, WRITEBACK_NEVER, REDUNDANCY_NONE), 'a'));
    }
    job_end(job, true);
    assert_int_equal(unlink(table), 0);
    assert_int_equal(mem_remove(job = job_start("0"), "100", false, &err), -ENOENT);
    job_end(job, true);
    assert_int_equal(stat(fragments, &status), 0);
    assert_int_equal(status.st_blocks, 0);
}

/* The mode's group bits show the list's mask, which here is more than the group has. */
static void write_back_widens_no_access(void **state)
{
    static const char NAME[] = "system.posix_acl_access";
    static const char LIST[] = "\2\0\0\0"
                               "\1\0\6\0\377\377\377\377"   /* user::rw- */
                               "\2\0\4\0\0\0\0\0"           /* user:root:r-- */
                               "\4\0\0\0\377\377\377\377"   /* group::--- */
                               "\20\0\4\0\377\377\377\377"  /* mask::r-- */
                               "\40\0\0\0\377\377\377\377"; /* other::--- */
    struct stat status;

    (void)state;
    close(creat("listed", 0600));
    close(creat("plain", 0600));
    assert_int_equal(chmod("plain", 04740), 0);
    if (setxattr("listed", NAME, LIST, sizeof(LIST) - 1, 0) < 0)
        skip_because("this file system has no ACLs");
    run_writer("listed", 'a', WRITEBACK_CLOSE, REDUNDANCY_NONE);
    assert_int_equal(getxattr("listed", NAME, bytes, sizeof(LIST)), sizeof(LIST) - 1);
    assert_memory_equal(bytes, LIST, sizeof(LIST) - 1);
    assert_int_equal(setxattr(".", "system.posix_acl_default", LIST, sizeof(LIST) - 1, 0), 0);
    run_writer("plain", 'a', WRITEBACK_CLOSE, REDUNDANCY_NONE);
    assert_int_equal(getxattr("plain", NAME, NULL, 0), -1);
    assert_int_equal(stat("plain", &status), 0);
    assert_int_equal(status.st_mode, S_IFREG | 04740);
}

static void run_reader(const char *folder, const char *name, char letter)
{
    struct cluster *job = job_start(folder);

    check_file(open_to_read(job, name), letter);
    job_end(job, true);
}

/* Both files are older than the version that the nodes had, and each node sees only one. */
static void copies_of_different_files_do_not_mix(void **state)
{
    static const char *const folders[] = { "a", "b", "c" };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        SUCCEEDS(mkdir("run", 0700));
        run_writer("run/data", folders[i][0], WRITEBACK_CLOSE, REDUNDANCY_NONE);
        SUCCEEDS(rename("run", folders[i]));
    }
    SUCCEEDS(rename("a", "run"));
    run_reader("1", "run/data", 'a');
    SUCCEEDS(rename("run", "a") || rename("b", "run"));
    struct cluster *job = job_start("0");

    open_to_read(job, "run/data");
    job_end(job, true);
    run_reader("%n", "run/data", 'b');
}

/* As in a sync, while another handle writes. */
static void a_duplicate_that_is_written_meanwhile_stays(void **state)
{
    struct global_state global;

    (void)state;
    run_writer("data", 'a', WRITEBACK_CLOSE, REDUNDANCY_NONE);
    remove_tree("0");
    remove_tree("1");
    struct cluster *job = job_start("%n"), *other = job_start("%n");
    struct mem_file *first = open_to_read(other, "data");

    check_file(open_to_read(&job[1], "data"), 'a');
    check_file(first, 'a');
    job_end(other, true);
    struct mem_file *file = open_to_write(job, "data", WRITEBACK_NEVER, REDUNDANCY_NONE);

    SUCCEEDS(global_state_take(job, file->ticket, WITH_HOLDINGS, &global, &err));
    assert_true(global.duplicates.count > 0);
    SUCCEEDS(fill(file, 'b'));
    SUCCEEDS(global_state_tidy(&global, job, file->ticket, 0, &err));
    global_state_release(&global);
    check_file(file, 'b');
    assert_true(mem_finish(&job[1]));
    job_end(job, true);
}

static void nodes_that_cannot_serve_each_other_are_not_asked(void **state)
{
    struct cluster cluster = { .node_count = 2, .refusal = { "no threads" } };
    path_list paths;

    (void)state;
    assert_int_equal(status_list(&cluster, &paths, &err), -EOPNOTSUPP);
    assert_string_equal(err.text, "no threads");
}

static bool on_nfs;

int fstatfs(int fd, struct statfs *status)
{
    int rc = (int)syscall(SYS_fstatfs, fd, status);

    status->f_type = on_nfs ? NFS_SUPER_MAGIC : status->f_type;
    return rc;
}

static void a_folder_on_a_network_file_system_is_refused(void **state)
{
    struct cluster *job = job_start("0");

    (void)state;
    on_nfs = true;
    int rc = mem_remove(job, "data", false, &err);

    on_nfs = false;
    assert_int_equal(rc, -EINVAL);
    assert_non_null(strstr(err.text, "nfs"));
    job_end(job, true);
}

static void a_job_on_fewer_nodes_cannot_orphan_the_others(void **state)
{
    (void)state;
    run_writer("data", 'a', WRITEBACK_NEVER, REDUNDANCY_NONE);
    struct cluster *job = job_start("0");
    struct mem_file *file = open_to_write(job, "data", WRITEBACK_NEVER, REDUNDANCY_NONE);

    assert_int_equal(fill(file, 'b'), -ENODATA);
    assert_int_equal(mem_set_size(file, FILE_BYTES - 1, &err), -ENODATA);
    job_end(job, true);
    run_reader("%n", "data", 'a');

    file = open_to_write(job = job_start("0"), "data", WRITEBACK_NEVER, REDUNDANCY_NONE);
    SUCCEEDS(mem_set_size(file, 0, &err));
    SUCCEEDS(fill(file, 'c'));
    job_end(job, true);
    run_reader("%n", "data", 'c');
}

static void corrupt_first_slot(const struct cluster *job)
{
    arena_bytes(job->node->arena, 1, FRAGMENT_BYTES)[100] ^= 1;
}

static void a_fragment_that_is_corrupted_during_the_job_is_not_written_back(void **state)
{
    struct cluster *job = job_start("%n");
    struct mem_file *file = open_to_write(job, "data", WRITEBACK_NEVER, REDUNDANCY_MIRROR);

    (void)state;
    SUCCEEDS(fill(file, 'a'));
    SUCCEEDS(mem_close(file, false, &err));
    check_file(open_to_read(job, "data"), 'a');
    corrupt_first_slot(job);
    SUCCEEDS(mem_flush(job, "data", false, &err));
    SUCCEEDS(fill(open_to_write(job, "data", WRITEBACK_ASYNC, REDUNDANCY_NONE), 'b'));
    corrupt_first_slot(job);
    job_end(job, false);
    check_disk("data", 'a');
}

static void a_new_file_evicts_an_older_one_and_not_itself(void **state)
{
    static const char *const names[] = { "old", "new" };
    struct status status;

    (void)state;
    settings.mem_budget_bytes = 20 * MIB;
    struct cluster *job = job_start("0");

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        close(creat(names[i], 0600));
        SUCCEEDS(truncate(names[i], settings.mem_budget_bytes));
        SUCCEEDS(care_put(job, names[i], false, &err));
    }
    SUCCEEDS(status_take(job, "new", false, &status, &err));
    global_state_release(&status.global);
    assert_int_equal(status.held_bytes, settings.mem_budget_bytes);
    job_end(job, true);
}

static void the_limit_on_file_sizes_is_no_signal(void **state)
{
    struct rlimit before;

    (void)state;
    SUCCEEDS(getrlimit(RLIMIT_FSIZE, &before));
    SUCCEEDS(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ FILE_BYTES, before.rlim_max }));
    for (const char *name = "abc"; *name; name++)
        run_writer(name, *name, WRITEBACK_CLOSE, REDUNDANCY_NONE);
    SUCCEEDS(setrlimit(RLIMIT_FSIZE, &before));
    check_disk("c", 'c');
}

static void another_users_file_stays_theirs(void **state)
{
    struct stat status;

    (void)state;
    close(creat("data", 0600));
    SUCCEEDS(chmod("data", 0676) || chmod(".", 0777));
    if (geteuid() != 0 || chown("data", 0, 12346) < 0 || seteuid(12345) < 0)
        skip_because("cannot act as another user");
    run_writer("data", 'a', WRITEBACK_CLOSE, REDUNDANCY_NONE);
    SUCCEEDS(seteuid(0));
    SUCCEEDS(stat("data", &status));
    assert_true(status.st_mode == (S_IFREG | 0676) && status.st_uid == 0 && status.st_gid == 12346);
    check_disk("data", 'a');
}

static void a_delete_on_close_that_cannot_wait_says_why(void **state)
{
    struct mem_options flushing = { O_WRONLY, .writeback = WRITEBACK_CLOSE, .keeps_bytes = true };
    struct mem_file *held;

    (void)state;
    run_writer("data", 'a', WRITEBACK_NEVER, REDUNDANCY_NONE);
    struct cluster *job = job_start("%n"), *other = job_start("%n");
    struct mem_file *file = open_to_read(job, "data");

    SUCCEEDS(mem_open(other, "data", &flushing, &held, &err));
    assert_int_equal(mem_close(file, true, &err), -EBUSY);
    assert_non_null(strstr(err.text, "writing it back"));
    job_end(other, true);
    job_end(job, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_job_keeps_to_the_folder_that_it_checked),
        CASE(a_job_outlives_the_wiping_of_its_folders),
        CASE(a_manifest_that_is_damaged_under_a_writer_fails_the_job),
        CASE(a_reader_outlasts_a_rebuild_and_a_flush),
        CASE(a_writer_first_flushes_what_is_only_in_memory),
        CASE(a_file_spills_although_others_hold_the_whole_budget),
        CASE(files_that_close_while_others_spill_lose_nothing),
        CASE(the_pages_of_a_lost_table_are_given_back),
        CASE(write_back_widens_no_access),
        CASE(copies_of_different_files_do_not_mix),
        CASE(a_duplicate_that_is_written_meanwhile_stays),
        CASE(nodes_that_cannot_serve_each_other_are_not_asked),
        CASE(a_folder_on_a_network_file_system_is_refused),
        CASE(a_job_on_fewer_nodes_cannot_orphan_the_others),
        CASE(a_fragment_that_is_corrupted_during_the_job_is_not_written_back),
        CASE(a_new_file_evicts_an_older_one_and_not_itself),
        CASE(the_limit_on_file_sizes_is_no_signal),
        CASE(another_users_file_stays_theirs),
        CASE(a_delete_on_close_that_cannot_wait_says_why),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
