/* Stable partitions of the sorted lists, by the route of each key's row.
 *
 * A key that ends up first in its run must say so, although the key that started the run may have
 * gone the other way. So each side carries the mark along until it takes a key. */
#include <string.h>

#include "tree/grower.h"

#if CREDAL_HAS_AVX2
#include <immintrin.h>
#endif

#define LANES 8

typedef struct {
    int32_t n_staying, n_leaving;
} parts;

/* Staying keys may overwrite the source. Either side may be written up to a multiple of LANES. */
typedef parts partitioner(const grower *g, const uint32_t *keys, int32_t n, uint32_t *staying,
                          uint32_t *leaving);

CREDAL_INLINE parts partition_portable(const grower *g, const uint32_t *keys, int32_t n,
                                       uint32_t *staying, uint32_t *leaving, bool any_stay,
                                       bool any_leave)
{
    const uint32_t *routes = g->routes, row_mask = g->row_mask;
    uint32_t staying_mark = 0, leaving_mark = 0, n_staying = 0, n_leaving = 0;
    for (int32_t i = 0; i < n; i++) {
        const uint32_t route = routes[keys[i] & row_mask];
        const uint32_t key = any_stay ? keys[i] : keys[i] | (route & TAG_BITS);
        if (any_stay) {
            staying[n_staying] = key | staying_mark;
            staying_mark = (staying_mark | key) & ~(route << 31) & KEY_STARTS_RUN;
            n_staying += route & ROUTE_STAYS;
        }
        if (any_leave) {
            leaving[n_leaving] = key | leaving_mark;
            leaving_mark = (leaving_mark | key) & ~(route << 23) & KEY_STARTS_RUN;
            n_leaving += (route & ROUTE_LEAVES) != 0;
        }
    }
    return (parts){(int32_t)n_staying, (int32_t)n_leaving};
}

#define PARTITIONER(attribute, name, body, any_stay, any_leave) \
    attribute static parts name(const grower *g, const uint32_t *keys, int32_t n, \
                                uint32_t *staying, uint32_t *leaving) \
    { \
        return body(g, keys, n, staying, leaving, any_stay, any_leave); \
    }

PARTITIONER(, extract_portable, partition_portable, false, true)
PARTITIONER(, compact_portable, partition_portable, true, false)
PARTITIONER(, divide_portable, partition_portable, true, true)

#if CREDAL_HAS_AVX2

CREDAL_AVX2 CREDAL_INLINE uint32_t top_bits(__m256i x)
{
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(x));
}

/* The taken lanes that inherit a mark. Adding the marks of the other lanes to those lanes' mask
 * ripples a carry up to the next taken lane, or out into the next vector. */
CREDAL_INLINE uint32_t inherited_marks(uint32_t marks, uint32_t taken, uint32_t *carry)
{
    const uint32_t passed = taken ^ 0xFF, sum = passed + (marks & passed) + *carry;
    *carry = sum >> LANES;
    return sum & taken;
}

CREDAL_AVX2 CREDAL_INLINE uint32_t *append(const grower *g, __m256i keys, uint32_t lanes,
                                           uint32_t *out)
{
    const __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)g->shuffles[lanes]));
    _mm256_storeu_si256((void *)out, _mm256_permutevar8x32_epi32(keys, order));
    return out + _mm_popcnt_u32(lanes);
}

/* Single loads are twice as quick as a gather instruction on AMD's processors. A row below 2^16 is
 * the first half of its key, and needs no mask. */
CREDAL_INLINE uint32_t route_of(const uint32_t *routes, const uint32_t *key, uint32_t row_mask,
                                bool is_narrow)
{
    uint16_t row;
    memcpy(&row, key, sizeof row);
    return routes[is_narrow ? row : *key & row_mask];
}

typedef struct {
    __m256i keys;
    uint32_t ways; /* the lanes that stay, and in the next byte those that leave */
} routed_keys;

