/* Subtree raising: sending all of a node's rows through its heaviest child's subtree.
 *
 * Done as defined, that costs rows x depth at every node, and noisy labels grow chains hundreds of
 * nodes deep. But unless a row forks in the subtree, its own rows stay where they are. Then only
 * the light children's rows travel, the estimate changes only at the leaves that they reach, and
 * only their paths need pruning again. With forks every share changes, and a copy of the subtree is
 * filled anew. */
#include "tree/pruner.h"

/* Rows go down a subtree side by side, so that the processor overlaps their waits for memory. */
#define CONVOY 16

typedef struct {
    int32_t n, pieces[CONVOY];
    size_t next_leaf; /* in p->below */
    int32_t next_piece;
} convoy;

/* Takes the next pieces of the leaves in p->below, and is false if none were left. */
static bool next_convoy(const pruner *p, convoy *c)
{
    const tree *t = p->tree;
    for (c->n = 0; c->n < CONVOY; c->n++) {
        while (c->next_piece == NONE && c->next_leaf < p->below.size) {
            const node *v = &t->nodes.items[p->below.items[c->next_leaf++]];
            if (v->column == NONE) c->next_piece = v->first_piece;
        }
        if (c->next_piece == NONE) break;
        c->pieces[c->n] = c->next_piece;
        c->next_piece = t->pieces.items[c->next_piece].next;
    }
    return c->n > 0;
}

/* Records the leaf that each row reaches from a split. Returns false if one forks on the way. */
static bool land(pruner *p, int32_t from, const convoy *c)
{
    const credal_data data = *p->tree->data;
    const node *nodes = p->tree->nodes.items;
    int32_t rows[CONVOY], places[CONVOY], n = 0;
    for (int32_t i = 0; i < c->n; i++) {
        rows[n] = p->tree->pieces.items[c->pieces[i]].row;
        places[n] = from;
        n += p->landings[rows[n]].from != from || nodes[p->landings[rows[n]].leaf].removed;
    }
    for (int32_t n_moving = n; n > 0; n = n_moving) {
        n_moving = 0;
        for (int32_t i = 0; i < n; i++) {
            const int32_t row = rows[i], branch = branch_of(&data, &nodes[places[i]], row);
            if (branch == MISSING) return false;
            const int32_t place = nodes[places[i]].first_child + branch;
            const bool has_landed = nodes[place].column == NONE;
            p->landings[row] = (landing){has_landed ? from : NONE, place};
            rows[n_moving] = row;
            places[n_moving] = place;
            n_moving += !has_landed;
        }
    }
    return true;
}

/* Adds a piece to the tentative counts of a leaf, and what it adds to its errors to *errors. */
static credal_status add_tentatively(pruner *p, int32_t leaf, const piece *moving, double *errors)
{
    const tree *t = p->tree;
    const size_t n = t->n_classes;
    node *v = &t->nodes.items[leaf];
    if (v->trial == NONE) {
        if (!RESERVE_MORE(p->reached, 1) || !RESERVE(p->tried, (p->reached.size + 1) * (n + 1))) {
            return CREDAL_ERR_NO_MEMORY;
        }
        double *counts = p->tried.items + p->reached.size * (n + 1);
        for (size_t k = 0; k < n; k++) counts[k] = counts_of(t, leaf)[k];
        counts[n] = v->weight - v->training_errors;
        v->trial = (int32_t)p->reached.size;
        p->reached.items[p->reached.size++] = leaf;
    }
    double *counts = p->tried.items + (size_t)v->trial * (n + 1);
    const double largest = greater(counts[t->classes[moving->row]] += moving->weight, counts[n]);
    *errors += moving->weight - (largest - counts[n]);
    counts[n] = largest;
    return CREDAL_OK;
}

/* The trial without forks. It sets *forks instead if a light row meets a missing value. An estimate
 * is never below the training errors, which only grow, so it stops once those pass the limit. */
static credal_status try_light_rows(pruner *p, int32_t index, int32_t heavy, double limit,
                                    bool *forks, double *errors)
{
    const tree *t = p->tree;
    node *nodes = t->nodes.items;
    double training_errors = nodes[heavy].training_errors;
    bool goes_on = true;
    TRY(credal_list_below(p, index, heavy));
    p->reached.size = 0;
    for (convoy c = {.next_piece = NONE}; goes_on && next_convoy(p, &c);) {
        *forks = !land(p, heavy, &c);
        for (int32_t i = 0; i < c.n && !*forks; i++) {
            const piece *moving = &t->pieces.items[c.pieces[i]];
            TRY(add_tentatively(p, p->landings[moving->row].leaf, moving, &training_errors));
        }
        goes_on = !*forks && training_errors <= limit + EPS;
    }
    *errors = goes_on ? nodes[heavy].errors : INFINITY;
    for (size_t i = 0; i < p->reached.size; i++) {
        node *leaf = &nodes[p->reached.items[i]];
        leaf->trial = NONE;
        if (!goes_on) continue;
        const double *counts = p->tried.items + i * (t->n_classes + 1);
        double weight = 0;
        for (size_t k = 0; k < t->n_classes; k++) weight += counts[k];
        *errors += leaf_estimate(p, counts, weight) - leaf->errors;
    }
    return CREDAL_OK;
}

