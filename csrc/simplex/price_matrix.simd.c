#include "simplex/pricing.h"
#include "simplex/row_least.h"

/* The first column that attains row_least, 64 columns to a branch; -1 if a cost has turned into NaN since it
 * was checked. */
ALWAYS_INLINE int32_t locate(const double *costs, const double *price, int64_t stride, double least) {
    for (int64_t first = 0; first < stride; first += 64) {
        uint64_t hits = 0;
        for (int64_t j = first; j < min_int(first + 64, stride); j += LANES)
            hits |= (uint64_t)mask_bits((Mask)(vec_load(costs + j) + vec_load(price + j) <= least))
                    << (j - first);
        if (hits) return (int32_t)first + __builtin_ctzll(hits);
    }
    return -1;
}

/* For a square matrix; short rows say less, so more of them are compared. */
enum { ROWS_PER_PIVOT = 4 };

Status KERNEL(descend_matrix)(Simplex *simplex, int64_t *pivots_left) {
    ArcMatrix *matrix = simplex->arcs;
    Tree *tree = &simplex->tree;
    const int64_t stride = matrix->stride;
    const int32_t rows = tree->count - tree->root - 1;
    const int32_t block =
        (int32_t)min_int(rows, (int64_t)(ROWS_PER_PIVOT * sqrt(greater((double)rows / (double)stride, 1))));
    const double *row_price = tree->price + tree->root + 1;
    int32_t i = matrix->next_row;
    for (int32_t clean = 0; clean < rows;) {
        double best = -simplex->tolerance;
        int32_t best_row = -1;
        for (int32_t k = 0; k < block; k++) {
            const double reduced = row_least(matrix->costs + i * stride, tree->price, stride) - row_price[i];
            best_row = reduced < best ? i : best_row;
            best = lesser(reduced, best);
            i = i + 1 == rows ? 0 : i + 1;
        }
        if (best_row < 0) {
            clean += block;
            continue;
        }
        clean = 0;
        const double *costs = matrix->costs + best_row * stride;
        const int32_t j = locate(costs, tree->price, stride, row_least(costs, tree->price, stride));
        if (j < 0) return STATUS_BAD_VALUE;
        const int32_t touched = tree_pivot(tree, (Arc){tree->root + 1 + best_row, j, costs[j]});
        TRY(worker_spend(simplex->worker, stride + touched));
        if (--*pivots_left == 0) break;
    }
    matrix->next_row = i;
    return STATUS_OK;
}

void KERNEL(seed_from_matrix)(Simplex *simplex) {
    const ArcMatrix *matrix = simplex->arcs;
    Tree *tree = &simplex->tree;
    double *price = tree->price; /* a filled column's becomes infinite */
    /* One arc a row at a time, so that early rows do not take what later ones are nearer to. */
    for (bool progress = true; progress;) {
        progress = false;
        const double *costs = matrix->costs;
        for (int32_t row = tree->root + 1; row < tree->count; row++, costs += matrix->stride) {
            if (tree->parent[row] != tree->root || tree->node[row].flow == 0) continue;
            const double least = row_least(costs, price, matrix->stride);
            const int32_t j = least < INFINITY ? locate(costs, price, matrix->stride, least) : -1;
            if (j < 0) continue;
            simplex_seed(simplex, (Arc){row, j, costs[j]});
            price[j] += tree->parent[j] == tree->root ? 0 : INFINITY;
            progress = true;
        }
    }
}
