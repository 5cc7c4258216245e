/* A job computes a block of sums, in passes along k. A pass keeps its part of the panels in L2, and
 * multiplies one strip after another by it. The last pass finishes each strip's sums at once. The
 * order of each sum depends only on the sizes, never on which thread does a job.
 *
 * The workspace holds a slab of shared panels, and then each thread's sums, strips and panels. */
#include "kernels/common/cpu/dots/dots.h"

#include "kernels/common/cpu/team.h"

enum {
    FETCH_COST = 64,                  /* of an operand's word, in products of words */
    LONG_COLUMNS = 16 * PANEL_COLUMNS /* that are packed at once, where memory runs across them */
};

typedef struct schedule {
    const dot_product *problem;
    dot_blocking blocks;
    team team;
} schedule;

/* One thread's view of the columns that the team is working on. */
typedef struct slab {
    const dot_product *problem;
    size_t item, items, first, columns;
    size_t height, width, pass_words; /* of a job */
    size_t pack_columns, pack_words;
    char *shared, *panels, *strips; /* the first may be NULL */
    size_t panel_bytes, sums_step;
    float *sums;
} slab;

static size_t line_bytes(const dot_product *problem, size_t words)
{
    return words * problem->planes * LINE_BYTES;
}

/* The panels of a pass follow each other, lest they fall into the same cache sets. */
static char *shared_panels(const slab *slab, size_t column, size_t word)
{
    size_t before = word / slab->pass_words * divide_up(slab->columns, PANEL_COLUMNS) +
                    (column - slab->first) / PANEL_COLUMNS;
    return slab->shared + before * slab->panel_bytes +
           line_bytes(slab->problem, word % slab->pass_words);
}

static void pack_shared(const void *data, size_t index)
{
    const slab *slab = data;
    const dot_product *problem = slab->problem;
    size_t parts = divide_up(problem->words, slab->pack_words);
    size_t column = index / parts * slab->pack_columns, word = index % parts * slab->pack_words;
    dot_range range = {slab->item, slab->first + column,
                       min_u64(slab->pack_columns, slab->columns - column), word,
                       min_u64(slab->pack_words, problem->words - word)};
    problem->pack(problem->operands, range, shared_panels(slab, range.first, word),
                  slab->panel_bytes);
}

static void finish_strip(const dot_product *problem, const dot_strip *strip, size_t row,
                         dot_range columns)
{
    output c = output_after(problem->c, columns.item * problem->c_stride);
    matrix sums =
        row_major(strip->sums, KTUNE_F32, strip->row_count, columns.count, strip->sums_step);
    bool turns = problem->c_is_transposed;
    c = turns ? output_at(c, columns.first, row) : output_at(c, row, columns.first);
    sums = turns ? transposed(sums) : sums;
    if (problem->sums_are_i32)
        copy_reals(problem->kernels, c.data, c.row_step, sums);
    else if (turns)
        finish_transposed(problem->kernels, c, sums);
    else
        problem->kernels->finish(&c, &sums);
}

/* The next in this pass, or the first of the next pass, or that of the job below. */
static dot_range next_strip(const slab *slab, dot_range strip, size_t top, size_t bottom)
{
    strip.first += strip.count;
    if (strip.first == bottom) {
        strip.word = (strip.word + strip.words) % slab->problem->words;
        strip.first = strip.word > 0 ? top : bottom;
    }
    strip.count = min_u64(STRIP_ROWS, slab->problem->rows - strip.first);
    strip.words = min_u64(slab->pass_words, slab->problem->words - strip.word);
    return strip;
}

/* The next pass's panels are prefetched, unless this one is too short to hide that. */
static void use_given_panels(const slab *slab, dot_range columns, size_t turns, dot_strip *strip)
{
    const dot_product *problem = slab->problem;
    size_t left = problem->words - columns.word - columns.words;
    strip->panel_bytes = line_bytes(problem, problem->words);
    strip->panels = problem->panels + columns.first / PANEL_COLUMNS * strip->panel_bytes +
                    line_bytes(problem, columns.word);
    if (turns > 0 && left > 0)
        strip->upcoming_panels = look_at(
            strip->panels + line_bytes(problem, columns.words), strip->panel_count,
            line_bytes(problem, min_u64(left, slab->pass_words)), strip->panel_bytes, turns);
}

static void multiply_pass(const slab *slab, size_t top, size_t bottom, dot_range columns)
{
    const dot_product *problem = slab->problem;
    const dot_unit *unit = problem->unit;
    size_t left = problem->words - columns.word - columns.words;
    dot_strip strip = {.format = problem->format,
                       .panels = slab->shared ? shared_panels(slab, columns.first, columns.word)
                                              : slab->panels,
                       .panel_count = divide_up(columns.count, PANEL_COLUMNS),
                       .panel_bytes = slab->panel_bytes,
                       .words = columns.words,
                       .planes = problem->planes,
                       .padding = left == 0 ? problem->padding : 0,
                       .block_words = columns.words,
                       .sums = slab->sums,
                       .sums_step = slab->sums_step,
                       .accumulate = columns.word > 0};
    strip_room room = {slab->strips, slab->pass_words * WORD_BYTES + LINE_BYTES,
                       .turns = STRIP_ROWS / unit->tile_rows *
                                divide_up(strip.panel_count, unit->tile_panels) * problem->planes *
                                columns.words / STEP_WORDS};
    if (problem->panels)
        use_given_panels(slab, columns, room.turns * ((bottom - top) / STRIP_ROWS), &strip);
    else if (!slab->shared)
        problem->pack(problem->operands, columns, slab->panels, slab->panel_bytes);
    else if (bottom - top > STRIP_ROWS && left > 0)
        strip.upcoming_panels =
            look_at(shared_panels(slab, columns.first, columns.word + columns.words),
                    strip.panel_count, line_bytes(problem, min_u64(left, slab->pass_words)),
                    slab->panel_bytes, room.turns * ((bottom - top) / STRIP_ROWS));
    for (size_t row = top; row < bottom; row += STRIP_ROWS) {
        strip.row_count = min_u64(STRIP_ROWS, bottom - row);
        dot_range rows = {columns.item, row, strip.row_count, columns.word, columns.words};
        room.next = next_strip(slab, rows, top, bottom);
        problem->find_rows(problem->operands, rows, &room, &strip);
        unit->multiply(&strip);
        if (left == 0)
            finish_strip(problem, &strip, row, columns);
        if (columns.words < problem->words)
            strip.sums += STRIP_ROWS * strip.sums_step;
    }
}

