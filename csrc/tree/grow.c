/* Growing one tree, without recursion.
 *
 * When a node splits, the larger part of its rows keeps the frame, compacted in place, and the
 * smaller part gets a new frame on top. Many children are parted by repeated halving. So the stack
 * stays short however deep the tree is. */
#include <string.h>

#include "tree/grower.h"

/* Counts above this many times the rows would make the criterion's table outweigh the data. */
#define TABLE_SHARE 16

credal_status credal_grower_init(tree *t, grower *g)
{
    const size_t n_rows = (size_t)t->data->n_rows, n_columns = (size_t)t->data->n_columns;
    *g = (grower){.tree = t, .rule.model = t->options->model};
    g->in_tree = credal_allocate(n_rows, sizeof *g->in_tree);
    g->routes = credal_allocate(n_rows, sizeof *g->routes);
    g->members = credal_resize(NULL, n_rows, sizeof *g->members);
    g->by_class = credal_allocate(5 * t->n_classes, sizeof *g->by_class);
    g->whole_by_class = credal_allocate(3 * t->n_classes, sizeof *g->whole_by_class);
    g->class_places = credal_allocate(t->n_classes, sizeof *g->class_places);
    g->order = credal_resize(NULL, n_columns, sizeof *g->order);
    g->sources = credal_resize(NULL, n_columns, sizeof *g->sources);
    if (!g->in_tree || !g->routes || !g->members || !g->by_class || !g->class_places ||
        !g->whole_by_class || !g->order || !g->sources) {
        return CREDAL_ERR_NO_MEMORY;
    }
    for (size_t column = 0; column < n_columns; column++) {
        g->order[column] = (int32_t)column;
        g->sources[column] = NONE;
        t->has_missing |= t->data->columns[column].has_missing != 0;
    }
    credal_init_shuffles(g);
    return CREDAL_OK;
}

void credal_grower_free(grower *g)
{
    void *blocks[] = {
        g->rule.table.items,
        g->frames.items,
        g->open.items,
        g->lists.items,
        g->keys.items,
        g->flags.items,
        g->flag_counts.items,
        g->candidates.items,
        g->doubles.items,
        g->floats.items,
        g->tags.items,
        g->in_tree,
        g->routes,
        g->members,
        g->by_class,
        g->class_places,
        g->order,
        g->sources,
        g->marks.items,
        g->starts.items,
        g->positions.items,
        g->usable.items,
        g->whole_by_class,
    };
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) credal_release(blocks[i]);
}

static bool may_split(const tree *t, int32_t index)
{
    const node *v = &t->nodes.items[index];
    return v->n_pieces > 1 && v->depth != t->options->max_depth &&
           at_least(v->weight, 2 * t->options->min_leaf) &&
           errors_of(t->n_classes, counts_of(t, index), v->weight) >= EPS;
}

static void route(grower *g, int32_t index, uint32_t keep, uint32_t add)
{
    const node *v = &g->tree->nodes.items[index];
    const piece *pieces = g->tree->pieces.items + v->first_piece;
    for (int32_t i = 0; i < v->n_pieces; i++) {
        g->routes[pieces[i].row] = (g->routes[pieces[i].row] & keep) | add;
    }
}

/* Reorders the top frame's open nodes so that the last ones, which are to leave, are about half of
 * them and hold the fewer rows. Returns where they start. */
static size_t halve_open(grower *g)
{
    const node *nodes = g->tree->nodes.items;
    int32_t *open = g->open.items + top_frame(g)->first_open;
    const size_t n = g->open.size - top_frame(g)->first_open;
    if (n == 1) return g->open.size;
    int64_t surplus = 0; /* rows of the first half over those of the second */
    for (size_t i = 0; i < n; i++) surplus += (i < n / 2 ? 1 : -1) * nodes[open[i]].n_pieces;
    if (surplus >= 0) return g->open.size - (n - n / 2);
    for (size_t i = 0; i < n / 2; i++) {
        const int32_t swapped = open[i];
        open[i] = open[n - 1 - i];
        open[n - 1 - i] = swapped;
    }
    return g->open.size - n / 2;
}

