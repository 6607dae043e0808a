#include "logs/read/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/folder.h"
#include "common/memory.h"
#include "common/units.h"
#include "common/whole.h"

/* Larger inputs are mapped, from their own file or from a temporary one. */
#define IN_MEMORY_BYTES (32 * MIB)
/* A mapping that fails to read is fatal, so a log without its traces is read up to this size. */
#define UNTRACED_IN_MEMORY_BYTES (1 * GIB)
#define FREE_MEMBER_BYTES (64 * MIB)
#define FREE_FILE_BYTES (256 * MIB)

enum {
    DEEPEST = 8,
    /* An archive of logs that are nearly alike shrinks far more than any one log. */
    MOST_FILE_INFLATION = 5000,
    BLOCK_BYTES = 65536
};

static const char BOMB[] = "it inflates far more than any real log does";

struct walk {
    input_visitor *visit;
    void *context;
    int64_t allowance, visited;
    bool stopped, is_mapped;
    int error; /* of this machine and not of the file, so that another try may do better */
};

struct content {
    unsigned char *start;
    int64_t size, capacity;
    FILE *spool;
    bool mapped;
};

static void content_release(struct content *content)
{
    if (content->mapped)
        munmap(content->start, content->size);
    else
        free(content->start);
    if (content->spool)
        fclose(content->spool);
}

static struct darshan_bytes bytes_of(const struct content *content)
{
    return (struct darshan_bytes){ content->start, content->size };
}

static bool content_map(struct content *content, int fd, int64_t size)
{
    void *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

    free(content->start);
    content->mapped = start != MAP_FAILED;
    content->start = content->mapped ? start : NULL;
    content->size = content->mapped ? size : 0;
    return content->mapped;
}

bool unpack_is_container(struct darshan_bytes start)
{
    static const struct {
        const char *magic;
        int at;
    } kinds[] = { { "\x1f\x8b", 0 },         { "BZh", 0 },
                  { "\3757zXZ", 0 },         { "(\xb5/\xfd", 0 },
                  { "\x04\x22\x4d\x18", 0 }, { "PK\3\4", 0 },
                  { "ustar", 257 } };

    for (int i = 0; i < WEIR_COUNT_OF(kinds); i++)
        if (start.size >= kinds[i].at + (int64_t)strlen(kinds[i].magic) &&
            memcmp(start.start + kinds[i].at, kinds[i].magic, strlen(kinds[i].magic)) == 0)
            return true;
    return false;
}

static bool is_readable(enum darshan_form form)
{
    return form != DARSHAN_FORM_OTHER && form != DARSHAN_FORM_UNFINISHED;
}

static void offer(struct walk *walk, const char *path, struct darshan_bytes bytes,
                  const char *damage)
{
    struct input input = { path, darshan_recognise(bytes), bytes, damage, walk->is_mapped };

    if (damage && !is_readable(input.form))
        input.form = DARSHAN_FORM_OTHER;
    walk->visited++;
    walk->stopped = walk->stopped || walk->error || !walk->visit(walk->context, &input);
}

/* A loop over darshan-parser leaves the texts of many logs in one file. */
static void offer_each(struct walk *walk, const char *path, struct darshan_bytes bytes,
                       const char *damage)
{
    const size_t key_bytes = strlen(DARSHAN_TEXT_KEY);
    const unsigned char *end = bytes.start + bytes.size, *next = NULL;
    char *numbered = weir_copy(path);

    if (bytes.start && darshan_recognise(bytes) == DARSHAN_FORM_TEXT)
        next = memmem(bytes.start, bytes.size, DARSHAN_TEXT_KEY, key_bytes);
    for (int64_t number = 2;
         next && !walk->stopped &&
         (next = memmem(next + 1, end - next - 1, DARSHAN_TEXT_KEY, key_bytes));) {
        if (next[-1] != '\n' && next[-1] != '\r' && next[-1] != 0xbf) /* the last of a BOM */
            continue;
        offer(walk, numbered, (struct darshan_bytes){ bytes.start, next - bytes.start }, NULL);
        bytes = (struct darshan_bytes){ next, end - next };
        free(numbered);
        numbered = weir_print("%s#%lld", path, (long long)number++);
    }
    offer(walk, numbered, bytes, damage);
    free(numbered);
}

