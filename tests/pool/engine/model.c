#include "pool/engine/model.h"

#include <inttypes.h>

void model_expect(const struct block_model *model, int64_t found, int64_t known, int64_t later_from)
{
    if (found != max64(known, 0) && (found ? found : model->last_trim) < later_from)
        fail_msg("a block has version %" PRId64 ", not %" PRId64 " or one from %" PRId64 " on",
                 found, known, later_from);
}

void model_expect_read(const struct block_model *model, int64_t found, int64_t then)
{
    model_expect(model, found, then, then == model->durable ? model->later_from : llabs(then) + 1);
}

void model_read(struct rig *rig, const struct tenant *tenant, uint32_t view,
                int64_t versions[MOST_BLOCKS])
{
    struct volume *volume = rig_volume(rig, tenant->name);

    for (int64_t block = 0; block < tenant->blocks; block += RIG_MOST_BLOCKS) {
        struct parcel *parcel = parcel_create(volume, REQUEST_READ, block,
                                              min64(RIG_MOST_BLOCKS, tenant->blocks - block), 0);

        parcel->request.view = view;
        parcel->origin_id = tenant->origin_id;
        engine_submit(volume, &parcel->request);
        while (!parcel->done || parcel_retry(parcel, volume))
            if (!parcel->done)
                assert_true(events_step(&rig->events, INT64_MAX));
        assert_int_equal(parcel->request.error, 0);
        assert_int_equal(request_verify(&parcel->request), -1);
        for (int64_t i = 0; i < parcel->request.blocks; i++)
            versions[block + i] = parcel_version(parcel, i);
        parcel_destroy(parcel);
    }
}
