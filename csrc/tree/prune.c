#include "tree/prune.h"

#define COLLAPSE_SLACK 0.001 /* training errors that a subtree must save */
#define PRUNE_SLACK 0.1      /* estimated errors that the simpler tree may add */

credal_status credal_pruner_init(tree *t, pruner *p)
{
    *p = (pruner){.tree = t};
    credal_estimator_init(t->options->confidence, &p->estimator);
    return credal_raiser_init(t, &p->estimator, &p->raiser);
}

void credal_pruner_free(pruner *p)
{
    credal_release(p->pending.items);
    credal_release(p->below.items);
    credal_raiser_free(&p->raiser);
}

static credal_status make_leaf(pruner *p, int32_t index)
{
    tree *t = p->tree;
    node *v = &t->nodes.items[index];
    TRY(credal_list_below(t, index, NONE, &p->below));
    v->first_sample = v->last_sample = NONE;
    for (size_t i = 0; i < p->below.size; i++) {
        node *gone = &t->nodes.items[p->below.items[i]];
        gone->removed = true;
        if (gone->column != NONE || gone->first_sample == NONE) continue;
        t->samples.items[gone->last_sample].next = v->first_sample;
        if (v->first_sample == NONE) v->last_sample = gone->last_sample;
        v->first_sample = gone->first_sample;
    }
    v->column = NONE;
    v->n_children = 0;
    v->forks = false;
    return CREDAL_OK;
}

static void count_errors(tree *t, int32_t index)
{
    node *v = &t->nodes.items[index];
    v->training_errors =
        v->column == NONE ? errors_of(t->n_classes, counts_of(t, index), v->weight) : 0;
    for (int32_t b = 0; b < v->n_children; b++) {
        v->training_errors += t->nodes.items[v->first_child + b].training_errors;
    }
}

/* From the root down, drops every subtree that makes no fewer training errors than a leaf. */
static credal_status collapse(pruner *p)
{
    tree *t = p->tree;
    node *nodes = t->nodes.items;
    const int32_t n_nodes = (int32_t)t->nodes.size;
    for (int32_t i = n_nodes - 1; i >= 0; i--) {
        count_errors(t, i);
        if (nodes[i].column == NONE) credal_link_samples(t, &nodes[i]);
    }
    for (int32_t i = 0; i < n_nodes; i++) {
        if (nodes[i].removed || nodes[i].column == NONE) continue;
        const double as_leaf = errors_of(t->n_classes, counts_of(t, i), nodes[i].weight);
        if (nodes[i].training_errors >= as_leaf - COLLAPSE_SLACK) TRY(make_leaf(p, i));
    }
    return CREDAL_OK;
}

static int32_t heaviest_child(const node *nodes, const node *v)
{
    int32_t heaviest = v->first_child;
    for (int32_t child = heaviest + 1; child < v->first_child + v->n_children; child++) {
        if (nodes[child].weight > nodes[heaviest].weight - EPS) heaviest = child;
    }
    return heaviest;
}

/* Decides on a node whose children are settled. It is settled too, unless it changes. */
static credal_status decide(pruner *p, int32_t index)
{
    tree *t = p->tree;
    node *v = &t->nodes.items[index];
    const double as_leaf =
        leaf_estimate(&p->estimator, t->n_classes, counts_of(t, index), v->weight);
    count_errors(t, index);
    if (v->column == NONE) {
        v->errors = as_leaf;
        v->settled = true;
        return CREDAL_OK;
    }
    v->errors = 0;
    for (int32_t child = v->first_child; child < v->first_child + v->n_children; child++) {
        v->errors += t->nodes.items[child].errors;
        v->forks |= t->nodes.items[child].forks;
    }
    const double as_is = v->errors;
    const int32_t heavy = heaviest_child(t->nodes.items, v);
    /* Raising a leaf gives the same as becoming one, so it need not be tried. */
    const bool can_raise = t->options->subtree_raising && t->nodes.items[heavy].column != NONE;
    double raised = INFINITY;
    if (can_raise)
        TRY(credal_try_raising(&p->raiser, index, heavy, as_is + PRUNE_SLACK + EPS, &raised));

    const bool prefers_leaf = as_leaf < lesser(as_is, raised) + PRUNE_SLACK + EPS;
    if (!prefers_leaf && raised < as_is + PRUNE_SLACK + EPS) {
        return credal_keep_raising(&p->raiser, index, heavy);
    }
    if (can_raise) credal_drop_raising(&p->raiser);
    if (prefers_leaf) return make_leaf(p, index);
    t->nodes.items[index].settled = true;
    return CREDAL_OK;
}

credal_status credal_prune(pruner *p)
{
    tree *t = p->tree;
    if (t->nodes.size == 1) return CREDAL_OK;
    TRY(collapse(p));
    if (!t->options->prune) return CREDAL_OK;

    credal_forget_landings(&p->raiser);
    if (!RESERVE(p->pending, 1)) return CREDAL_ERR_NO_MEMORY;
    p->pending.items[0] = 0;
    p->pending.size = 1;
    while (p->pending.size > 0) {
        if (credal_cancelled(t->context)) return CREDAL_ERR_CANCELLED;
        const size_t size = p->pending.size;
        const int32_t index = p->pending.items[size - 1];
        const node *v = &t->nodes.items[index];
        if (!RESERVE_MORE(p->pending, v->n_children)) return CREDAL_ERR_NO_MEMORY;
        for (int32_t child = v->first_child; child < v->first_child + v->n_children; child++) {
            if (!t->nodes.items[child].settled) p->pending.items[p->pending.size++] = child;
        }
        if (p->pending.size > size) continue;
        TRY(decide(p, index));
        p->pending.size -= t->nodes.items[index].settled;
    }
    return CREDAL_OK;
}
