#include "logs/read/unseen.h"

#include "logs/read/grouping.h"

static int64_t shortfall(int64_t moved, int64_t seen, int64_t sharers)
{
    return (double)seen * (double)sharers < 0.9 * (double)moved ? moved - seen : 0;
}

/* Ranks may read the same bytes together, and the file system only once. A file without a record
 * beneath may have one under another name, as on DAOS. */
static int64_t unseen_bytes(const struct digest *digest, int way)
{
    int64_t unseen = 0, unpaired = 0;
    int64_t stored_elsewhere = max64(digest->stored_bytes[way] - digest->staged_bytes[way], 0);

    WEIR_EACH (file, &digest->grouping.files) {
        const struct digest_file *beneath = digest_file(digest, file->id);
        int64_t sharers = way == DARSHAN_READ && file->collective_calls[way] > 0 ? file->ranks : 1;

        if (beneath && beneath->stored) {
            digest_sum(&unseen, shortfall(file->bytes[way], beneath->storage.bytes[way], sharers));
            stored_elsewhere = max64(stored_elsewhere - beneath->storage.bytes[way], 0);
        } else {
            digest_sum(&unpaired, file->bytes[way]);
        }
    }
    return unseen + shortfall(unpaired, stored_elsewhere, 1);
}

static void count_unseen_files(const struct digest *digest, int way)
{
    struct run_side *side = &digest->run->sides[way];

    WEIR_EACH (file, &digest->grouping.files) {
        const struct digest_file *beneath = digest_file(digest, file->id);

        if (file->bytes[way] > 0 && (!beneath || beneath->storage.bytes[way] == 0))
            *(file->ranks > 1 ? &side->shared_files : &side->unique_files) += 1;
    }
}

static void add_side(const struct digest *digest, int way)
{
    struct run *run = digest->run;
    struct run_side *side = &run->sides[way];

    count_unseen_files(digest, way);
    digest_sum(&run->unseen_bytes, side->unseen_bytes);
    side->added_bytes = max64(side->unseen_bytes - digest->staged_bytes[way], 0);
    digest_sum(&side->bytes, side->added_bytes);
    side->calls = max64(side->calls,
                        side->independent_calls + side->collective_calls + side->nonblocking_calls);
    if (side->mpiio_seconds > side->seconds) {
        run->io_seconds += side->mpiio_seconds - side->seconds;
        side->transfer_seconds += side->mpiio_seconds - side->seconds;
        side->seconds = side->mpiio_seconds;
    }
}

void unseen_add(struct digest *digest)
{
    struct run *run = digest->run;

    run->unseen_bytes = 0;
    /* Then it is records that are missing, which its status says. */
    if (run->posix_partial)
        return;
    for (int way = 0; way < 2; way++)
        if ((run->sides[way].unseen_bytes = unseen_bytes(digest, way)) > 0)
            add_side(digest, way);
}
