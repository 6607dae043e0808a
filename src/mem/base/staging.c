#include "mem/base/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/staging.h"
#include "common/whole.h"
#include "mem/base/codec.h"

static const char *name_of(const char *path, const struct head *head, uint32_t round,
                           char name[2 * PATH_MAX])
{
    sprintf(name, "%.*s/" WEIR_STAGING_FORMAT, (int)(strrchr(path, '/') - path), path,
            head->staging, round);
    return name;
}

int staging_read(const char *path, const struct head *head, uint32_t round, struct member fragment,
                 char *bytes, struct weir_error *err)
{
    char name[2 * PATH_MAX];
    int fd = open(name_of(path, head, round, name), O_RDONLY | O_CLOEXEC);
    int64_t done =
        fd < 0 ? -errno
               : weir_read_whole(fd, bytes, fragment.length, fragment_start(fragment.index));

    if (fd >= 0)
        close(fd);
    if (done < 0 && done != -ENOENT)
        return weir_fail_errno(err, (int)done, name, "read");
    if (done < fragment.length || codec_sum(0, bytes, done) != fragment.sum)
        return weir_fail(err, -EBADMSG, "%.240s: cannot read: a spilled fragment is gone", name);
    return 0;
}

void staging_remove(const char *path, const struct head *head)
{
    char name[2 * PATH_MAX];

    for (uint32_t round = head->flushed_round + 1; head->staging && round <= head->round; round++)
        unlink(name_of(path, head, round, name));
}
