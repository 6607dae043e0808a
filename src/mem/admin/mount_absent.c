#include <errno.h>

#include "common/fail.h"
#include "mem/admin/mount.h"

int mount_serve(struct cluster *cluster, const char *folder, struct weir_error *err)
{
    (void)cluster;
    return weir_fail(err, -ENOSYS, "%.240s: cannot mount: Weir was built without libfuse3", folder);
}