/* Gives node `to` one new piece for each row in the leaves below node `from`. */
static credal_status gather_rows(pruner *p, int32_t from, int32_t to)
{
    tree *t = p->tree;
    const size_t first = t->pieces.size;
    TRY(credal_list_below(p, from, NONE));
    for (size_t i = 0; i < p->below.size; i++) {
        const node *leaf = &t->nodes.items[p->below.items[i]];
        if (leaf->column != NONE) continue;
        for (int32_t j = leaf->first_piece; j != NONE; j = t->pieces.items[j].next) {
            const piece part = t->pieces.items[j];
            if (p->slots[part.row] == NONE) {
                TRY(credal_reserve_pieces(t, 1));
                p->slots[part.row] = (int32_t)t->pieces.size;
                t->pieces.items[t->pieces.size++] = part;
            } else {
                t->pieces.items[p->slots[part.row]].weight += part.weight;
            }
        }
    }
    for (size_t i = first; i < t->pieces.size; i++) p->slots[t->pieces.items[i].row] = NONE;
    t->nodes.items[to].first_piece = (int32_t)first;
    t->nodes.items[to].n_pieces = (int32_t)(t->pieces.size - first);
    return CREDAL_OK;
}

/* Until a copy gets children of its own, first_child points at the original's. */
static void copy_split(const node *original, node *copy)
{
    copy->column = original->column;
    copy->cut = original->cut;
    copy->first_child = original->first_child;
    copy->n_children = original->n_children;
}

static credal_status try_on_copy(pruner *p, int32_t index, int32_t heavy, double *errors)
{
    tree *t = p->tree;
    p->n_pieces_before_copy = t->pieces.size;
    TRY(credal_add_leaves(t, 1, &p->copy));
    TRY(gather_rows(p, index, p->copy));
    copy_split(&t->nodes.items[heavy], &t->nodes.items[p->copy]);
    *errors = 0;
    for (int32_t i = p->copy; i < (int32_t)t->nodes.size; i++) {
        if (credal_cancelled(t->context)) return CREDAL_ERR_CANCELLED;
        const node v = t->nodes.items[i];
        if (v.column == NONE) {
            *errors += leaf_estimate(p, counts_of(t, i), v.weight);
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

credal_status credal_try_raising(pruner *p, int32_t index, int32_t heavy, double limit,
                                 double *errors)
{
    bool forks = p->tree->nodes.items[heavy].forks;
    p->copy = NONE;
    if (!forks) TRY(try_light_rows(p, index, heavy, limit, &forks, errors));
    return forks ? try_on_copy(p, index, heavy, errors) : CREDAL_OK;
}

void credal_drop_raising(pruner *p)
{
    if (p->copy == NONE) return;
    p->tree->nodes.size = (size_t)p->copy;
    p->tree->pieces.size = p->n_pieces_before_copy;
}

/* Sends a piece down from a node, counting it on its way and unsettling the path. */
static void move_piece(tree *t, int32_t index, int32_t moved)
{
    piece *moving = &t->pieces.items[moved];
    const int32_t class = t->classes[moving->row];
    node *v;
    for (;; index = v->first_child + branch_of(t->data, v, moving->row)) {
        v = &t->nodes.items[index];
        counts_of(t, index)[class] += moving->weight;
        v->weight += moving->weight;
        v->settled = false;
        if (v->column == NONE) break;
    }
    moving->next = v->first_piece;
    if (v->first_piece == NONE) v->last_piece = moved;
    v->first_piece = moved;
}

credal_status credal_keep_raising(pruner *p, int32_t index, int32_t heavy)
{
    tree *t = p->tree;
    node *nodes = t->nodes.items;
    const bool is_copied = p->copy != NONE;
    TRY(credal_list_below(p, index, is_copied ? NONE : heavy));
    for (size_t i = 0; i < p->below.size; i++) {
        node *gone = &nodes[p->below.items[i]];
        gone->removed = true;
        if (is_copied || gone->column != NONE) continue;
        for (int32_t j = gone->first_piece, next; j != NONE; j = next) {
            next = t->pieces.items[j].next;
            move_piece(t, heavy, j);
        }
    }
    for (size_t i = (size_t)p->copy; is_copied && i < t->nodes.size; i++) {
        if (nodes[i].column == NONE) credal_link_pieces(t, &nodes[i]);
    }
    /* The node keeps its rows, and so its counts; it takes over the raised split. */
    const node *raised = &nodes[is_copied ? p->copy : heavy];
    copy_split(raised, &nodes[index]);
    nodes[index].forks = raised->forks;
    return CREDAL_OK;
}
