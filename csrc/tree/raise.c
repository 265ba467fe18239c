/* Done as defined, subtree raising costs rows x depth at every node, and noisy labels grow chains
 * hundreds of nodes deep. But unless a row forks in the subtree, its own rows stay where they are.
 * Then only the light children's rows travel, the estimate changes only at the leaves that they
 * reach, and only their paths need pruning again. With forks every share changes, and a copy of the
 * subtree is filled anew. */
#include "tree/raise.h"

/* Rows go down a subtree side by side, so that the processor overlaps their waits for memory. */
#define GROUP_SIZE 16

typedef struct {
    int32_t n, samples[GROUP_SIZE];
    size_t next_leaf; /* in r->below */
    int32_t next_sample;
} row_group;

credal_status credal_raiser_init(tree *t, error_estimator *estimator, raiser *r)
{
    *r = (raiser){.tree = t, .estimator = estimator};
    r->landings = credal_resize(NULL, (size_t)t->data->n_rows, sizeof *r->landings);
    r->slots = credal_resize(NULL, (size_t)t->data->n_rows, sizeof *r->slots);
    if (r->landings == NULL || r->slots == NULL) return CREDAL_ERR_NO_MEMORY;
    for (int32_t row = 0; row < t->data->n_rows; row++) r->slots[row] = NONE;
    return CREDAL_OK;
}

void credal_raiser_free(raiser *r)
{
    credal_release(r->below.items);
    credal_release(r->reached.items);
    credal_release(r->trial_counts.items);
    credal_release(r->landings);
    credal_release(r->slots);
}

void credal_forget_landings(raiser *r)
{
    const tree *t = r->tree;
    for (size_t i = 0; i < t->samples.size; i++) r->landings[t->samples.items[i].row].from = NONE;
}

/* Takes the next samples of the leaves in r->below, and is false if none were left. */
static bool next_group(const raiser *r, row_group *c)
{
    const tree *t = r->tree;
    for (c->n = 0; c->n < GROUP_SIZE; c->n++) {
        while (c->next_sample == NONE && c->next_leaf < r->below.size) {
            const node *v = &t->nodes.items[r->below.items[c->next_leaf++]];
            if (v->column == NONE) c->next_sample = v->first_sample;
        }
        if (c->next_sample == NONE) break;
        c->samples[c->n] = c->next_sample;
        c->next_sample = t->samples.items[c->next_sample].next;
    }
    return c->n > 0;
}

/* Records the leaf that each row reaches from a split. Returns false if one forks on the way. */
static bool land(raiser *r, int32_t from, const row_group *c)
{
    const credal_data data = *r->tree->data;
    const node *nodes = r->tree->nodes.items;
    int32_t rows[GROUP_SIZE], places[GROUP_SIZE], n = 0;
    for (int32_t i = 0; i < c->n; i++) {
        rows[n] = r->tree->samples.items[c->samples[i]].row;
        places[n] = from;
        n += r->landings[rows[n]].from != from || nodes[r->landings[rows[n]].leaf].removed;
    }
    for (int32_t n_moving = n; n > 0; n = n_moving) {
        n_moving = 0;
        for (int32_t i = 0; i < n; i++) {
            const int32_t row = rows[i], branch = branch_of(&data, &nodes[places[i]], row);
            if (branch == MISSING) return false;
            const int32_t place = nodes[places[i]].first_child + branch;
            const bool has_landed = nodes[place].column == NONE;
            r->landings[row] = (landing){has_landed ? from : NONE, place};
            rows[n_moving] = row;
            places[n_moving] = place;
            n_moving += !has_landed;
        }
    }
    return true;
}

/* Adds a sample to the tentative counts of a leaf, and what it adds to its errors to *errors. */
static credal_status add_tentatively(raiser *r, int32_t leaf, const sample *moving, double *errors)
{
    const tree *t = r->tree;
    const size_t n = t->n_classes;
    node *v = &t->nodes.items[leaf];
    if (v->trial == NONE) {
        if (!RESERVE_MORE(r->reached, 1) ||
            !RESERVE(r->trial_counts, (r->reached.size + 1) * (n + 1))) {
            return CREDAL_ERR_NO_MEMORY;
        }
        double *counts = r->trial_counts.items + r->reached.size * (n + 1);
        for (size_t k = 0; k < n; k++) counts[k] = counts_of(t, leaf)[k];
        counts[n] = v->weight - v->training_errors;
        v->trial = (int32_t)r->reached.size;
        r->reached.items[r->reached.size++] = leaf;
    }
    double *counts = r->trial_counts.items + (size_t)v->trial * (n + 1);
    const double largest = greater(counts[t->classes[moving->row]] += moving->weight, counts[n]);
    *errors += moving->weight - (largest - counts[n]);
    counts[n] = largest;
    return CREDAL_OK;
}

/* The trial without forks. It sets *forks instead if a light row meets a missing value. An estimate
 * is never below the training errors, which only grow, so it stops once those pass the limit. */
static credal_status try_light_rows(raiser *r, int32_t index, int32_t heavy, double limit,
                                    bool *forks, double *errors)
{
    const tree *t = r->tree;
    node *nodes = t->nodes.items;
    double training_errors = nodes[heavy].training_errors;
    bool goes_on = true;
    TRY(credal_list_below(t, index, heavy, &r->below));
    r->reached.size = 0;
    for (row_group c = {.next_sample = NONE}; goes_on && next_group(r, &c);) {
        *forks = !land(r, heavy, &c);
        for (int32_t i = 0; i < c.n && !*forks; i++) {
            const sample *moving = &t->samples.items[c.samples[i]];
            TRY(add_tentatively(r, r->landings[moving->row].leaf, moving, &training_errors));
        }
        goes_on = !*forks && training_errors <= limit + EPS;
    }
    *errors = goes_on ? nodes[heavy].errors : INFINITY;
    for (size_t i = 0; i < r->reached.size; i++) {
        node *leaf = &nodes[r->reached.items[i]];
        leaf->trial = NONE;
        if (!goes_on) continue;
        const double *counts = r->trial_counts.items + i * (t->n_classes + 1);
        double weight = 0;
        for (size_t k = 0; k < t->n_classes; k++) weight += counts[k];
        *errors += leaf_estimate(r->estimator, t->n_classes, counts, weight) - leaf->errors;
    }
    return CREDAL_OK;
}

