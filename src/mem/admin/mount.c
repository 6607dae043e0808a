/* Nothing is cached between calls, since jobs replace files while this serves them. */
#define FUSE_USE_VERSION 31

#include "mem/admin/mount.h"

#include <errno.h>
#include <fuse.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "mem/admin/status.h"
#include "mem/client/file.h"

struct mount {
    struct cluster *cluster;
    char folder[PATH_MAX];
};

static struct mount *own_mount(void)
{
    return fuse_get_context()->private_data;
}

/* What follows `folder` and a slash in `path`; or NULL. */
static const char *below(const char *folder, const char *path)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

/* A file whose PATH lies below the mount would have this process wait for itself. */
static bool find_file(const char *path, struct head *head)
{
    struct global_state global = { 0 };
    struct backing_mark backing;
    bool found =
        !below(own_mount()->folder, path) &&
        global_state_take(own_mount()->cluster, (struct mem_ticket){ backing_key(path), 0 }, 0,
                          &global, NULL) == 0 &&
        global.head.version != 0 && backing_inspect(path, &backing, NULL, NULL) == 0 &&
        (global.flushing || global_state_condition(&global, &backing) == CONDITION_SOUND);

    *head = global.head;
    global_state_release(&global);
    return found;
}

static bool has_files_below(const char *folder)
{
    path_list paths;
    bool found = strcmp(folder, "/") == 0;

    status_list(own_mount()->cluster, &paths, NULL);
    WEIR_EACH (path, &paths)
        found |= below(folder, *path) != NULL;
    status_release_list(&paths);
    return found;
}

static struct mem_file *file_of(const struct fuse_file_info *info)
{
    return (struct mem_file *)(uintptr_t)info->fh;
}

static int on_getattr(const char *path, struct stat *status, struct fuse_file_info *info)
{
    const struct node *node = own_mount()->cluster->node;
    struct head head;

    /* Later jobs use a new store, of which this process knows nothing. */
    if (node && node_is_wiped(node)) {
        fuse_exit(fuse_get_context()->fuse);
        return -ESTALE;
    }
    *status = (struct stat){ .st_mode = S_IFDIR | 0500,
                             .st_nlink = 1,
                             .st_uid = geteuid(),
                             .st_gid = getegid(),
                             .st_blksize = FRAGMENT_BYTES };
    if (info && info->fh) {
        head = file_of(info)->ref.file->file.head;
        if (mem_get_size(file_of(info), &head.size, NULL) < 0)
            return -ESTALE;
    } else if (!find_file(path, &head)) {
        return has_files_below(path) ? 0 : -ENOENT;
    }
    status->st_mode = S_IFREG | (head.mode & 0777) | S_IRUSR;
    status->st_size = head.size;
    status->st_blocks = divide_up(head.size, S_BLKSIZE);
    status->st_mtim = status->st_ctim = status->st_atim = weir_timespec(head.version);
    return 0;
}

static int on_readdir(const char *folder, void *buffer, fuse_fill_dir_t fill, off_t offset,
                      struct fuse_file_info *info, enum fuse_readdir_flags flags)
{
    char name[PATH_MAX], last_folder[PATH_MAX] = "";
    path_list paths;
    struct head head;
    int rc = status_list(own_mount()->cluster, &paths, NULL);

    (void)offset, (void)info, (void)flags;
    fill(buffer, ".", NULL, 0, 0);
    fill(buffer, "..", NULL, 0, 0);
    WEIR_EACH (path, &paths) {
        const char *rest = below(folder, *path);

        if (!rest)
            continue;
        snprintf(name, sizeof(name), "%.*s", (int)strcspn(rest, "/"), rest);
        if (strchr(rest, '/') ? strcmp(name, last_folder) != 0 : find_file(*path, &head))
            fill(buffer, name, NULL, 0, 0);
        if (strchr(rest, '/'))
            strcpy(last_folder, name);
    }
    status_release_list(&paths);
    return rc;
}

/* The kernel has only a number for the program that asked. */
static int explain(int rc, const struct weir_error *err)
{
    weir_warn("%s", err->text);
    return rc == -EBUSY || rc == -ESTALE || rc == -EACCES || rc == -ENOENT ? rc : -EIO;
}

static int on_open(const char *path, struct fuse_file_info *info)
{
    struct mem_file *file;
    struct weir_error err;
    int rc = mem_open(own_mount()->cluster, path,
                      &(struct mem_options){ O_RDONLY, .leaves_unflushed = true }, &file, &err);

    if (!file)
        return explain(rc == MEM_USE_DISK ? -ESTALE : rc, &err);
    file->passing = true;
    info->fh = (uintptr_t)file;
    return 0;
}

static int on_read(const char *path, char *bytes, size_t size, off_t offset,
                   struct fuse_file_info *info)
{
    struct weir_error err;
    int64_t done;
    int rc = mem_read(file_of(info), bytes, (int64_t)size, offset, &done, &err);

    (void)path;
    return rc < 0 ? explain(rc, &err) : (int)done;
}

static int on_release(const char *path, struct fuse_file_info *info)
{
    (void)path;
    return mem_close(file_of(info), false, NULL);
}

static void *on_init(struct fuse_conn_info *connection, struct fuse_config *config)
{
    (void)connection;
    config->attr_timeout = config->negative_timeout = 0;
    return own_mount();
}

static int run(struct fuse *fuse, const struct cluster *cluster, const char *folder,
               struct weir_error *err)
{
    struct fuse_session *session = fuse_get_session(fuse);

    if (fuse_set_signal_handlers(session) < 0 || fuse_mount(fuse, folder) < 0)
        return weir_fail(err, -EIO,
                         "%.240s: cannot mount: that needs /dev/fuse, and fusermount3 or root",
                         folder);
    weir_warn("serving on %s; end with Ctrl-C or 'fusermount3 -u'", folder);
    int rc = fuse_loop(fuse);

    fuse_unmount(fuse);
    fuse_remove_signal_handlers(session);
    if (cluster->node && node_is_wiped(cluster->node))
        return weir_fail(err, -ESTALE, "%.240s: it has been wiped; start 'weir mem serve' again",
                         cluster->options.folder);
    return rc < 0 ? weir_fail_errno(err, rc, folder, "serve") : 0;
}

int mount_serve(struct cluster *cluster, const char *folder, struct weir_error *err)
{
    static const struct fuse_operations operations = { .init = on_init,
                                                       .getattr = on_getattr,
                                                       .readdir = on_readdir,
                                                       .open = on_open,
                                                       .read = on_read,
                                                       .release = on_release };
    char *words[] = { "weir-mem", "-oro,fsname=weir-mem,subtype=weir", NULL };
    struct fuse_args arguments = FUSE_ARGS_INIT(2, words);
    struct mount mount = { .cluster = cluster };
    struct stat status;

    if (!realpath(folder, mount.folder) || stat(mount.folder, &status) < 0)
        return weir_fail_errno(err, -errno, folder, "mount");
    if (!S_ISDIR(status.st_mode))
        return weir_fail_errno(err, -ENOTDIR, folder, "mount");
    struct fuse *fuse = fuse_new(&arguments, &operations, sizeof(operations), &mount);
    int rc = fuse ? run(fuse, cluster, mount.folder, err) : mem_no_memory(err);

    if (fuse)
        fuse_destroy(fuse);
    fuse_opt_free_args(&arguments);
    return rc;
}
