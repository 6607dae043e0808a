#include "unit.h"

#include <errno.h>

#include "access/fs/filesystem.h"
#include "access/fs/lustre.h"
#include "access/lustre_samples.h"

static void assert_component(const struct stripe_component *component, int64_t end, int64_t bytes,
                             int64_t count)
{
    assert_int_equal(component->end, end);
    assert_int_equal(component->stripe_bytes, bytes);
    assert_int_equal(component->stripe_count, count);
}

static void real_layouts_are_read(void **state)
{
    struct striping striping;

    (void)state;
    assert_int_equal(lustre_decode((const void *)PLAIN_SAMPLE, sizeof(PLAIN_SAMPLE), &striping), 0);
    assert_int_equal(striping.count, 1);
    assert_component(&striping.components[0], INT64_MAX, 1 << 20, 2);

    assert_int_equal(
        lustre_decode((const void *)PROGRESSIVE_SAMPLE, sizeof(PROGRESSIVE_SAMPLE), &striping), 0);
    assert_int_equal(striping.count, 2);
    assert_component(&striping.components[0], 4 << 20, 1 << 20, 1);
    assert_component(&striping.components[1], INT64_MAX, 4 << 20, 2);
}

static void a_layout_cut_short_is_refused(void **state)
{
    struct striping striping;

    (void)state;
    for (size_t size = 0; size < sizeof(PROGRESSIVE_SAMPLE); size++) {
        assert_int_equal(lustre_decode((const void *)PROGRESSIVE_SAMPLE, size, &striping), -EINVAL);
        assert_int_equal(striping.count, 0);
    }
}

static void mount_options_tell_whether_locks_hold(void **state)
{
    (void)state;
    assert_true(filesystem_lustre_locks("rw,checksum,flock,user_xattr"));
    assert_false(filesystem_lustre_locks("rw,localflock,user_xattr"));
    assert_false(filesystem_lustre_locks("rw,noflock"));
    assert_false(filesystem_lustre_locks("rw"));
    assert_true(filesystem_nfs_locks("rw,vers=4.2,local_lock=none"));
    assert_true(filesystem_nfs_locks("rw,vers=3,local_lock=flock"));
    assert_false(filesystem_nfs_locks("rw,vers=3,nolock,proto=tcp"));
    assert_false(filesystem_nfs_locks("rw,local_lock=all"));
    assert_false(filesystem_nfs_locks("rw,local_lock=posix,addr=x"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_layouts_are_read),
        cmocka_unit_test(a_layout_cut_short_is_refused),
        cmocka_unit_test(mount_options_tell_whether_locks_hold),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