/* Gives node `to` one new sample for each row in the leaves below node `from`. */
static credal_status gather_rows(raiser *r, int32_t from, int32_t to)
{
    tree *t = r->tree;
    const size_t first = t->samples.size;
    TRY(credal_list_below(t, from, NONE, &r->below));
    for (size_t i = 0; i < r->below.size; i++) {
        const node *leaf = &t->nodes.items[r->below.items[i]];
        if (leaf->column != NONE) continue;
        for (int32_t j = leaf->first_sample; j != NONE; j = t->samples.items[j].next) {
            const sample part = t->samples.items[j];
            if (r->slots[part.row] == NONE) {
                TRY(credal_reserve_samples(t, 1));
                r->slots[part.row] = (int32_t)t->samples.size;
                t->samples.items[t->samples.size++] = part;
            } else {
                t->samples.items[r->slots[part.row]].weight += part.weight;
            }
        }
    }
    for (size_t i = first; i < t->samples.size; i++) r->slots[t->samples.items[i].row] = NONE;
    t->nodes.items[to].first_sample = (int32_t)first;
    t->nodes.items[to].n_samples = (int32_t)(t->samples.size - first);
    return CREDAL_OK;
}

/* Until a copy gets children of its own, first_child points at the original's. */
static void copy_split(const node *original, node *copy)
{
    copy->column = original->column;
    copy->cut = original->cut;
    copy->missing_branch = original->missing_branch;
    copy->first_child = original->first_child;
    copy->n_children = original->n_children;
}

static credal_status try_on_copy(raiser *r, int32_t index, int32_t heavy, double *errors)
{
    tree *t = r->tree;
    r->n_samples_before_copy = t->samples.size;
    TRY(credal_add_leaves(t, 1, &r->copy));
    TRY(gather_rows(r, index, r->copy));
    copy_split(&t->nodes.items[heavy], &t->nodes.items[r->copy]);
    *errors = 0;
    for (int32_t i = r->copy; i < (int32_t)t->nodes.size; i++) {
        if (credal_cancelled(t->context)) return CREDAL_ERR_CANCELLED;
        const node v = t->nodes.items[i];
        if (v.column == NONE) {
            *errors += leaf_estimate(r->estimator, t->n_classes, counts_of(t, i), v.weight);
            continue;
        }
        int32_t first;
        TRY(credal_add_leaves(t, v.n_children, &first));
        for (int32_t b = 0; b < v.n_children; b++) {
            copy_split(&t->nodes.items[v.first_child + b], &t->nodes.items[first + b]);
        }
        t->nodes.items[i].first_child = first;
        TRY(credal_distribute(t, i));
    }
    return CREDAL_OK;
}

credal_status credal_try_raising(raiser *r, int32_t index, int32_t heavy, double limit,
                                 double *errors)
{
    bool forks = r->tree->nodes.items[heavy].forks;
    r->copy = NONE;
    if (!forks) TRY(try_light_rows(r, index, heavy, limit, &forks, errors));
    return forks ? try_on_copy(r, index, heavy, errors) : CREDAL_OK;
}

void credal_drop_raising(raiser *r)
{
    if (r->copy == NONE) return;
    r->tree->nodes.size = (size_t)r->copy;
    r->tree->samples.size = r->n_samples_before_copy;
}

/* Sends a sample down from a node, counting it on its way and unsettling the path. */
static void move_sample(tree *t, int32_t index, int32_t moved)
{
    sample *moving = &t->samples.items[moved];
    const int32_t class = t->classes[moving->row];
    node *v;
    for (;; index = v->first_child + branch_of(t->data, v, moving->row)) {
        v = &t->nodes.items[index];
        counts_of(t, index)[class] += moving->weight;
        v->weight += moving->weight;
        v->settled = false;
        if (v->column == NONE) break;
    }
    moving->next = v->first_sample;
    if (v->first_sample == NONE) v->last_sample = moved;
    v->first_sample = moved;
}

credal_status credal_keep_raising(raiser *r, int32_t index, int32_t heavy)
{
    tree *t = r->tree;
    node *nodes = t->nodes.items;
    const bool is_copied = r->copy != NONE;
    TRY(credal_list_below(t, index, is_copied ? NONE : heavy, &r->below));
    for (size_t i = 0; i < r->below.size; i++) {
        node *gone = &nodes[r->below.items[i]];
        gone->removed = true;
        if (is_copied || gone->column != NONE) continue;
        for (int32_t j = gone->first_sample, next; j != NONE; j = next) {
            next = t->samples.items[j].next;
            move_sample(t, heavy, j);
        }
    }
    for (size_t i = (size_t)r->copy; is_copied && i < t->nodes.size; i++) {
        if (nodes[i].column == NONE) credal_link_samples(t, &nodes[i]);
    }
    /* The node keeps its rows, and so its counts; it takes over the raised split. */
    const node *raised = &nodes[is_copied ? r->copy : heavy];
    copy_split(raised, &nodes[index]);
    nodes[index].forks = raised->forks;
    return CREDAL_OK;
}
