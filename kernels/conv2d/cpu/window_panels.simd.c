/* What a tap meets at a panel's 16 pixels is a few runs of a plane, the same in every channel. Each
 * is one masked load, and the lanes that no mask has are the padding. Rows that are as long in Y as
 * in X continue each other, and so share a load. */
#include "kernels/conv2d/cpu/window_panels.h"

#include "kernels/common/cpu/vector.h"
#include "kernels/conv2d/cpu/problem.h"

#if REAL_BITS == 32 && defined(SIMD_AVX512)

enum { BF16_BYTES = 2, BYTES_AHEAD = 2 * LINE_BYTES };

/* The offset is that of lane 0 in bytes, which may lie before the plane. The mask is of halves. */
typedef struct masked_load {
    ptrdiff_t offset;
    uint32_t mask;
} masked_load;

typedef struct panel_loads {
    size_t step; /* the halves from lane to lane: 1, or 2 for that stride */
    size_t most; /* loads of a tap. One with fewer has empty ones. */
    size_t counts[MOST_PANEL_TAPS];
    masked_load of_tap[MOST_PANEL_TAPS][PANEL_COLUMNS];
} panel_loads;

static void add_load(panel_loads *loads, size_t tap, size_t element, size_t lane, size_t lanes)
{
    ptrdiff_t offset = ((ptrdiff_t)element - (ptrdiff_t)(lane * loads->step)) * BF16_BYTES;
    uint64_t halves = ((UINT64_C(1) << lanes * loads->step) - 1) << lane * loads->step;
    masked_load *all = loads->of_tap[tap];
    size_t *count = &loads->counts[tap];
    if (*count == 0 || all[*count - 1].offset != offset)
        all[(*count)++] = (masked_load){offset, 0};
    all[*count - 1].mask |= (uint32_t)(loads->step == 2 ? halves & 0x55555555 : halves);
    loads->most = max_u64(loads->most, *count);
}

/* With a stride above 2, each pixel is a run of its own. */
static void find_loads(const conv_geometry *sizes, size_t first, size_t pixels, panel_loads *out)
{
    const conv_axis *down = &sizes->down, *across = &sizes->across;
    size_t taps = down->taps * across->taps;
    out->step = across->stride == 2 ? 2 : 1;
    out->most = 1;
    memset(out->counts, 0, taps * sizeof *out->counts);
    for (size_t lane = 0, count; lane < pixels; lane += count) {
        size_t p = (first + lane) / across->out, q = (first + lane) % across->out;
        count = across->stride > 2 ? 1 : min_u64(across->out - q, pixels - lane);
        for (size_t v = 0; v < across->taps; v++) {
            conv_run run = conv_run_of(across, v, q, count);
            for (size_t u = 0; run.inside > 0 && u < down->taps; u++) {
                size_t y = p * down->stride + u * down->dilation - down->pad; /* wraps below 0 */
                if (y < down->in)
                    add_load(out, u * across->taps + v, y * across->in + run.first_input,
                             lane + run.before, run.inside);
            }
        }
    }
    for (size_t tap = 0; tap < taps; tap++)
        for (size_t i = out->counts[tap]; i < out->most; i++)
            out->of_tap[tap][i] = (masked_load){0};
}

/* In the low half of each lane. */
static INLINE bits load_term(size_t step, const char *plane, const masked_load *loads, size_t count)
{
    __m256i close = _mm256_setzero_si256();
    __m512i apart = _mm512_setzero_si512();
    for (const masked_load *load = loads; load < loads + count; load++) {
        const char *from = plane + load->offset;
        __builtin_prefetch(from + BYTES_AHEAD, 0, INTO_L2);
        if (step == 1)
            close = _mm256_mask_loadu_epi16(close, (__mmask16)load->mask, from);
        else
            apart = _mm512_mask_loadu_epi16(apart, load->mask, from);
    }
    return (bits)(step == 1 ? EXTEND(close) : apart);
}

static INLINE void fill_panel(size_t step, size_t most, const conv_geometry *sizes,
                              const panel_loads *loads, const char *planes, dot_range words,
                              char *panel)
{
    size_t taps = sizes->down.taps * sizes->across.taps, tap = 2 * words.word % taps;
    size_t plane_bytes = sizes->down.in * sizes->across.in * BF16_BYTES;
    size_t left = conv_terms(sizes) - 2 * words.word;
    const char *plane = planes + 2 * words.word / taps * plane_bytes;
    for (size_t word = 0; word < words.words; word++) {
        bits pairs = {0};
        UNROLL
        for (size_t half = 0; half < 2; half++) {
            if (2 * word + half < left)
                pairs |= load_term(step, plane, loads->of_tap[tap], most) << 16 * (uint32_t)half;
            tap = tap + 1 < taps ? tap + 1 : 0;
            plane += tap == 0 ? plane_bytes : 0;
        }
        store(panel + word * LINE_BYTES, (vector)pairs);
    }
}

static TARGET void pack_windows(const conv_geometry *sizes, const char *planes, dot_range pixels,
                                char *panels, size_t panel_bytes)
{
    for (size_t done = 0; done < pixels.count; done += PANEL_COLUMNS, panels += panel_bytes) {
        panel_loads loads;
        find_loads(sizes, pixels.first + done, min_u64(PANEL_COLUMNS, pixels.count - done), &loads);
        if (loads.step == 2)
            fill_panel(2, loads.most, sizes, &loads, planes, pixels, panels);
        else if (loads.most == 1)
            fill_panel(1, 1, sizes, &loads, planes, pixels, panels);
        else
            fill_panel(1, loads.most, sizes, &loads, planes, pixels, panels);
    }
}

window_packer *const SIMD_NAME(window_packers) = pack_windows;
#else
window_packer *const SIMD_NAME(window_packers) = NULL;
#endif
