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

credal_status credal_reserve_samples(tree *t, size_t n)
{
    if (t->samples.size + n > INT32_MAX) return CREDAL_ERR_TOO_LARGE;
    return RESERVE_MORE(t->samples, n) ? CREDAL_OK : CREDAL_ERR_NO_MEMORY;
}

void credal_count_samples(tree *t, int32_t index)
{
    node *v = &t->nodes.items[index];
    const sample *samples = t->samples.items + v->first_sample;
    double *counts = counts_of(t, index);
    memset(counts, 0, t->n_classes * sizeof *counts);
    for (int32_t i = 0; i < v->n_samples; i++)
        counts[t->classes[samples[i].row]] += samples[i].weight;
    v->weight = 0;
    for (size_t k = 0; k < t->n_classes; k++) v->weight += counts[k];
}

/* Writes the branch of each of a split's samples to t->branches. The ranks lie scattered in memory,
 * and the shorter the loop that fetches them, the more fetches overlap. */
static void find_branches(const tree *t, const node *split)
{
    const credal_data data = *t->data;
    const node test = *split;
    const sample *samples = t->samples.items + test.first_sample;
    const int64_t first_rank = data.columns[test.column].first_rank;
    int32_t *branches = t->branches.items;
    if (first_rank >= 0) {
        for (int32_t i = 0; i < test.n_samples; i++)
            branches[i] = data.ranks[first_rank + samples[i].row];
    } else {
        for (int32_t i = 0; i < test.n_samples; i++)
            branches[i] = rank_at(&data, samples[i].row, test.column);
    }
    for (int32_t i = 0; i < test.n_samples; i++) branches[i] = branch_of_rank(&test, branches[i]);
}

/* Moves the samples that do not take the staying branch to the end, and returns how many stay. */
static int32_t partition_stably(const tree *t, const node *split, int32_t staying)
{
    sample *samples = t->samples.items + split->first_sample, *spare = t->spare_samples.items;
    const int32_t *branches = t->branches.items;
    size_t n_leaving = 0;
    find_branches(t, split);
    for (size_t i = 0, n = (size_t)split->n_samples; i < n; i++) {
        /* Assignments would be split by field, and then be slow to read back. */
        memcpy(spare + n_leaving, samples + i, sizeof *samples);
        memmove(samples + i - n_leaving, samples + i, sizeof *samples);
        n_leaving += (size_t)(branches[i] ^ staying);
    }
    const int32_t n_staying = split->n_samples - (int32_t)n_leaving;
    memcpy(samples + n_staying, spare, n_leaving * sizeof *spare);
    return n_staying;
}

/* The same for a binary column's non-default value, touching only the few samples that a chain
 * peels off. It changes their order, and so is for integer weights, whose sums do not depend on
 * that. */
static int32_t move_non_default(const tree *t, const node *split)
{
    const uint64_t *words = t->data->binary_bits + (split->column >> 6);
    const uint64_t bit = UINT64_C(1) << (split->column & 63);
    const size_t stride = binary_words_per_row(t->data);
    sample *samples = t->samples.items + split->first_sample;
    int32_t n_staying = split->n_samples;
    for (int32_t i = n_staying - 1; i >= 0; i--) {
        if (!(words[(size_t)samples[i].row * stride] & bit)) continue;
        const sample leaving = samples[i];
        samples[i] = samples[--n_staying];
        samples[n_staying] = leaving;
    }
    return n_staying;
}

/* Two branches and no forks. That of the default value, or else the first, stays in place.
 */
static void distribute_in_two(tree *t, int32_t index)
{
    const node split = t->nodes.items[index];
    const credal_column *column = &t->data->columns[split.column];
    const int32_t staying = column->default_rank > (split.cut == NONE ? 0 : split.cut);
    const bool moves_few =
        column->is_binary && t->data->n_binary_words > 0 && split.integer_weights && !t->may_fork;
    const int32_t n_staying =
        moves_few ? move_non_default(t, &split) : partition_stably(t, &split, staying);
    const int32_t n_leaving = split.n_samples - n_staying;
    const int32_t stayed = split.first_child + staying, left = split.first_child + 1 - staying;
    node *nodes = t->nodes.items;
    nodes[stayed].first_sample = split.first_sample;
    nodes[stayed].n_samples = n_staying;
    nodes[left].first_sample = split.first_sample + n_staying;
    nodes[left].n_samples = n_leaving;

    const int32_t small = n_leaving < n_staying ? left : stayed, large = stayed + left - small;
    credal_count_samples(t, small);
    if (!split.integer_weights) {
        credal_count_samples(t, large);
        return;
    }
    for (size_t k = 0; k < t->n_classes; k++) {
        counts_of(t, large)[k] = counts_of(t, index)[k] - counts_of(t, small)[k];
    }
    nodes[large].weight = split.weight - nodes[small].weight;
}

