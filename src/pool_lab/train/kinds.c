#include "pool_lab/train/kinds.h"

#include "pool/engine/settings.h"
#include "pool_lab/train/curriculum.h"
#include "pool_lab/train/profile.h"

enum {
    GENERATED_WINDOWS = 160 * FAMILIES,
    OWN_WINDOWS = GENERATED_WINDOWS / 2
};

/* A kind must hold on volumes of many sizes, and whether a job is held back or has loans. */
static struct traits draw_window(const struct tenant *tenant, struct random_stream *stream)
{
    int parts = tenant->parts ? tenant->parts : CHANNEL_PARTS << random_below(stream, 5);
    struct source_setup setup = profile_setup(parts, random_below(stream, INT32_MAX));
    struct traits window;

    profile_windows(tenant, &setup, random_between(stream, 0.5, 2), &window, 1);
    return window;
}

/* A cluster without windows gets the first tenant. */
static int nearest_window(const struct clusters *clusters, int cluster,
                          const struct traits *windows, int count)
{
    double least = INFINITY, distance;
    int best = 0;

    for (int i = 0; i < count; i++) {
        if (clusters_find(clusters, &windows[i], &distance) == cluster && distance < least) {
            least = distance;
            best = i;
        }
    }
    return best;
}

void kinds_fit(struct clusters *clusters, uint64_t seed, const struct tenant *own, int own_count,
               struct tenant nearest[CLUSTERS])
{
    struct random_stream stream = random_seeded(seed, "kinds");
    int count = GENERATED_WINDOWS + (own_count ? (int)round_up(OWN_WINDOWS, own_count) : 0);
    struct tenant *tenants = weir_new(struct tenant, count);
    struct traits *windows = weir_new(struct traits, count);

    for (int i = 0; i < count; i++) {
        tenants[i] = i >= GENERATED_WINDOWS && own_count ? own[i % own_count]
                                                         : curriculum_tenant(i % FAMILIES, &stream);
        windows[i] = draw_window(&tenants[i], &stream);
    }
    clusters_fit(clusters, windows, count, &stream);
    for (int c = 0; c < CLUSTERS; c++)
        nearest[c] = tenants[nearest_window(clusters, c, windows, count)];
    free(windows);
    free(tenants);
}
