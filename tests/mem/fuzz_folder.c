/* Whatever a node's table holds, a file reads right, or not at all. */
#define FUZZ_ROUNDS 3000
#include "fuzz.h"

#include <fcntl.h>
#include <unistd.h>

#include "mem/admin/status.h"
#include "mem/folders.h"
#include "mem/site.h"

enum {
    TABLE_BYTES = 3072 /* the input is its start */
};

static const char TEXT[] = "unflushed";
static char root[] = "/dev/shm/weir-test-XXXXXX", path[64], table[128], fragments[128];
static struct settings settings;
static uint8_t sound[TABLE_BYTES];

static void put(const char *name, const void *bytes, size_t size)
{
    int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);

    if (write(fd, bytes, size) != (ssize_t)size)
        abort();
    close(fd);
}

static void get(const char *name, void *bytes, size_t size)
{
    int fd = open(name, O_RDONLY);

    if (read(fd, bytes, size) != (ssize_t)size)
        abort();
    close(fd);
}

static void clean_up(void)
{
    remove_tree(root);
}

static void prepare(void)
{
    struct transfer transfer = { DIRECTION_WRITE, selection_contiguous(0, sizeof(TEXT)),
                                 selection_contiguous((intptr_t)TEXT, sizeof(TEXT)) };
    struct mem_options options = { O_WRONLY | O_CREAT, .writeback = WRITEBACK_NEVER };
    struct mem_file *file;
    int64_t done;

    if (!mkdtemp(root))
        abort();
    atexit(clean_up);
    sprintf(path, "%s/data.bin", root);
    weir_options_reset(settings_options, &settings);
    strcpy(settings.mem_dir, root);
    struct cluster *node = site_open_host(&settings, 1);

    if (mem_open(node, path, &options, &file, NULL) != 0 ||
        mem_transfer(file, &transfer, &done, NULL) < 0 || !mem_finish(node))
        abort();
    sprintf(table, "%.64s/table", node->options.folder);
    sprintf(fragments, "%.64s/fragments", node->options.folder);
    site_close_host(node);
    get(table, sound, TABLE_BYTES);
}

static int whole_reads;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    char found[sizeof(TEXT) + 1];
    struct mem_file *file;
    struct status status;
    int64_t done;

    if (!path[0])
        prepare();
    put(table, bytes, size_bytes);
    put(fragments, TEXT, sizeof(TEXT));
    if (truncate(fragments, FRAGMENT_BYTES) < 0)
        abort();
    struct cluster *node = site_open_host(&settings, 1);

    status_take(node, path, true, &status, NULL);
    global_state_release(&status.global);
    if (mem_open(node, path, &(struct mem_options){ 0 }, &file, NULL) == 0 &&
        mem_read(file, found, sizeof(found), 0, &done, NULL) == 0) {
        if (done != sizeof(TEXT) || memcmp(found, TEXT, sizeof(TEXT)) != 0)
            abort();
        whole_reads++;
    }
    mem_finish(node);
    site_close_host(node);
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(void)
{
    prepare();
    damage_and_parse(sound, sizeof(sound));
    return whole_reads == 0;
}
#endif