/* Gives the children their places: within the parent's, or, when forks make more samples than that
 * holds, the largest child there and the others at the end. */
static credal_status place_children(tree *t, const node *split)
{
    node *children = t->nodes.items + split->first_child;
    int32_t largest = 0, next = split->first_sample;
    for (int32_t b = 0; b < split->n_children; b++) {
        if (children[b].n_samples > children[largest].n_samples) largest = b;
    }
    for (int32_t b = 0; b < split->n_children; b++) {
        if (!split->forks || b == largest) {
            children[b].first_sample = next;
            next += children[b].n_samples;
        } else {
            TRY(credal_reserve_samples(t, (size_t)children[b].n_samples));
            children[b].first_sample = (int32_t)t->samples.size;
            t->samples.size += (size_t)children[b].n_samples;
        }
        children[b].n_samples = 0;
    }
    return CREDAL_OK;
}

/* A row with a missing value goes down every branch that has known weight, in proportion to it. */
static credal_status distribute_in_many(tree *t, int32_t index)
{
    node *split = &t->nodes.items[index], *children = t->nodes.items + split->first_child;
    sample *spare = t->spare_samples.items;
    int32_t *branches = t->branches.items, n_missing = 0;
    double known = 0;
    memcpy(spare, t->samples.items + split->first_sample, (size_t)split->n_samples * sizeof *spare);
    find_branches(t, split);
    for (int32_t i = 0; i < split->n_samples; i++) {
        const int32_t b = branches[i];
        if (b == MISSING) {
            n_missing++;
        } else {
            children[b].n_samples++;
            children[b].weight += spare[i].weight;
            known += spare[i].weight;
        }
    }
    split->forks = n_missing > 0;
    for (int32_t b = 0; split->forks && b < split->n_children; b++) {
        /* Until the children are counted, their weight is their share of a forking row. */
        children[b].weight = known > 0 ? children[b].weight / known : 1.0 / split->n_children;
        if (children[b].weight > 0) children[b].n_samples += n_missing;
        children[b].integer_weights = false;
    }
    TRY(place_children(t, split));

    for (int32_t i = 0; i < split->n_samples; i++) {
        if (branches[i] != MISSING) {
            node *child = &children[branches[i]];
            t->samples.items[child->first_sample + child->n_samples++] = spare[i];
            continue;
        }
        if (credal_cancelled(t->context)) return CREDAL_ERR_CANCELLED;
        for (node *child = children; child < children + split->n_children; child++) {
            if (child->weight == 0) continue;
            t->samples.items[child->first_sample + child->n_samples++] =
                (sample){spare[i].row, NONE, spare[i].weight * child->weight};
        }
    }
    for (int32_t b = 0; b < split->n_children; b++) credal_count_samples(t, split->first_child + b);
    return CREDAL_OK;
}

credal_status credal_distribute(tree *t, int32_t index)
{
    node *split = &t->nodes.items[index];
    if (!RESERVE(t->spare_samples, split->n_samples) || !RESERVE(t->branches, split->n_samples)) {
        return CREDAL_ERR_NO_MEMORY;
    }
    split->forks = false;
    for (int32_t b = 0; b < split->n_children; b++) {
        node *child = &t->nodes.items[split->first_child + b];
        child->n_samples = 0;
        child->weight = 0;
        child->integer_weights = split->integer_weights;
    }
    if (split->n_children != 2 || (t->may_fork && t->data->columns[split->column].has_missing)) {
        return distribute_in_many(t, index);
    }
    distribute_in_two(t, index);
    return CREDAL_OK;
}

credal_status credal_list_below(const tree *t, int32_t index, int32_t except, node_list *below)
{
    const node *nodes = t->nodes.items;
    if (!RESERVE(*below, t->nodes.size)) return CREDAL_ERR_NO_MEMORY;
    int32_t *found = below->items;
    size_t size = 0;
    for (size_t next = 0;; index = found[next++]) {
        for (int32_t b = 0; b < nodes[index].n_children; b++) {
            found[size] = nodes[index].first_child + b;
            size += found[size] != except;
        }
        if (next == size) break;
    }
    below->size = size;
    return CREDAL_OK;
}

void credal_link_samples(tree *t, node *leaf)
{
    if (leaf->n_samples == 0) {
        leaf->first_sample = leaf->last_sample = NONE;
        return;
    }
    leaf->last_sample = leaf->first_sample + leaf->n_samples - 1;
    for (int32_t i = leaf->first_sample; i < leaf->last_sample; i++)
        t->samples.items[i].next = i + 1;
    t->samples.items[leaf->last_sample].next = NONE;
}