static const char *complaint_of(struct walk *walk, struct archive *archive)
{
    int error = archive_errno(archive);

    if (error > 0 && error != EILSEQ && error != EINVAL && error != ENOMEM)
        walk->error = error;
    return archive_error_string(archive) ? archive_error_string(archive) : "it is corrupt";
}

static FILE *open_spool(void)
{
    char *path = weir_print("%s/weir-XXXXXX", weir_temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd >= 0)
        unlink(path);
    free(path);
    return fd < 0 ? NULL : fdopen(fd, "w+");
}

static bool spill(struct content *content)
{
    size_t size = content->size;

    content->size = 0;
    return (content->spool || (content->spool = open_spool())) &&
           fwrite(content->start, 1, size, content->spool) == size && fflush(content->spool) == 0;
}

/* Stops early if the first bytes are of no interest. Returns the damage, or NULL. */
static const char *load_member(struct walk *walk, struct archive *archive, struct content *content,
                               bool *fatal)
{
    int64_t first_stored = archive_filter_bytes(archive, -1), total = 0;
    const char *damage = NULL;

    for (la_ssize_t got = 1; got > 0 && !walk->error;) {
        bool sniffed = total >= DARSHAN_SNIFFED_BYTES;

        content->start =
            weir_grow(content->start, &content->capacity, content->size + BLOCK_BYTES, 1);
        if ((got = archive_read_data(archive, content->start + content->size, BLOCK_BYTES)) < 0)
            damage = complaint_of(walk, archive);
        *fatal = got == ARCHIVE_FATAL;
        content->size += max64(got, 0);
        total += max64(got, 0);
        if ((walk->allowance -= max64(got, 0)) < 0 ||
            total > FREE_MEMBER_BYTES + DARSHAN_MOST_INFLATION *
                                            (archive_filter_bytes(archive, -1) - first_stored)) {
            content->size = 0;
            *fatal = true;
            return BOMB;
        }
        if (!sniffed && total >= DARSHAN_SNIFFED_BYTES && !unpack_is_container(bytes_of(content)) &&
            !is_readable(darshan_recognise(bytes_of(content))))
            break;
        if ((content->size >= IN_MEMORY_BYTES || (content->spool && got <= 0)) && !spill(content))
            walk->error = errno;
    }
    if (content->spool && !walk->error &&
        !content_map(content, fileno(content->spool), ftell(content->spool)))
        walk->error = errno;
    return damage;
}

static struct archive *create_reader(void)
{
    struct archive *archive = weir_need(archive_read_new());

    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    return archive;
}

static void walk_archive(struct walk *walk, struct archive *archive, int rc, const char *path,
                         int depth);

/* Returns whether the archive can be read on. */
static bool walk_member(struct walk *walk, struct archive *archive, const char *path, int depth)
{
    struct content content = { 0 };
    bool fatal = false;
    const char *damage = load_member(walk, archive, &content, &fatal);

    if (!unpack_is_container(bytes_of(&content))) {
        walk->is_mapped = content.mapped;
        offer_each(walk, path, bytes_of(&content), damage);
    } else if (depth == DEEPEST) {
        offer(walk, path, bytes_of(&content), "its archives are nested more than 8 deep");
    } else {
        struct archive *inner = create_reader();

        walk_archive(walk, inner, archive_read_open_memory(inner, content.start, content.size),
                     path, depth + 1);
    }
    content_release(&content);
    return !fatal;
}

static const char *member_name(struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "?";

    while (strncmp(name, "./", 2) == 0 || name[0] == '/')
        name++;
    return name;
}