/* Parts the top frame's open nodes between it and a new frame. Rows whose route is clear and that
 * are in no open node drop out of the lists. */
static credal_status divide_frame(grower *g)
{
    frame leaving = {.first_open = halve_open(g), .first_flag = g->flags.size};
    const size_t first_open = top_frame(g)->first_open;
    const bool any_leave = leaving.first_open < g->open.size;
    if (g->lists.size > top_frame(g)->first_list) {
        const bool forks =
            g->tree->has_missing && !g->tree->nodes.items[g->open.items[first_open]].whole;
        for (size_t i = first_open; forks && i < g->open.size; i++)
            route(g, g->open.items[i], 0, 0);
        for (size_t i = first_open; i < g->open.size; i++) {
            const uint32_t way = i < leaving.first_open ? ROUTE_STAYS : ROUTE_LEAVES;
            route(g, g->open.items[i], forks ? UINT32_MAX : 0, way);
        }
        TRY(credal_partition_lists(g, any_leave, forks, &leaving));
    } else {
        leaving.first_list = g->lists.size;
        leaving.first_key = g->keys.size;
    }
    if (!any_leave) return CREDAL_OK;
    if (!RESERVE_MORE(g->frames, 1)) return CREDAL_ERR_NO_MEMORY;
    g->frames.items[g->frames.size++] = leaving;
    return g->counts_flags ? credal_divide_flags(g, &leaving) : CREDAL_OK;
}

static void pop_frame(grower *g)
{
    const frame *top = top_frame(g);
    g->open.size = top->first_open;
    g->lists.size = top->first_list;
    g->keys.size = top->first_key;
    g->flags.size = top->first_flag;
    g->frames.size--;
}

/* Splits the top frame's one open node, and puts those children that may split in its place. */
static credal_status split_node(grower *g)
{
    tree *t = g->tree;
    const int32_t index = g->open.items[--g->open.size];
    TRY(credal_choose_split(g, index));
    const node v = t->nodes.items[index];
    if (v.column == NONE) return CREDAL_OK;

    int32_t first;
    TRY(credal_add_leaves(t, v.n_children, &first));
    t->nodes.items[index].first_child = first;
    TRY(credal_distribute(t, index));
    if (!RESERVE_MORE(g->open, v.n_children)) return CREDAL_ERR_NO_MEMORY;
    for (int32_t child = first; child < first + v.n_children; child++) {
        t->nodes.items[child].depth = v.depth + 1;
        t->nodes.items[child].seed = scramble(~v.seed + (uint64_t)(child - first));
        if (may_split(t, child)) g->open.items[g->open.size++] = child;
    }
    if (g->open.size == top_frame(g)->first_open) return CREDAL_OK;
    for (int32_t child = first; child < first + v.n_children; child++) {
        if (may_split(t, child)) continue;
        if (g->lists.size > top_frame(g)->first_list) route(g, child, 0, 0);
        if (g->counts_flags) credal_forget_flags(g, child);
    }
    return divide_frame(g);
}

static bool can_split(const tree *t, const credal_column *column)
{
    if (column->n_categories > 0 || !column->is_flag) return column->n_keys > 0;
    const double *values = t->data->values + column->first_value;
    return values[0] + t->options->min_gap < values[1];
}

static credal_status list_usable_columns(grower *g, const uint8_t *allowed)
{
    const credal_data *data = g->tree->data;
    if (!RESERVE(g->usable, data->n_columns)) return CREDAL_ERR_NO_MEMORY;
    g->allowed = allowed;
    g->usable.size = g->n_numeric_flags = 0;
    g->fewest_categories = INT64_MAX;
    for (int is_flag = 0; is_flag <= 1; is_flag++) {
        g->n_others = g->usable.size;
        for (int32_t c = 0; c < data->n_columns; c++) {
            const credal_column *column = &data->columns[c];
            if (column->is_flag != is_flag || (allowed != NULL && !allowed[c])) continue;
            if (column->n_categories < g->fewest_categories)
                g->fewest_categories = column->n_categories;
            if (!can_split(g->tree, column)) continue;
            g->usable.items[g->usable.size++] = c;
            g->n_numeric_flags += is_flag && column->n_categories == 0;
        }
    }
    return CREDAL_OK;
}

