/* Growing a batch of trees from one prepared data set into one table. */
#include <string.h>

#include "tree/grower.h"

typedef struct {
    const credal_batch *batch;
    tree tree;
    grower grower;
    pruner *pruner;
    BUFFER(int32_t) queue;
    BUFFER(int32_t) feature;
    BUFFER(int32_t) child;
    BUFFER(double) threshold;
    BUFFER(double) counts;
} workshop;

static bool are_valid_options(const credal_tree_options *o)
{
    const bool is_known = o->model.kind == CREDAL_MODEL_IDM || o->model.kind == CREDAL_MODEL_NPI;
    return is_known && o->model.s >= 0 && isfinite(o->model.s) && o->confidence > 0 &&
           o->confidence <= 0.5 && o->min_leaf > EPS && o->min_gap >= 0 && o->max_features >= 0;
}

static bool is_valid_batch(const credal_batch *batch, int32_t n_rows)
{
    if (batch->n_trees < 0 || batch->n_classes < 1) return false;
    if (batch->classes != NULL) {
        for (int32_t row = 0; row < n_rows; row++) {
            if (batch->classes[row] < 0 || batch->classes[row] >= batch->n_classes) return false;
        }
        return true;
    }
    for (int32_t i = 0; i < batch->n_trees; i++) {
        if (batch->first[i] < 0 || batch->first[i] >= batch->n_labels) return false;
        if (batch->second[i] < NONE || batch->second[i] >= batch->n_labels) return false;
    }
    return batch->n_classes == 2;
}

/* Gives every row that tree i learns from its class, and a piece of weight 1. */
static size_t pick_rows(const credal_batch *batch, int32_t i, tree *t)
{
    const int32_t n_rows = t->data->n_rows;
    piece *pieces = t->pieces.items;
    if (batch->classes != NULL) {
        for (int32_t row = 0; row < n_rows; row++) pieces[row] = (piece){row, NONE, 1};
        memcpy(t->classes, batch->classes, (size_t)n_rows * sizeof *t->classes);
        return (size_t)n_rows;
    }
    const bool is_pair = batch->second[i] != NONE;
    const uint8_t *first = batch->labels + (int64_t)batch->first[i] * n_rows;
    const uint8_t *second = is_pair ? batch->labels + (int64_t)batch->second[i] * n_rows : first;
    int32_t *rows = t->branches.items;
    size_t n = 0;
    for (int32_t row = 0; row < n_rows; row++) {
        rows[n] = row;
        n += !is_pair | ((first[row] != 0) != (second[row] != 0));
    }
    for (size_t j = 0; j < n; j++) {
        pieces[j] = (piece){rows[j], NONE, 1};
        t->classes[rows[j]] = first[rows[j]] != 0;
    }
    return n;
}

static credal_status plant_root(const credal_batch *batch, int32_t i, tree *t)
{
    t->nodes.size = t->pieces.size = 0;
    const size_t n = pick_rows(batch, i, t);
    const double *weights = batch->weights, *class_weights = batch->class_weights;
    t->pieces.size = weights == NULL && class_weights == NULL ? n : 0;
    for (size_t j = t->pieces.size; j < n; j++) {
        piece row = t->pieces.items[j];
        if (weights != NULL) row.weight = weights[i * batch->weights_stride + row.row];
        if (class_weights != NULL) {
            row.weight *= class_weights[i * batch->class_weights_stride + t->classes[row.row]];
        }
        if (!(row.weight >= 0)) return CREDAL_ERR_ARGUMENT;
        t->pieces.items[t->pieces.size] = row;
        t->pieces.size += row.weight > 0;
    }
    int32_t root;
    TRY(credal_add_leaves(t, 1, &root));
    t->nodes.items[root].n_pieces = (int32_t)t->pieces.size;
    t->nodes.items[root].seed = scramble(batch->seeds != NULL ? batch->seeds[i] : (uint64_t)i);
    credal_count_pieces(t, root);
    return isfinite(t->nodes.items[root].weight) ? CREDAL_OK : CREDAL_ERR_ARGUMENT;
}

