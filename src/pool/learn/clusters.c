/* Traits span orders of magnitude, so distances are between their logarithms, each scaled to a
 * deviation of 1. Seeding is k-means++ (Arthur and Vassilvitskii, 2007). */
#include "pool/learn/clusters.h"

#include <stdio.h>

#include "common/memory.h"
#include "common/text.h"
#include "common/units.h"

enum {
    RESTARTS = 12,
    MOST_ROUNDS = 100
};

enum trait {
    READS,
    WRITES,
    LOCALITY,
    SIZE
};

/* Added before taking logarithms: smaller differences are noise. */
static const double SLIGHT_USE = 0.002, SLIGHT_LOCALITY = 0.04;

/* A radius reaches so far beyond this share of its cluster's windows. */
static const double RADIUS_SHARE = 0.99, RADIUS_MARGIN = 1.25;

/* Keep windows that are all alike from causing a division by 0. */
static const double LEAST_SPREAD = 0.05, LEAST_RADIUS = 0.25;

static const double LARGE_BYTES = 32 * KIB, LOCAL_ENTROPY = 0.9;

struct point {
    double at[TRAIT_COUNT];
};

static struct point logarithms(const struct traits *traits)
{
    return (struct point){ { [READS] = log(traits->read_use + SLIGHT_USE),
                             [WRITES] = log(traits->write_use + SLIGHT_USE),
                             [LOCALITY] = log(1 - traits->address_entropy + SLIGHT_LOCALITY),
                             [SIZE] = log(traits->request_bytes + 1) } };
}

static struct point scaled(const struct clusters *clusters, const struct traits *traits)
{
    struct point point = logarithms(traits);

    for (int t = 0; t < TRAIT_COUNT; t++)
        point.at[t] = (point.at[t] - clusters->means[t]) / clusters->spreads[t];
    return point;
}

static void fit_scales(struct clusters *clusters, const struct traits *windows, int64_t count)
{
    for (int t = 0; t < TRAIT_COUNT; t++) {
        double sum = 0, squares = 0;

        for (int64_t i = 0; i < count; i++) {
            double value = logarithms(&windows[i]).at[t];

            sum += value;
            squares += value * value;
        }
        double mean = sum / (double)count;

        clusters->means[t] = mean;
        clusters->spreads[t] = fmax(LEAST_SPREAD, sqrt(squares / (double)count - mean * mean));
    }
}

/* Among the first `count` centres. `square` gets the square of the distance. */
static int nearest(const struct clusters *clusters, int count, const struct point *point,
                   double *square)
{
    int best = 0;

    *square = INFINITY;
    for (int c = 0; c < count; c++) {
        double sum = 0;

        for (int t = 0; t < TRAIT_COUNT; t++)
            sum += pow(point->at[t] - clusters->at[c].centre[t], 2);
        if (sum < *square) {
            *square = sum;
            best = c;
        }
    }
    return best;
}

/* One pass draws each centre, with chances in proportion to the squares. */
static void seed_centres(struct clusters *clusters, const struct point *points, int64_t count,
                         struct random_stream *stream)
{
    for (int c = 0; c < CLUSTERS; c++) {
        int64_t chosen = random_below(stream, count);
        double total = 0, square;

        for (int64_t i = 0; c > 0 && i < count; i++) {
            nearest(clusters, c, &points[i], &square);
            total += square;
            if (random_uniform(stream) * total < square)
                chosen = i;
        }
        memcpy(clusters->at[c].centre, &points[chosen], sizeof(*points));
    }
}

/* Returns the sum of squares from before the move. */
static double move_centres(struct clusters *clusters, const struct point *points, int64_t count)
{
    double sums[CLUSTERS][TRAIT_COUNT] = { 0 }, members[CLUSTERS] = { 0 }, total = 0, square;

    for (int64_t i = 0; i < count; i++) {
        int c = nearest(clusters, CLUSTERS, &points[i], &square);

        total += square;
        members[c]++;
        for (int t = 0; t < TRAIT_COUNT; t++)
            sums[c][t] += points[i].at[t];
    }
    for (int c = 0; c < CLUSTERS; c++)
        for (int t = 0; t < TRAIT_COUNT && members[c] > 0; t++)
            clusters->at[c].centre[t] = sums[c][t] / members[c];
    return total;
}

static double settle_centres(struct clusters *clusters, const struct point *points, int64_t count)
{
    double total = INFINITY;

    for (int round = 0; round < MOST_ROUNDS; round++) {
        double before = total;

        total = move_centres(clusters, points, count);
        if (total >= before)
            break;
    }
    return total;
}

static double radius_of(const struct clusters *clusters, int cluster, const struct point *points,
                        int64_t count)
{
    double *squares = weir_new(double, count), square;
    int64_t members = 0;

    for (int64_t i = 0; i < count; i++)
        if (nearest(clusters, CLUSTERS, &points[i], &square) == cluster)
            squares[members++] = square;
    qsort(squares, members, sizeof(*squares), weir_compare_doubles);
    square = squares[(int64_t)(RADIUS_SHARE * (double)members)];
    free(squares);
    return fmax(LEAST_RADIUS, RADIUS_MARGIN * sqrt(square));
}

