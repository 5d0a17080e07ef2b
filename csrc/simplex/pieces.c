#include "simplex/tree.h"

enum { NONE };
/* Both in prices shifted: what pieces add to a pivot and its pricing, and what a cut costs for each node. */
enum { SHORT_SHIFT = TUNED(1000, 1), CUTTING_WORK = TUNED(3, 1) };

Status pieces_open(Pieces *pieces, const Tree *tree, Worker *worker) {
    Arena *arena = &worker->arena;
    pieces->excess = 0;
    pieces->size = (int32_t)(0.3 * sqrt(tree->count)) + 1;
    /* A cut makes at most three pieces for each `size` nodes, and mostly half that. */
    pieces->capacity = 4 * (tree->count / pieces->size) + 3;
    pieces->of_node = ARENA_ARRAY(arena, int32_t, tree->count);
    pieces->piece = ARENA_ARRAY(arena, Piece, pieces->capacity);
    pieces->offset = ARENA_ARRAY(arena, double, pieces->capacity);
    pieces->queue = ARENA_ARRAY(arena, int32_t, pieces->capacity);
    return worker_memory(worker);
}

static inline void attach(Piece *piece, int32_t child, int32_t parent) {
    const int32_t sibling = piece[parent].first_child;
    piece[child].parent = parent, piece[child].next = sibling, piece[child].previous = NONE;
    piece[sibling].previous = piece[parent].first_child = child;
}

static inline void detach(Piece *piece, int32_t child) {
    const Piece own = piece[child];
    *(own.previous ? &piece[own.previous].next : &piece[own.parent].first_child) = own.next;
    piece[own.next].previous = own.previous;
}

static inline int32_t add_piece(Pieces *pieces, int32_t parent, double offset) {
    const int32_t added = pieces->count++;
    pieces->piece[added].first_child = NONE;
    pieces->offset[added] = offset;
    attach(pieces->piece, added, parent);
    return added;
}

/* A piece starts wherever the subtrees' sizes, counted in whole pieces, change. */
static void cut(Pieces *pieces, Tree *tree) {
    const Node *node = tree->node;
    const int32_t size = pieces->size;
    pieces->count = NONE + 1;
    pieces->piece[NONE].first_child = NONE;
    pieces->of_node[tree->root] = add_piece(pieces, NONE, 0);
    for (int32_t k = first_component(tree); k != tree->root; k = tree->next[k]) {
        const int32_t parent = tree->parent[k], above = pieces->of_node[parent];
        const bool starts = node[k].size >= size && node[k].size / size != node[parent].size / size;
        pieces->of_node[k] = starts ? add_piece(pieces, above, 0) : above;
    }
    tree->pieces = pieces;
}

void pieces_join(Tree *tree) {
    const Pieces *pieces = tree->pieces;
    for (int32_t k = 0; pieces && k < tree->count; k++) tree->price[k] += pieces->offset[pieces->of_node[k]];
    tree->pieces = NULL;
}

void pieces_review(Pieces *pieces, Tree *tree) {
    const int64_t worth = CUTTING_WORK * (int64_t)tree->count;
    pieces->excess += min_int(tree->moved, tree->count - tree->moved) - SHORT_SHIFT;
    pieces->excess = max_int(min_int(pieces->excess, 2 * worth), 0);
    if (tree->pieces && (pieces->count == pieces->capacity || pieces->excess == 0)) pieces_join(tree);
    if (!tree->pieces && pieces->excess > worth && !tree->careful) cut(pieces, tree);
}

/* Walks both parts of a piece in step, passing over the pieces that hang from them, until one ends. */
static bool upper_is_smaller(const Tree *tree, int32_t top, int32_t cut) {
    const int32_t *of_node = tree->pieces->of_node, *next = tree->next, *last = tree->last,
                  own = of_node[cut];
    for (int32_t upper = top, lower = cut;;) {
        lower = next[of_node[lower] == own ? lower : last[lower]];
        if (lower == next[last[cut]]) return false;
        upper = next[of_node[upper] == own && upper != cut ? upper : last[upper]];
        if (upper == next[last[top]]) return true;
    }
}

/* Splits a piece at the arc above `cut`. The smaller part gets the new number, so that a node with very many
 * leaves, such as the slack, is not walked each time. */
static int32_t split(Tree *tree, int32_t cut) {
    Pieces *pieces = tree->pieces;
    const int32_t old = pieces->of_node[cut];
    int32_t top = cut, work = 0;
    while (top != tree->root && pieces->of_node[tree->parent[top]] == old) top = tree->parent[top];
    const bool upper = upper_is_smaller(tree, top, cut);
    const int32_t added = add_piece(pieces, upper ? pieces->piece[old].parent : old, pieces->offset[old]);
    int32_t k = upper ? top : cut;
    const int32_t end = tree->next[tree->last[k]];
    do {
        const int32_t own = pieces->of_node[k];
        if (own == old && !(upper && k == cut)) {
            pieces->of_node[k] = added;
        } else {
            detach(pieces->piece, own);
            attach(pieces->piece, own, added);
            k = tree->last[k];
        }
        work++;
    } while ((k = tree->next[k]) != end);
    return work;
}

/* A small subtree is shifted node by node, and joins the piece that it will hang from. */
static int32_t absorb(Tree *tree, int32_t cut, int32_t anchor, double shift) {
    Pieces *pieces = tree->pieces;
    const int32_t target = pieces->of_node[anchor], above = pieces->of_node[tree->parent[cut]];
    for (int32_t k = cut, left = tree->moved; left-- > 0; k = tree->next[k]) {
        const int32_t own = pieces->of_node[k];
        if (own != above && pieces->piece[own].parent == above) {
            detach(pieces->piece, own);
            pieces->piece[own].parent = NONE;
        }
        tree->price[k] += shift + (pieces->offset[own] - pieces->offset[target]);
        pieces->of_node[k] = target;
    }
    return tree->moved;
}

/* `top` must be detached. */
static int32_t shift_pieces(Pieces *pieces, int32_t top, double shift) {
    int32_t *queue = pieces->queue, end = 1;
    pieces->piece[queue[0] = top].next = NONE;
    for (int32_t done = 0; done < end; done++) {
        const Piece own = pieces->piece[queue[done]];
        pieces->offset[queue[done]] += shift;
        queue[end] = own.first_child, end += own.first_child != NONE;
        queue[end] = own.next, end += own.next != NONE;
    }
    return end;
}

int32_t pieces_pivot(Tree *tree, const int32_t *stem, int32_t step, int32_t length, int32_t anchor,
                     double shift) {
    Pieces *pieces = tree->pieces;
    const int32_t *of_node = pieces->of_node, end = stem[step * (length - 1)];
    if (tree->moved < pieces->size) return absorb(tree, end, anchor, shift);
    int32_t work = of_node[end] == of_node[tree->parent[end]] ? split(tree, end) : 0;
    const int32_t top = of_node[stem[0]];
    detach(pieces->piece, top);
    for (int32_t below = top, at = 1; at < length; at++) {
        const int32_t own = of_node[stem[step * at]];
        if (own == below) continue;
        detach(pieces->piece, own);
        attach(pieces->piece, own, below);
        below = own;
    }
    const bool smaller = 2 * (int64_t)tree->moved <= tree->count;
    work += shift_pieces(pieces, smaller ? top : of_node[tree->root], smaller ? shift : -shift);
    attach(pieces->piece, top, of_node[anchor]);
    return work;
}
