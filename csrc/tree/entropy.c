/* The distribution of largest entropy within probability intervals.
 *
 * Entropy is concave, so at its maximum all coordinates that are off their bounds are equal: the
 * answer is clamp(level, lower, upper), for the one level at which that has the right sum. */
#include "tree/entropy.h"

#include "support/memory.h"

/* Intervals [low - below, high + above] within [0, mass], whose members sum to mass. Counts are
 * used as they are, and divided by mass last. n_zeros more intervals have low = high = 0. */
typedef struct {
    size_t n, n_zeros;
    const double *low, *high;
    double below, above, mass;
} credal_set;

static double lower_at(const credal_set *set, size_t i)
{
    return i < set->n ? greater(set->low[i] - set->below, 0) : 0;
}

static double upper_at(const credal_set *set, size_t i)
{
    return lesser((i < set->n ? set->high[i] : 0) + set->above, set->mass);
}

/* Index n stands for all the zeros. */
static double copies_at(const credal_set *set, size_t i)
{
    return i < set->n ? 1 : (double)set->n_zeros;
}

static credal_set set_of_counts(credal_model model, size_t n, const double *counts, size_t n_zeros)
{
    double total = 0;
    for (size_t i = 0; i < n; i++) total += counts[i];
    credal_set set = {n, n_zeros, counts, counts, 0, model.s, total + model.s};
    if (model.kind == CREDAL_MODEL_NPI) {
        set.below = set.above = 1;
        set.mass = total;
    }
    if (set.mass == 0) set.above = set.mass = 1; /* no evidence: every distribution */
    return set;
}

/* Bitran and Hax's pegging. Share the mass evenly among the free coordinates; if the lower bounds
 * that this breaks outweigh the upper ones, the true level is lower and they bind, and the other
 * way round. Every round pegs a coordinate or ends the search. */
static double water_level(const credal_set *set)
{
    double floor = -INFINITY, ceiling = INFINITY, level = 0, previously_free = INFINITY;
    for (;;) {
        double pegged = 0, n_free = 0, excess = 0;
        for (size_t i = 0; i <= set->n; i++) {
            const double lower = lower_at(set, i), upper = upper_at(set, i);
            if (lower >= ceiling) pegged += copies_at(set, i) * lower;
            else if (upper <= floor) pegged += copies_at(set, i) * upper;
            else n_free += copies_at(set, i);
        }
        if (n_free == 0 || n_free >= previously_free) return level;
        previously_free = n_free;
        level = (set->mass - pegged) / n_free;
        for (size_t i = 0; i <= set->n; i++) {
            const double lower = lower_at(set, i), upper = upper_at(set, i);
            if (lower < ceiling && upper > floor) {
                excess += copies_at(set, i) * (clamp(level, lower, upper) - level);
            }
        }
        if (excess == 0) return level;
        if (excess > 0) ceiling = level;
        else floor = level;
    }
}

/* The IDM's level, where no upper bound binds: s is poured on the counts below it. From a level
 * that is too high, sharing s among those counts gives a lower one, until they stay the same. */
static double poured_level(double s, size_t n, const double *counts, size_t n_zeros)
{
    double level = n_zeros > 0 ? 0 : INFINITY;
    for (size_t i = 0; i < n; i++) level = lesser(level, counts[i]);
    level += s;
    for (size_t previous = SIZE_MAX;;) {
        double mass = s;
        size_t n_below = n_zeros;
        for (size_t i = 0; i < n; i++) {
            mass += counts[i] <= level ? counts[i] : 0;
            n_below += counts[i] <= level;
        }
        if (n_below == 0 || n_below >= previous) return level;
        previous = n_below;
        level = mass / (double)n_below;
    }
}

static double level_of(const credal_set *set)
{
    const bool is_idm = set->low == set->high && set->below == 0;
    if (!is_idm) return water_level(set);
    return set->above == 0 ? 0 : poured_level(set->above, set->n, set->low, set->n_zeros);
}

static double probability_at(const credal_set *set, double level, size_t i)
{
    return clamp(level, lower_at(set, i), upper_at(set, i)) / set->mass;
}

static void fill_distribution(const credal_set *set, double *distribution)
{
    const double level = level_of(set);
    for (size_t i = 0; i < set->n; i++) distribution[i] = probability_at(set, level, i);
}

void credal_intervals(credal_model model, size_t n, const double *counts, double *lower,
                      double *upper)
{
    const credal_set set = set_of_counts(model, n, counts, 0);
    for (size_t i = 0; i < n; i++) {
        lower[i] = lower_at(&set, i) / set.mass;
        upper[i] = upper_at(&set, i) / set.mass;
    }
}

void credal_max_entropy_distribution(credal_model model, size_t n, const double *counts,
                                     double *distribution)
{
    const credal_set set = set_of_counts(model, n, counts, 0);
    fill_distribution(&set, distribution);
}

void credal_max_entropy_in_intervals(size_t n, const double *lower, const double *upper,
                                     double *distribution)
{
    fill_distribution(&(credal_set){n, 0, lower, upper, 0, 0, 1}, distribution);
}

double credal_entropy_with_zeros(credal_model model, size_t n, const double *counts, size_t n_zeros)
{
    const credal_set set = set_of_counts(model, n, counts, n_zeros);
    const double level = level_of(&set);
    double entropy = 0, n_at_level = 0; /* these share one logarithm */
    for (size_t i = 0; i < n + (n_zeros > 0); i++) {
        const double count = clamp(level, lower_at(&set, i), upper_at(&set, i));
        if (count == level) n_at_level += copies_at(&set, i);
        else entropy -= copies_at(&set, i) * x_log_x(count / set.mass);
    }
    if (n_at_level > 0) entropy -= n_at_level * x_log_x(level / set.mass);
    return entropy;
}

double credal_upper_entropy(credal_model model, size_t n, const double *counts)
{
    return credal_entropy_with_zeros(model, n, counts, 0);
}

double credal_impurity(credal_model model, size_t n, const double *sizes, const double *entropies,
                       size_t n_empty, size_t n_classes)
{
    const credal_set set = set_of_counts(model, n, sizes, n_empty);
    const double level = level_of(&set);
    double impurity = 0;
    for (size_t i = 0; i < n; i++) impurity += probability_at(&set, level, i) * entropies[i];
    if (n_empty > 0) {
        impurity += (double)n_empty * probability_at(&set, level, n) * log2((double)n_classes);
    }
    return impurity;
}

credal_status credal_gain(credal_model model, size_t n_branches, size_t n_classes,
                          const double *counts, double *gain, double *ratio)
{
    double *sizes = credal_allocate(2 * n_branches + n_classes, sizeof *sizes);
    if (sizes == NULL) return CREDAL_ERR_NO_MEMORY;
    double *entropies = sizes + n_branches, *class_totals = entropies + n_branches, total = 0;
    for (size_t i = 0; i < n_branches; i++) {
        const double *row = counts + i * n_classes;
        for (size_t j = 0; j < n_classes; j++) {
            sizes[i] += row[j];
            class_totals[j] += row[j];
        }
        entropies[i] = credal_upper_entropy(model, n_classes, row);
        total += sizes[i];
    }
    *gain = credal_upper_entropy(model, n_classes, class_totals) -
            credal_impurity(model, n_branches, sizes, entropies, 0, n_classes);
    *ratio = ratio_of(*gain, credal_upper_entropy(model, n_branches, sizes), total);
    credal_release(sizes);
    return CREDAL_OK;
}