/* Picks the variants that the root's rows allow, and routes those rows into the first frame. */
static credal_status look_at_root(grower *g)
{
    const tree *t = g->tree;
    node *root = &t->nodes.items[0];
    const piece *pieces = t->pieces.items;
    const size_t n_rows = (size_t)t->data->n_rows;
    double heaviest = 0;
    root->whole = can_tabulate(g->rule.model) && root->weight < INT32_MAX &&
                  root->weight <= TABLE_SHARE * (double)n_rows + 4096;
    for (int32_t i = 0; root->whole && i < root->n_pieces; i++) {
        root->whole = pieces[i].weight == (int32_t)pieces[i].weight;
        heaviest = greater(heaviest, pieces[i].weight);
    }
    if (root->whole) {
        /* The table of logarithms also serves numbers of classes. */
        TRY(credal_tabulate(&g->rule, (size_t)greater(root->weight, (double)t->n_classes)));
    }
    g->n_classes = 0;
    for (size_t k = 0; k < t->n_classes; k++) g->n_classes += counts_of(t, 0)[k] > 0;
    /* A feature with a category for every few rows stays out of the average, unless all are such.
     */
    g->many_categories = greater(0.3 * root->weight - EPS, 0);
    if ((double)g->fewest_categories > g->many_categories) g->many_categories = INFINITY;

    /* Below 2^24 a row fits under its tag, and a count is exact in a float. */
    const bool is_small = n_rows < 1u << TAG_SHIFT && root->weight < 1u << TAG_SHIFT;
    const bool is_binary = root->whole && t->n_classes == 2 && is_small;
    g->is_tagged = is_binary && heaviest <= TAG_WEIGHT;
    g->counts_flags = is_binary && !t->has_missing && g->usable.size > g->n_others;
    g->row_mask = g->is_tagged ? (1u << TAG_SHIFT) - 1 : ~KEY_STARTS_RUN;
    if (g->counts_flags && g->n_others == 0) return CREDAL_OK;

    memset(g->routes, 0, n_rows * sizeof *g->routes);
    memset(g->in_tree, 0, n_rows * sizeof *g->in_tree);
    for (int32_t i = 0; i < root->n_pieces; i++) {
        const int32_t row = pieces[i].row;
        const uint32_t tag =
            g->is_tagged ? (uint32_t)t->classes[row] * TAG_CLASS | (uint32_t)pieces[i].weight : 0;
        g->routes[row] = ROUTE_LEAVES | tag << TAG_SHIFT;
        g->in_tree[row] = true;
    }
    return CREDAL_OK;
}

credal_status credal_grow_tree(grower *g, const uint8_t *allowed)
{
    if (!may_split(g->tree, 0)) return CREDAL_OK;
    if (g->usable.items == NULL || allowed != g->allowed) TRY(list_usable_columns(g, allowed));
    TRY(look_at_root(g));
    if (!RESERVE(g->frames, 1) || !RESERVE(g->open, 1)) return CREDAL_ERR_NO_MEMORY;
    g->frames.items[g->frames.size++] = (frame){0};
    g->open.items[g->open.size++] = 0;
    TRY(credal_root_lists(g));
    if (g->counts_flags) TRY(credal_root_flags(g));

    while (g->frames.size > 0) {
        if (credal_cancelled(g->tree->context)) return CREDAL_ERR_CANCELLED;
        const size_t n_open = g->open.size - top_frame(g)->first_open;
        if (n_open == 0) pop_frame(g);
        else TRY(n_open == 1 ? split_node(g) : divide_frame(g));
    }
    return CREDAL_OK;
}