/* A thread's consecutive jobs go down the same columns. */
static void multiply_block(const void *data, size_t index)
{
    const slab *slab = data;
    const dot_product *problem = slab->problem;
    size_t down = divide_up(problem->rows, slab->height),
           across = divide_up(slab->columns, slab->width);
    size_t top = index % down * slab->height, column = index / down % across * slab->width;
    dot_range columns = {slab->item + index / down / across, slab->first + column,
                         min_u64(slab->width, slab->columns - column)};
    for (; columns.word < problem->words; columns.word += columns.words) {
        columns.words = min_u64(slab->pass_words, problem->words - columns.word);
        multiply_pass(slab, top, min_u64(top + slab->height, problem->rows), columns);
    }
}

/* The largest blocks fetch least, but smaller ones may share out more evenly. */
static void choose_blocks(slab *slab, dot_blocking most, size_t threads)
{
    size_t rows = slab->problem->rows, tile = slab->problem->unit->tile_panels * PANEL_COLUMNS;
    size_t fewest_down = divide_up(rows, most.rows),
           fewest = divide_up(slab->columns, most.columns);
    size_t end = min_u64(fewest + threads, divide_up(slab->columns, tile) + 1), best = SIZE_MAX;
    slab->height = most.rows;
    slab->width = most.columns;
    for (size_t across = fewest; across < end; across++) {
        size_t width = round_up(divide_up(slab->columns, across), tile),
               stacks = slab->items * across;
        size_t rounds = divide_up(stacks * fewest_down, threads);
        size_t height = round_up(divide_up(rows, rounds * threads / stacks), STRIP_ROWS);
        size_t cost = rounds * (height * width + FETCH_COST * (height + width));
        if (cost < best) {
            best = cost;
            slab->height = height;
            slab->width = width;
        }
    }
}

static slab find_room(const schedule *plan, size_t rank)
{
    const dot_product *problem = plan->problem;
    dot_blocking most = plan->blocks;
    bool shares = most.slab_columns > 0;
    slab slab = {problem,
                 .items = shares ? 1 : problem->batch,
                 .pass_words = most.words,
                 .pack_columns = problem->columns_run_along_k ? PANEL_COLUMNS : LONG_COLUMNS,
                 .pack_words = problem->columns_run_along_k ? most.words : STEP_WORDS,
                 .panel_bytes = line_bytes(problem, most.words),
                 .sums_step = most.columns + PANEL_COLUMNS};
    size_t sums = most.rows * slab.sums_step * sizeof(float);
    size_t strips = 2 * STRIP_ROWS * (most.words * WORD_BYTES + LINE_BYTES);
    size_t panels = shares ? 0 : most.columns / PANEL_COLUMNS * slab.panel_bytes;
    char *start = align_to_line(most.workspace);
    char *own = start +
                most.slab_columns / PANEL_COLUMNS * divide_up(problem->words, most.words) *
                    slab.panel_bytes +
                rank * (sums + strips + panels);
    slab.shared = shares ? start : NULL;
    slab.sums = (float *)own;
    slab.strips = own + sums;
    slab.panels = own + sums + strips;
    return slab;
}

static void multiply_slab(team_member *member, const schedule *plan, slab *slab)
{
    const dot_product *problem = plan->problem;
    choose_blocks(slab, plan->blocks, plan->team.size);
    if (slab->shared) {
        team_wait(member);
        team_share(member, pack_shared, slab,
                   divide_up(slab->columns, slab->pack_columns) *
                       divide_up(problem->words, slab->pack_words));
        team_wait(member);
    }
    team_share(member, multiply_block, slab,
               slab->items * divide_up(slab->columns, slab->width) *
                   divide_up(problem->rows, slab->height));
}

static void work(void *data, size_t rank)
{
    schedule *plan = data;
    const dot_product *problem = plan->problem;
    team_member member = {.team = &plan->team, .rank = rank};
    slab slab = find_room(plan, rank);
    size_t most = slab.shared ? plan->blocks.slab_columns : problem->columns;
    unit_state state;
    if (problem->unit->borrow)
        problem->unit->borrow(&state);
    for (slab.item = 0; slab.item < problem->batch; slab.item += slab.items) {
        for (slab.first = 0; slab.first < problem->columns; slab.first += most) {
            slab.columns = min_u64(most, problem->columns - slab.first);
            multiply_slab(&member, plan, &slab);
        }
    }
    if (problem->unit->give_back)
        problem->unit->give_back(&state);
}

void multiply_dots(const host_call *call, const dot_product *problem, dot_blocking blocks)
{
    schedule plan; /* not cleared: most of it is counters for threads that aren't there */
    plan.problem = problem;
    plan.blocks = blocks;
    team_run(&plan.team, call, blocks.threads, work, &plan);
}
