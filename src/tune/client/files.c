/* A device's files are spread over three places, differently in each release and by each vendor,
 * so every file is looked for in all three. */
#include "tune/client/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fail.h"

enum place {
    PLACE_SYS,
    PLACE_PROC,
    PLACE_DEBUG,
    PLACES
};

static const char *const PLACE_PATHS[PLACES] = { "sys/fs/lustre", "proc/fs/lustre",
                                                 "sys/kernel/debug/lustre" };

struct files {
    int root_fd;
    enum place last_found[DEVICE_KINDS][NODE_FILES];
};

static int open_file(struct files *files, const struct device *device, enum node_file file,
                     int flags)
{
    enum place *last = &files->last_found[device->kind][file];
    char path[NAME_MAX];
    int rc = -ENOENT;

    for (int i = 0; i < PLACES; i++) {
        enum place place = (*last + i) % PLACES;

        snprintf(path, sizeof(path), "%s/%s/%s/%s", PLACE_PATHS[place],
                 node_kind_names[device->kind], device->name, node_file_names[file]);
        int fd = openat(files->root_fd, path, flags | O_CLOEXEC | O_NONBLOCK);

        if (fd >= 0) {
            *last = place;
            return fd;
        }
        rc = errno == ENOENT ? rc : -errno;
    }
    return rc;
}

static int list_folder(const struct files *files, enum place place, enum device_kind kind,
                       device_list *devices)
{
    char path[NAME_MAX];

    snprintf(path, sizeof(path), "%s/%s", PLACE_PATHS[place], node_kind_names[kind]);
    int fd = openat(files->root_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return errno == ENOENT || errno == EACCES || errno == ENOTDIR ? 0 : -errno;
    DIR *folder = weir_need(fdopendir(fd));

    for (struct dirent *entry; (entry = readdir(folder));)
        node_offer(devices, kind, entry->d_name);
    closedir(folder);
    return 0;
}

static int files_list(void *self, device_list *devices)
{
    int rc = 0;

    for (int place = 0; place < PLACES && rc == 0; place++)
        for (int kind = 0; kind < DEVICE_KINDS && rc == 0; kind++)
            rc = list_folder(self, place, kind, devices);
    return rc;
}

static int files_read(void *self, const struct device *device, enum node_file file, char *text,
                      int size)
{
    int fd = open_file(self, device, file, O_RDONLY), length = 0;
    ssize_t got = 0;

    if (fd < 0)
        return fd;
    while (length < size && (got = read(fd, text + length, size - length)) > 0)
        length += (int)got;
    length = got < 0 ? -errno : length;
    close(fd);
    return length;
}

static int files_write(void *self, const struct device *device, enum node_file knob, int64_t value)
{
    int fd = open_file(self, device, knob, O_WRONLY);
    char text[24];

    if (fd < 0)
        return fd;
    int length = snprintf(text, sizeof(text), "%" PRId64 "\n", value);
    int rc = write(fd, text, length) < 0 ? -errno : 0;

    /* Only a copy has a length. Cutting it afterwards means that no kill leaves it empty. */
    if (rc == 0 && ftruncate(fd, length) < 0)
        errno = 0;
    close(fd);
    return rc;
}

static void files_close(void *self)
{
    struct files *files = self;

    close(files->root_fd);
    free(files);
}

static const struct node_ops FILES_OPS = { files_list, files_read, files_write, files_close };

int files_open(const char *root, struct node *node, struct weir_error *err)
{
    int fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool found = false;

    if (fd < 0)
        return weir_fail_errno(err, -errno, root, "look for Lustre");
    for (int place = 0; place < PLACES; place++)
        found |= faccessat(fd, PLACE_PATHS[place], F_OK, 0) == 0;
    if (!found) {
        close(fd);
        return weir_fail(err, -ENOENT,
                         "no Lustre client: %.200s has neither %s nor %s; mount a Lustre file "
                         "system, or try 'weir tune sim'",
                         root, PLACE_PATHS[PLACE_SYS], PLACE_PATHS[PLACE_PROC]);
    }
    struct files *files = weir_new(struct files, 1);

    files->root_fd = fd;
    *node = (struct node){ .ops = &FILES_OPS, .self = files };
    return 0;
}

int files_check_knobs(const struct node *node, struct weir_error *err)
{
    device_list devices = { 0 };
    int rc = 0;

    node_list(node, &devices);
    WEIR_EACH (device, &devices)
        if (device->kind == DEVICE_OSC &&
            (rc = open_file(node->self, device, KNOB_IN_FLIGHT, O_WRONLY)) >= 0) {
            rc = close(rc);
            break;
        }
    free(devices.at);
    if (rc == -EACCES)
        return weir_fail(err, rc, "only root may change Lustre's settings; run this as root");
    return rc < 0 ? weir_fail_errno(err, rc, node_file_names[KNOB_IN_FLIGHT], "write") : 0;
}