static const char *name_of(const struct clusters *clusters, const double *centre)
{
    struct point border = scaled(clusters, &(struct traits){ .address_entropy = LOCAL_ENTROPY,
                                                             .request_bytes = LARGE_BYTES });

    if (centre[SIZE] >= border.at[SIZE])
        return "bandwidth";
    return centre[LOCALITY] < border.at[LOCALITY] ? "latency" : "local latency";
}

/* A cluster starts with its name. */
static int by_name(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void name_clusters(struct clusters *clusters)
{
    for (int c = 0; c < CLUSTERS; c++) {
        const char *name = name_of(clusters, clusters->at[c].centre);
        int number = 1;

        for (int earlier = 0; earlier < c; earlier++)
            number += strcmp(name, name_of(clusters, clusters->at[earlier].centre)) == 0;
        if (number > 1)
            snprintf(clusters->at[c].name, sizeof(clusters->at[c].name), "%.20s %c", name,
                     '0' + number);
        else
            strcpy(clusters->at[c].name, name);
    }
    qsort(clusters->at, CLUSTERS, sizeof(*clusters->at), by_name);
}

void clusters_fit(struct clusters *clusters, const struct traits *windows, int64_t count,
                  struct random_stream *stream)
{
    struct point *points = weir_new(struct point, count);
    double least = INFINITY;

    memset(clusters, 0, sizeof(*clusters));
    fit_scales(clusters, windows, count);
    for (int64_t i = 0; i < count; i++)
        points[i] = scaled(clusters, &windows[i]);
    for (int restart = 0; restart < RESTARTS; restart++) {
        struct clusters attempt = *clusters;

        seed_centres(&attempt, points, count, stream);
        double total = settle_centres(&attempt, points, count);

        if (total < least) {
            least = total;
            *clusters = attempt;
        }
    }
    name_clusters(clusters);
    for (int c = 0; c < CLUSTERS; c++)
        clusters->at[c].radius = radius_of(clusters, c, points, count);
    free(points);
}

int clusters_find(const struct clusters *clusters, const struct traits *traits, double *distance)
{
    struct point point = scaled(clusters, traits);
    double square;
    int cluster = nearest(clusters, CLUSTERS, &point, &square);
    double radii = sqrt(square) / clusters->at[cluster].radius;

    if (distance)
        *distance = radii;
    return radii <= 1 ? cluster : -1;
}

static json_t *point_to_json(const double *at)
{
    return json_pack("[ffff]", at[READS], at[WRITES], at[LOCALITY], at[SIZE]);
}

static bool point_from_json(json_t *json, double *at)
{
    return json_unpack(json, "[FFFF!]", &at[READS], &at[WRITES], &at[LOCALITY], &at[SIZE]) == 0;
}

json_t *clusters_to_json(const struct clusters *clusters)
{
    json_t *kinds = json_array();

    for (int c = 0; c < CLUSTERS; c++)
        json_array_append_new(kinds,
                              json_pack("{ss so sf sf}", "name", clusters->at[c].name, "centre",
                                        point_to_json(clusters->at[c].centre), "radius",
                                        clusters->at[c].radius, "alpha", clusters->at[c].alpha));
    return json_pack("{so so so}", "means", point_to_json(clusters->means), "spreads",
                     point_to_json(clusters->spreads), "kinds", kinds);
}

static bool kind_from_json(json_t *json, struct clusters *clusters, int c)
{
    const char *name;
    json_t *centre;

    if (json_unpack(json, "{ss so sF sF}", "name", &name, "centre", &centre, "radius",
                    &clusters->at[c].radius, "alpha", &clusters->at[c].alpha) < 0 ||
        strlen(name) >= sizeof(clusters->at[c].name))
        return false;
    strcpy(clusters->at[c].name, name);
    weir_text_defuse(clusters->at[c].name);
    return point_from_json(centre, clusters->at[c].centre) && clusters->at[c].radius >= 0 &&
           clusters->at[c].alpha >= 0 && clusters->at[c].alpha <= 1;
}

/* Zeros pass, as an untrained model has them. Every workload is then new. */
bool clusters_from_json(const json_t *json, struct clusters *clusters)
{
    const json_t *kinds = json_object_get(json, "kinds");

    memset(clusters, 0, sizeof(*clusters));
    bool sound = json_array_size(kinds) == CLUSTERS &&
                 point_from_json(json_object_get(json, "means"), clusters->means) &&
                 point_from_json(json_object_get(json, "spreads"), clusters->spreads);

    for (int c = 0; c < CLUSTERS && sound; c++)
        sound = kind_from_json(json_array_get(kinds, c), clusters, c);
    return sound;
}
