/* Adding nodes, and sending a node's rows on to its children. */
#include "tree/nodes.h"

#include <string.h>

credal_status credal_add_leaves(tree *t, int32_t n, int32_t *first)
{
    const size_t size = t->nodes.size + (size_t)n;
    if (size > INT32_MAX) return CREDAL_ERR_TOO_LARGE;
    if (!RESERVE(t->nodes, size) || !RESERVE(t->counts, size * t->n_classes)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    *first = (int32_t)t->nodes.size;
    while (t->nodes.size < size) {
        t->nodes.items[t->nodes.size++] = (node){.column = NONE, .cut = NONE, .trial = NONE};
    }
    return CREDAL_OK;
}

credal_status credal_reserve_pieces(tree *t, size_t n)
{
    if (t->pieces.size + n > INT32_MAX) return CREDAL_ERR_TOO_LARGE;
    return RESERVE_MORE(t->pieces, n) ? CREDAL_OK : CREDAL_ERR_NO_MEMORY;
}

void credal_count_pieces(tree *t, int32_t index)
{
    node *v = &t->nodes.items[index];
    const piece *pieces = t->pieces.items + v->first_piece;
    double *counts = counts_of(t, index);
    memset(counts, 0, t->n_classes * sizeof *counts);
    for (int32_t i = 0; i < v->n_pieces; i++) counts[t->classes[pieces[i].row]] += pieces[i].weight;
    v->weight = 0;
    for (size_t k = 0; k < t->n_classes; k++) v->weight += counts[k];
}

/* Moves the pieces that do not take the staying branch to the end, and returns how many stay. */
static int32_t partition_stably(const tree *t, const node *split, int32_t staying)
{
    const credal_data data = *t->data;
    const node test = *split;
    piece *pieces = t->pieces.items + test.first_piece, *spare = t->spare_pieces.items;
    int32_t n_staying = 0, n_leaving = 0;
    for (int32_t i = 0; i < test.n_pieces; i++) {
        const piece moving = pieces[i];
        const bool stays = branch_of(&data, &test, moving.row) == staying;
        pieces[n_staying] = spare[n_leaving] = moving;
        n_staying += stays;
        n_leaving += !stays;
    }
    memcpy(pieces + n_staying, spare, (size_t)n_leaving * sizeof *spare);
    return n_staying;
}

/* The same for a flag's unusual value, touching only the few pieces that a chain peels off. It
 * changes their order, and so is for whole weights, whose sums do not depend on that. */
static int32_t peel_off(const tree *t, const node *split)
{
    const uint64_t *words = t->data->flag_words + (split->column >> 6);
    const uint64_t bit = UINT64_C(1) << (split->column & 63);
    const size_t stride = flag_words_per_row(t->data);
    piece *pieces = t->pieces.items + split->first_piece;
    int32_t n_staying = split->n_pieces;
    for (int32_t i = n_staying - 1; i >= 0; i--) {
        if (!(words[(size_t)pieces[i].row * stride] & bit)) continue;
        const piece leaving = pieces[i];
        pieces[i] = pieces[--n_staying];
        pieces[n_staying] = leaving;
    }
    return n_staying;
}

/* Two branches and nothing missing. That of the usual value, or else the first, stays in place. */
static void distribute_in_two(tree *t, int32_t index)
{
    const node split = t->nodes.items[index];
    const credal_column *column = &t->data->columns[split.column];
    const int32_t staying = column->omitted > (split.cut == NONE ? 0 : split.cut);
    const bool peels =
        column->is_flag && t->data->n_flag_words > 0 && split.whole && !t->has_missing;
    const int32_t n_staying = peels ? peel_off(t, &split) : partition_stably(t, &split, staying);
    const int32_t n_leaving = split.n_pieces - n_staying;
    const int32_t stayed = split.first_child + staying, left = split.first_child + 1 - staying;
    node *nodes = t->nodes.items;
    nodes[stayed].first_piece = split.first_piece;
    nodes[stayed].n_pieces = n_staying;
    nodes[left].first_piece = split.first_piece + n_staying;
    nodes[left].n_pieces = n_leaving;

    const int32_t small = n_leaving < n_staying ? left : stayed, large = stayed + left - small;
    credal_count_pieces(t, small);
    if (!split.whole) {
        credal_count_pieces(t, large);
        return;
    }
    for (size_t k = 0; k < t->n_classes; k++) {
        counts_of(t, large)[k] = counts_of(t, index)[k] - counts_of(t, small)[k];
    }
    nodes[large].weight = split.weight - nodes[small].weight;
}

/* Gives the children their places: within the parent's, or, when forks make more pieces than that
 * holds, the largest child there and the others at the end. */
static credal_status place_children(tree *t, const node *split)
{
    node *children = t->nodes.items + split->first_child;
    int32_t largest = 0, next = split->first_piece;
    for (int32_t b = 0; b < split->n_children; b++) {
        if (children[b].n_pieces > children[largest].n_pieces) largest = b;
    }
    for (int32_t b = 0; b < split->n_children; b++) {
        if (!split->forks || b == largest) {
            children[b].first_piece = next;
            next += children[b].n_pieces;
        } else {
            TRY(credal_reserve_pieces(t, (size_t)children[b].n_pieces));
            children[b].first_piece = (int32_t)t->pieces.size;
            t->pieces.size += (size_t)children[b].n_pieces;
        }
        children[b].n_pieces = 0;
    }
    return CREDAL_OK;
}

/* A row with a missing value goes down every branch that has known weight, in proportion to it. */
static credal_status distribute_in_many(tree *t, int32_t index)
{
    node *split = &t->nodes.items[index], *children = t->nodes.items + split->first_child;
    piece *spare = t->spare_pieces.items;
    int32_t *branches = t->branches.items, n_missing = 0;
    double known = 0;
    memcpy(spare, t->pieces.items + split->first_piece, (size_t)split->n_pieces * sizeof *spare);
    for (int32_t i = 0; i < split->n_pieces; i++) {
        const int32_t b = branches[i] = branch_of(t->data, split, spare[i].row);
        if (b == MISSING) {
            n_missing++;
        } else {
            children[b].n_pieces++;
            children[b].weight += spare[i].weight;
            known += spare[i].weight;
        }
    }
    split->forks = n_missing > 0;
    for (int32_t b = 0; split->forks && b < split->n_children; b++) {
        /* Until the children are counted, their weight is their share of a forking row. */
        children[b].weight = known > 0 ? children[b].weight / known : 1.0 / split->n_children;
        if (children[b].weight > 0) children[b].n_pieces += n_missing;
        children[b].whole = false;
    }
    TRY(place_children(t, split));

    for (int32_t i = 0; i < split->n_pieces; i++) {
        if (branches[i] != MISSING) {
            node *child = &children[branches[i]];
            t->pieces.items[child->first_piece + child->n_pieces++] = spare[i];
            continue;
        }
        if (credal_cancelled(t->context)) return CREDAL_ERR_CANCELLED;
        for (node *child = children; child < children + split->n_children; child++) {
            if (child->weight == 0) continue;
            t->pieces.items[child->first_piece + child->n_pieces++] =
                (piece){spare[i].row, NONE, spare[i].weight * child->weight};
        }
    }
    for (int32_t b = 0; b < split->n_children; b++) credal_count_pieces(t, split->first_child + b);
    return CREDAL_OK;
}

credal_status credal_distribute(tree *t, int32_t index)
{
    node *split = &t->nodes.items[index];
    if (!RESERVE(t->spare_pieces, split->n_pieces) || !RESERVE(t->branches, split->n_pieces)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    split->forks = false;
    for (int32_t b = 0; b < split->n_children; b++) {
        node *child = &t->nodes.items[split->first_child + b];
        child->n_pieces = 0;
        child->weight = 0;
        child->whole = split->whole;
    }
    if (split->n_children != 2 || t->data->columns[split->column].has_missing) {
        return distribute_in_many(t, index);
    }
    distribute_in_two(t, index);
    return CREDAL_OK;
}