/* Appends the finished tree to the table, breadth first. */
static credal_status write_tree(workshop *w)
{
    const tree *t = &w->tree;
    const size_t at = w->feature.size, room = at + t->nodes.size;
    if (!RESERVE(w->queue, t->nodes.size) || !RESERVE(w->feature, room) ||
        !RESERVE(w->child, room) || !RESERVE(w->threshold, room) ||
        !RESERVE(w->counts, room * t->n_classes)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    int32_t *queue = w->queue.items;
    size_t n = 0;
    queue[n++] = 0;
    for (size_t i = 0; i < n; i++) {
        const node *v = &t->nodes.items[queue[i]];
        const bool is_leaf = v->column == NONE;
        w->feature.items[at + i] = v->column;
        w->child.items[at + i] = is_leaf ? NONE : (int32_t)n;
        w->threshold.items[at + i] =
            is_leaf || v->cut == NONE
                ? NAN
                : t->data->values[t->data->columns[v->column].first_value + v->cut];
        memcpy(w->counts.items + (at + i) * t->n_classes, counts_of(t, queue[i]),
               t->n_classes * sizeof(double));
        for (int32_t b = 0; b < v->n_children; b++) queue[n++] = v->first_child + b;
    }
    w->feature.size += n;
    return CREDAL_OK;
}

static credal_status grow_batch(workshop *w, int64_t *offsets)
{
    const credal_batch *batch = w->batch;
    tree *t = &w->tree;
    const size_t n_rows = (size_t)t->data->n_rows;
    TRY(credal_grower_init(t, &w->grower));
    t->classes = credal_allocate(n_rows, sizeof *t->classes);
    w->pruner = credal_pruner_new(t);
    if (!offsets || !t->classes || !w->pruner || !RESERVE(t->pieces, n_rows) ||
        !RESERVE(t->branches, n_rows) || !RESERVE(w->feature, 0) || !RESERVE(w->child, 0) ||
        !RESERVE(w->threshold, 0) || !RESERVE(w->counts, 0)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    for (int32_t i = 0; i < batch->n_trees; i++) {
        if (credal_cancelled(t->context)) return CREDAL_ERR_CANCELLED;
        const uint8_t *features = batch->features;
        TRY(plant_root(batch, i, t));
        TRY(credal_grow_tree(&w->grower, features ? features + i * batch->features_stride : NULL));
        TRY(credal_prune(w->pruner));
        TRY(write_tree(w));
        offsets[i + 1] = (int64_t)w->feature.size;
    }
    return CREDAL_OK;
}

credal_status credal_grow(const credal_context *context, const credal_data *data,
                          const credal_tree_options *options, const credal_batch *batch,
                          credal_trees *trees)
{
    *trees = (credal_trees){.n_trees = batch->n_trees, .n_classes = batch->n_classes};
    if (!are_valid_options(options) || !is_valid_batch(batch, data->n_rows)) {
        return CREDAL_ERR_ARGUMENT;
    }
    workshop w = {.batch = batch};
    w.tree = (tree){.context = context,
                    .data = data,
                    .options = options,
                    .n_classes = (size_t)batch->n_classes};
    trees->offsets = credal_allocate((size_t)batch->n_trees + 1, sizeof *trees->offsets);
    const credal_status status = grow_batch(&w, trees->offsets);
    trees->n_nodes = (int64_t)w.feature.size;
    trees->feature = w.feature.items;
    trees->child = w.child.items;
    trees->threshold = w.threshold.items;
    trees->counts = w.counts.items;

    credal_grower_free(&w.grower);
    credal_pruner_free(w.pruner);
    credal_release(w.queue.items);
    credal_release(w.tree.classes);
    credal_release(w.tree.nodes.items);
    credal_release(w.tree.counts.items);
    credal_release(w.tree.pieces.items);
    credal_release(w.tree.spare_pieces.items);
    credal_release(w.tree.branches.items);
    if (status != CREDAL_OK) credal_trees_free(trees);
    return status;
}

void credal_trees_free(credal_trees *trees)
{
    credal_release(trees->offsets);
    credal_release(trees->feature);
    credal_release(trees->child);
    credal_release(trees->threshold);
    credal_release(trees->counts);
    *trees = (credal_trees){0};
}