static void walk_archive(struct walk *walk, struct archive *archive, int rc, const char *path,
                         int depth)
{
    static const struct darshan_bytes no_log = { (const unsigned char *)"?", 1 };
    int64_t visited_before = walk->visited;
    struct archive_entry *entry;
    bool sound = true;

    while (rc >= ARCHIVE_WARN && sound && !walk->stopped &&
           (rc = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF && rc >= ARCHIVE_WARN) {
        bool alone = archive_format(archive) == ARCHIVE_FORMAT_RAW;
        char *inner = alone ? weir_copy(path) : weir_print("%s/%s", path, member_name(entry));
        int64_t allowance = walk->allowance;

        if ((walk->allowance -= 512) < 0 || archive_entry_size(entry) > allowance) {
            offer(walk, inner, no_log, BOMB);
            sound = false;
        } else if (archive_entry_filetype(entry) == AE_IFREG) {
            sound = walk_member(walk, archive, inner, depth);
            /* Skipping a member costs as much as reading it. */
            walk->allowance = min64(walk->allowance, allowance - archive_entry_size(entry));
        } else if (archive_entry_filetype(entry) != AE_IFDIR) {
            offer(walk, inner, no_log, NULL);
        }
        free(inner);
        if (alone)
            break;
        if (!sound)
            offer(walk, path, no_log, "whatever follows a damaged member cannot be read");
    }
    if (rc < ARCHIVE_WARN)
        offer(walk, path, no_log, complaint_of(walk, archive));
    else if (walk->visited == visited_before)
        offer(walk, path, no_log, NULL);
    archive_read_free(archive);
}

/* Reads on up to `end`, or to the end of the file. */
static int read_up_to(int fd, int64_t end, struct content *content)
{
    int64_t got =
        weir_read_whole(fd, content->start + content->size, end - content->size, content->size);

    if (got < 0)
        return (int)got;
    content->size += got;
    return 0;
}

/* `content` holds its first bytes. The room of a trace that is passed over stays untouched. */
static int load_file(int fd, int64_t size, bool with_traces, struct content *content)
{
    bool summarised = !with_traces && darshan_recognise(bytes_of(content)) == DARSHAN_FORM_BINARY;
    struct darshan_extent traces[2] = { 0 };
    int rc = 0;

    if (summarised && size > BLOCK_BYTES)
        darshan_find_traces(bytes_of(content), traces);
    if (size > (summarised ? UNTRACED_IN_MEMORY_BYTES : IN_MEMORY_BYTES))
        return content_map(content, fd, size) ? 0 : -errno;
    content->start = weir_grow(content->start, &content->capacity, size, 1);
    for (const struct darshan_extent *t = traces; t < traces + 2 && rc == 0; t++)
        if (t->offset < (uint64_t)size && t->size <= size - t->offset) {
            rc = read_up_to(fd, max64((int64_t)t->offset, content->size), content);
            if (content->size >= (int64_t)t->offset)
                content->size = max64(content->size, (int64_t)(t->offset + t->size));
        }
    return rc < 0 ? rc : read_up_to(fd, size, content);
}

int unpack_file(const char *path, bool with_traces, input_visitor *visit, void *context)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct content content = { 0 };
    struct stat status = { 0 };
    int rc = fd < 0 || fstat(fd, &status) < 0 ? -errno : 0;
    struct walk walk = { visit, context, .allowance = FREE_FILE_BYTES };

    if (rc == 0 && !S_ISREG(status.st_mode))
        rc = S_ISDIR(status.st_mode) ? -EISDIR : -ESPIPE;
    content.start = weir_grow(NULL, &content.capacity, DARSHAN_SNIFFED_BYTES, 1);
    if (rc == 0)
        rc = read_up_to(fd, min64(status.st_size, DARSHAN_SNIFFED_BYTES), &content);
    if (rc == 0 && unpack_is_container(bytes_of(&content))) {
        struct archive *archive = create_reader();

        walk.allowance += MOST_FILE_INFLATION * min64(status.st_size, INT64_C(1) << 48);
        walk_archive(&walk, archive, archive_read_open_fd(archive, fd, BLOCK_BYTES), path, 1);
    } else if (rc == 0 && (!is_readable(darshan_recognise(bytes_of(&content))) ||
                           (rc = load_file(fd, status.st_size, with_traces, &content)) == 0)) {
        walk.is_mapped = content.mapped;
        offer_each(&walk, path, bytes_of(&content), NULL);
    }
    content_release(&content);
    if (fd >= 0)
        close(fd);
    return rc < 0 ? rc : -walk.error;
}