CREDAL_AVX2 CREDAL_INLINE routed_keys with_routes(const uint32_t *routes, const uint32_t *keys,
                                                  uint32_t row_mask, bool any_stay, bool is_narrow)
{
#define ROUTE(i) route_of(routes, keys + (i), row_mask, is_narrow)
    const __m256i block = _mm256_loadu_si256((const void *)keys);
    if (any_stay) {
        return (routed_keys){block,
                             ROUTE(0) + 2 * ROUTE(1) + 4 * (ROUTE(2) + 2 * ROUTE(3)) +
                                 16 * (ROUTE(4) + 2 * ROUTE(5) + 4 * (ROUTE(6) + 2 * ROUTE(7)))};
    }
    const __m256i all =
        _mm256_setr_epi32((int)ROUTE(0), (int)ROUTE(1), (int)ROUTE(2), (int)ROUTE(3), (int)ROUTE(4),
                          (int)ROUTE(5), (int)ROUTE(6), (int)ROUTE(7));
#undef ROUTE
    const __m256i tags = _mm256_and_si256(all, _mm256_set1_epi32(TAG_BITS));
    return (routed_keys){_mm256_or_si256(block, tags), top_bits(_mm256_slli_epi32(all, 23))
                                                           << LANES};
}

/* No row may go both ways. The keys that fill up the last vector must be of real rows. */
CREDAL_AVX2 CREDAL_INLINE parts partition_vectors(const grower *g, const uint32_t *keys, int32_t n,
                                                  uint32_t *staying, uint32_t *leaving,
                                                  bool any_stay, bool any_leave, bool is_narrow)
{
    const uint32_t *routes = g->routes, row_mask = g->row_mask;
    const __m256i to_top = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    uint32_t *stay_at = staying, *leave_at = leaving, staying_carry = 0, leaving_carry = 0;
    routed_keys next = {_mm256_setzero_si256(), 0};
    if (n > 0) next = with_routes(routes, keys, row_mask, any_stay, is_narrow);
    for (int32_t rest = n; rest > 0; rest -= LANES) {
        __m256i block = next.keys;
        uint32_t ways = next.ways;
        /* The next routes are fetched before these keys are stored, so as not to wait for that. */
        if (rest > LANES) next = with_routes(routes, keys += LANES, row_mask, any_stay, is_narrow);
        const uint32_t marks = top_bits(block);
        if (rest < LANES) ways &= ((1u << rest) - 1) * (ROUTE_STAYS | ROUTE_LEAVES);
        const uint32_t stays = ways & 0xFF, leaves = ways >> LANES & 0xFF;
        if (marks == 0xFF) { /* no ties, as in most measurements */
            staying_carry = stays < 0x80;
            leaving_carry = leaves < 0x80;
        } else {
            uint32_t inherited = 0;
            if (any_stay) inherited |= inherited_marks(marks, stays, &staying_carry);
            if (any_leave) inherited |= inherited_marks(marks, leaves, &leaving_carry);
            const __m256i spread = _mm256_sllv_epi32(_mm256_set1_epi32((int)inherited), to_top);
            block = _mm256_or_si256(block, _mm256_and_si256(spread, _mm256_set1_epi32(INT32_MIN)));
        }
        if (any_stay) stay_at = append(g, block, stays, stay_at);
        if (any_leave) leave_at = append(g, block, leaves, leave_at);
    }
    return (parts){any_stay ? (int32_t)(stay_at - staying) : 0,
                   any_leave ? (int32_t)(leave_at - leaving) : 0};
}

CREDAL_AVX2 CREDAL_INLINE parts partition_avx2(const grower *g, const uint32_t *keys, int32_t n,
                                               uint32_t *staying, uint32_t *leaving, bool any_stay,
                                               bool any_leave)
{
    return g->tree->data->n_rows <= 1 << 16
               ? partition_vectors(g, keys, n, staying, leaving, any_stay, any_leave, true)
               : partition_vectors(g, keys, n, staying, leaving, any_stay, any_leave, false);
}

PARTITIONER(CREDAL_AVX2, extract_avx2, partition_avx2, false, true)
PARTITIONER(CREDAL_AVX2, compact_avx2, partition_avx2, true, false)
PARTITIONER(CREDAL_AVX2, divide_avx2, partition_avx2, true, true)

