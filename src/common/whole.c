#include "common/whole.h"

#include <errno.h>
#include <unistd.h>

int64_t weir_read_whole(int fd, void *bytes, int64_t size, int64_t offset)
{
    int64_t done = 0;

    for (ssize_t step = 1; done < size && step != 0; done += step > 0 ? step : 0)
        if ((step = pread(fd, (char *)bytes + done, size - done, offset + done)) < 0 &&
            errno != EINTR)
            return -errno;
    return done;
}

int weir_write_whole(int fd, const void *bytes, int64_t size, int64_t offset)
{
    for (int64_t done = 0, step; done<size; done += step> 0 ? step : 0) {
        step = pwrite(fd, (const char *)bytes + done, size - done, offset + done);
        if (step == 0 || (step < 0 && errno != EINTR))
            return step == 0 ? -EIO : -errno;
    }
    return 0;
}
