#include "line/buckets.h"

#include "line/few.h"

/* A gap parts two clusters if it is this much wider than the two beside it on each side, all together. */
static const double WIDE_GAP = 4;

/* Each step of it is monotone even after rounding, which d / (|d| + 1) is not. */
ALWAYS_INLINE float curve(const Cluster *cluster, double x) {
    const float d = (float)((x - cluster->centre) * cluster->per_spread);
    return copysignf(1 - 1 / (fabsf(d) + 1), d);
}

/* Keeps the distinct ones, since a repeated value fills one bucket however many it is given. */
static int sort_probes(double *probes, int taken) {
    sort_few((Records){probes, NULL}, (Records){probes, NULL}, taken);
    int count = 1;
    double previous = probes[0];
    for (int k = 1; k < taken; k++) {
        const double probe = probes[count] = probes[k];
        count += probe > previous;
        previous = probe;
    }
    return count;
}

static Cluster fit_cluster(const double *probes, int size, double least, double most, int first, int count) {
    const double range = most - least, middle_half = probes[size - 1 - size / 4] - probes[size / 4];
    const bool has_tails = middle_half > 0 && range > 4 * middle_half;
    const double spread = has_tails ? middle_half : 8 * range;
    Cluster cluster = {least, probes[size / 2], 1 / spread, .first = first, .count = count};
    cluster.start = curve(&cluster, least);
    cluster.density = (float)count / (curve(&cluster, most) - cluster.start);
    return cluster;
}

/* The first probe of the next cluster, or `size`. */
static int next_cluster(const double *probes, int first, int size) {
    for (int k = first + 3; k + 3 <= size; k++) {
        const double beside = (probes[k - 1] - probes[k - 3]) + (probes[k + 2] - probes[k]);
        if (probes[k] - probes[k - 1] > WIDE_GAP * beside) return k;
    }
    return size;
}

void KERNEL(fit_buckets)(double *probes, int size, double least, double most, int count, BucketMap *map) {
    size = sort_probes(probes, size);
    map->cluster_count = 0;
    for (int first = 0, end; first < size; first = end) {
        const bool may_part = map->cluster_count + 1 < MOST_CLUSTERS && count >= size;
        end = may_part ? next_cluster(probes, first, size) : size;
        const double border = end < size ? probes[end - 1] / 2 + probes[end] / 2 : most;
        const int from = count * first / size, to = count * end / size;
        map->clusters[map->cluster_count++] =
            fit_cluster(probes + first, end - first, least, border, from, to - from);
        least = border;
    }
}

ALWAYS_INLINE Bucket bucket_in(const Cluster *cluster, double x) {
    const float place = fabsf((curve(cluster, x) - cluster->start) * cluster->density);
    const float last = (float)(cluster->count - 1);
    return (Bucket)(cluster->first + (int32_t)(place < last ? place : last));
}

void KERNEL(find_buckets)(const BucketMap *map, const double *x, int64_t n, Bucket *buckets) {
    const Cluster lowest = map->clusters[0];
    for (int64_t i = 0; i < n; i++) buckets[i] = bucket_in(&lowest, x[i]);
    for (int c = 1; c < map->cluster_count; c++) {
        const Cluster cluster = map->clusters[c];
        for (int64_t i = 0; i < n; i++) {
            const Bucket found = bucket_in(&cluster, x[i]) & -(Bucket)(x[i] >= cluster.least);
            buckets[i] = found > buckets[i] ? found : buckets[i];
        }
    }
}

void KERNEL(find_middles)(const BucketMap *map, double *middles) {
    for (int c = 0; c < map->cluster_count; c++) {
        const Cluster cluster = map->clusters[c];
        for (int k = 0; k < cluster.count; k++) {
            const double height = cluster.start + (k + 0.5) * (1. / cluster.density);
            middles[cluster.first + k] = cluster.centre + height / ((1 - fabs(height)) * cluster.per_spread);
        }
    }
}
