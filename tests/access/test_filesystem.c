#include "unit.h"

#include "access/fs/filesystem.h"

static void mounts_find_their_rows(void **state)
{
    static const struct {
        const char *type, *options, *name;
        enum coherence coherence;
        bool locks, local;
    } cases[] = {
        { "fuse.ceph-fuse", "rw", "ceph-fuse", FRESH_PAST_CACHE, true, false },
        { "ceph", "rw", "ceph", FRESH_ALWAYS, true, false },
        { "fuse", "rw", "fuse", FRESH_UNKNOWN, false, false },
        { "fuse.glusterfs", "rw", "fuse", FRESH_UNKNOWN, false, false },
        { "fuse.sshfs", "rw,flock", "fuse", FRESH_UNKNOWN, false, false },
        { "fuse.ceph", "rw", "fuse", FRESH_UNKNOWN, false, false },
        { "fuse.ceph-fuse-like", "rw", "fuse", FRESH_UNKNOWN, false, false },
        { "fusectl", "rw", "unknown", FRESH_UNKNOWN, false, false },
        { "nfs4", "rw", "nfs", FRESH_UNDER_LOCK, true, false },
        { "nfs", "rw,nolock", "nfs", FRESH_UNDER_LOCK, false, false },
        { "lustre", "rw,flock", "lustre", FRESH_ALWAYS, true, false },
        { "lustre", "rw,localflock", "lustre", FRESH_ALWAYS, false, false },
        { "ext4", "rw", "ext4", FRESH_ALWAYS, true, true },
        { "", "", "unknown", FRESH_UNKNOWN, false, false },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct filesystem row = filesystem_of_mount(cases[i].type, cases[i].options);

        assert_string_equal(row.name, cases[i].name);
        assert_int_equal(row.coherence, cases[i].coherence);
        assert_int_equal(row.locks, cases[i].locks);
        assert_int_equal(row.local, cases[i].local);
        assert_true(row.local || !row.maps);
        assert_true(row.costs.block_bytes > 0 && row.costs.block_bytes % PLAN_PAGE_BYTES == 0);
        for (int way = DIRECTION_READ; way <= DIRECTION_WRITE; way++)
            assert_true(row.costs.call_ns[way] > 0 && row.costs.byte_ns[way] > 0 &&
                        row.costs.depth[way] > 0);
    }
}

static void ceph_fuse_is_remote_and_has_an_unsound_end(void **state)
{
    struct filesystem row = filesystem_of_mount("fuse.ceph-fuse", "rw");

    (void)state;
    assert_true(row.unsound_eof);
    assert_false(filesystem_may_be_local(&row));
    assert_true(costs_are_remote(&row.costs, DIRECTION_READ));
    assert_true(costs_are_remote(&row.costs, DIRECTION_WRITE));
    assert_int_equal(row.costs.block_bytes, 4 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mounts_find_their_rows),
        cmocka_unit_test(ceph_fuse_is_remote_and_has_an_unsound_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