#define FOR_CPU(g, name) \
    ((g)->tree->context->cpu == CREDAL_CPU_AVX2 ? name##_avx2 : name##_portable)
#else
#define FOR_CPU(g, name) name##_portable
#endif

void credal_init_shuffles(grower *g)
{
    /* A set of lanes is its highest lane after the lanes of a smaller set. */
    uint8_t sizes[256] = {0};
    for (unsigned lane = 0; lane < LANES; lane++) {
        for (unsigned lower = 0; lower < 1u << lane; lower++) {
            const unsigned set = 1u << lane | lower;
            memcpy(g->shuffles[set], g->shuffles[lower], LANES);
            g->shuffles[set][sizes[lower]] = (uint8_t)lane;
            sizes[set] = (uint8_t)(sizes[lower] + 1);
        }
    }
}

/* Takes the n keys just written at the end of the buffer as a new list. Its room is filled up to
 * whole vectors, so that compacting it later cannot touch the next. */
static void add_list(grower *g, int32_t column, int32_t n)
{
    if (n == 0) return;
    g->lists.items[g->lists.size++] = (list){g->keys.size, n, column};
    memset(g->keys.items + g->keys.size + n, 0, LANES * sizeof *g->keys.items);
    g->keys.size += ((size_t)n + LANES - 1) / LANES * LANES;
}

credal_status credal_root_lists(grower *g)
{
    const credal_data *data = g->tree->data;
    partitioner *extract = FOR_CPU(g, extract);
    /* Room for the frames to come as well, which saves copying the keys as the buffer grows. */
    const double share = (double)g->tree->nodes.items[0].n_samples / data->n_rows;
    const size_t room = (size_t)(2 * share * (double)data->n_ranks);
    if (!RESERVE(g->lists, data->n_columns) || !RESERVE(g->keys, room)) return CREDAL_ERR_NO_MEMORY;
    for (size_t i = 0; i < (g->counts_binary ? g->n_non_binary : g->usable.size); i++) {
        const int32_t c = g->usable.items[i];
        const credal_column *column = &data->columns[c];
        if (credal_cancelled(g->tree->context)) return CREDAL_ERR_CANCELLED;
        if (!RESERVE_MORE(g->keys, column->n_keys + LANES + KEY_SLACK)) return CREDAL_ERR_NO_MEMORY;
        const parts sizes = extract(g, data->keys + column->first_key, (int32_t)column->n_keys,
                                    NULL, g->keys.items + g->keys.size);
        add_list(g, c, sizes.n_leaving);
    }
    return CREDAL_OK;
}

credal_status credal_partition_lists(grower *g, bool any_leave, bool forks, frame *leaving)
{
    partitioner *partition = !any_leave ? FOR_CPU(g, compact)
                             : forks    ? divide_portable
                                        : FOR_CPU(g, divide);
    const size_t first = top_frame(g)->first_list;
    size_t end = first;
    for (size_t i = first; i < g->lists.size; i++) {
        g->lists.items[end] = g->lists.items[i];
        end += g->lists.items[i].n_keys > 0;
    }
    leaving->first_list = g->lists.size = end;
    leaving->first_key = g->keys.size;
    if (!RESERVE_MORE(g->lists, end - first)) return CREDAL_ERR_NO_MEMORY;
    for (list *keys = g->lists.items + first; keys < g->lists.items + end; keys++) {
        if (credal_cancelled(g->tree->context)) return CREDAL_ERR_CANCELLED;
        if (any_leave && !RESERVE_MORE(g->keys, (size_t)keys->n_keys + LANES + KEY_SLACK)) {
            return CREDAL_ERR_NO_MEMORY;
        }
        uint32_t *own = g->keys.items + keys->first_key;
        const parts sizes = partition(g, own, keys->n_keys, own, g->keys.items + g->keys.size);
        keys->n_keys = sizes.n_staying;
        add_list(g, keys->column, sizes.n_leaving);
    }
    return CREDAL_OK;
}
