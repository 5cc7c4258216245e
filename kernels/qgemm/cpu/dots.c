/* For many rows of X: W's codes give the rows of a dot_product, and X its columns. */
#include "kernels/common/cpu/dots/dots.h"

#include "backends/dtype.h"
#include "kernels/qgemm/cpu/loops.h"

enum { STAGED_WORDS = 64, MOST_PLANES = 2, MOST_PER_WORD = 4 };

typedef struct dot_work {
    problem problem;
    const qgemm_loops *loops;
    word_form form;
    const dot_unit *unit;
} dot_work;

static void pack_x(const void *data, dot_range range, char *panels, size_t panel_bytes)
{
    const dot_work *work = data;
    size_t per_word = numbers_in(work->form.format), planes = work->form.planes;
    _Alignas(LINE_BYTES) float x[STAGED_WORDS * MOST_PER_WORD];
    _Alignas(LINE_BYTES) char staged[PANEL_COLUMNS][STAGED_WORDS * MOST_PLANES * WORD_BYTES];
    for (size_t first = 0; first < range.count; first += PANEL_COLUMNS, panels += panel_bytes) {
        size_t rows = min_u64(PANEL_COLUMNS, range.count - first);
        /* Bytes are words already, unless they must follow the order of nibbles. */
        if (work->form.format == FOUR_I8 && dtypes[work->problem.w.type].width != 4) {
            size_t k = work->problem.k;
            work->unit->pack_rows(panels, range.words,
                                  work->problem.x + (range.first + first) * k +
                                      range.word * WORD_BYTES,
                                  rows, range.words * WORD_BYTES, k);
            continue;
        }
        for (size_t word = 0; word < range.words; word += STAGED_WORDS) {
            size_t words = min_u64(STAGED_WORDS, range.words - word), depth = words * per_word;
            for (size_t row = 0; row < rows; row++) {
                widen_x(&work->problem, range.first + first + row, (range.word + word) * per_word,
                        depth, x);
                work->loops->reorder(work->problem.w.type, x, depth);
                work->loops->x_to_words(&work->form, x, depth, staged[row]);
            }
            work->unit->pack_rows(panels + word * planes * LINE_BYTES, words * planes, *staged,
                                  rows, words * planes * WORD_BYTES, sizeof *staged);
        }
    }
}

/* In bytes of codes. */
static size_t place_of(const dot_work *work, dot_range range)
{
    const weights *w = &work->problem.w;
    return range.first * row_bytes_of(w) +
           range.word * numbers_in(work->form.format) * w->slot_bits / 8;
}

static void decode_rows(const void *data, dot_range range, const strip_room *room, dot_strip *out)
{
    const dot_work *work = data;
    size_t per_word = numbers_in(work->form.format);
    float(*scales)[STRIP_ROWS] = (void *)(room->memory + STRIP_ROWS * room->row_bytes);
    for (size_t first = 0; first < range.count; first += PATCH_W_ROWS) {
        piece part = {.w_row = range.first + first,
                      .w_rows = min_u64(PATCH_W_ROWS, range.count - first),
                      .first = range.word * per_word,
                      .depth = range.words * per_word};
        strip w;
        find_strip(&work->problem, &part, &w);
        w.ahead = place_of(work, room->next) - place_of(work, range);
        work->loops->w_to_words(&work->form, &w, room->memory + first * room->row_bytes,
                                room->row_bytes);
        for (size_t block = 0; block << w.block_shift < part.depth; block++)
            for (size_t row = 0; row < PATCH_W_ROWS; row++)
                scales[block][first + row] = w.scales[row][block];
        out->block_words = ((size_t)1 << w.block_shift) / per_word;
    }
    out->rows = room->memory;
    out->row_bytes = room->row_bytes;
    out->scales = scales;
}

host_function qgemm_dots;

void qgemm_dots(const host_call *call)
{
    const launch_arg *args = call->args;
    dot_work work = {.problem = read_problem(call)};
    const problem *problem = &work.problem;
    work.loops = qgemm_loops_for(problem->isa);
    work.unit = dot_unit_for(problem->isa, args[QGEMM_AMX].u32);
    word_format format = !args[QGEMM_IN_INTEGERS].u32 ? TWO_BF16
                         : problem->isa == ISA_AVX512 ? FOUR_I8
                                                      : TWO_I16;
    work.form = (word_form){format, problem->x_type == KTUNE_F16 ? 2 : 1, work.unit->row_bias};
    dot_product dots = {.unit = work.unit,
                        .kernels = problem->kernels,
                        .format = format,
                        .batch = 1,
                        .rows = problem->n,
                        .columns = problem->m,
                        .words = problem->k / numbers_in(format),
                        .planes = work.form.planes,
                        .c = problem->y,
                        .c_is_transposed = true,
                        .operands = &work,
                        .find_rows = decode_rows,
                        .pack = pack_x,
                        .columns_run_along_k = true};
    multiply_dots(call, &dots, DOT_BLOCKING(QGEMM, args));
}
