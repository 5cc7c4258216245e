#include "kernels/common/cpu/walk.h"

#include "kernels/common/cpu/team.h"

enum { JOB_ELEMENTS = 32768, TRANSPOSED_COLUMNS = 128 };

/* `tiles` has the walk's axes, but counts tiles. */
typedef struct walk_plan {
    walk walk;
    walk_function *function;
    walk_axis tiles[WALK_AXES];
    size_t rows, columns, count, job_tiles;
} walk_plan;

static bool continues(walk_axis inner, walk_axis outer)
{
    for (size_t i = 0; i <= WALK_INPUTS; i++)
        if (outer.steps[i] != inner.size * inner.steps[i])
            return false;
    return true;
}

/* As few as can be, in the order of the result's steps. */
static void join_axes(walk_axis *axes)
{
    size_t count = 0, last = 0;
    for (size_t i = 0; i < WALK_AXES; i++) {
        walk_axis next = axes[i];
        size_t place = count;
        for (; next.size > 1 && place > 0 &&
               axes[place - 1].steps[WALK_INPUTS] > next.steps[WALK_INPUTS];
             place--)
            axes[place] = axes[place - 1];
        axes[place] = next;
        count += next.size > 1;
    }
    for (size_t i = 1; i < count; i++) {
        if (continues(axes[last], axes[i]))
            axes[last].size *= axes[i].size;
        else
            axes[++last] = axes[i];
    }
    for (size_t i = last + 1; i < WALK_AXES; i++)
        axes[i] = (walk_axis){1};
}

/* Tells whether an input is transposed, and then makes its axis the second. */
static bool choose_rows(walk_axis *axes)
{
    for (size_t input = 0; input < WALK_INPUTS; input++) {
        for (size_t i = 1; i < WALK_AXES && axes[0].steps[input] > 1; i++) {
            if (axes[i].steps[input] == 1) {
                walk_axis rows = axes[i];
                axes[i] = axes[1];
                axes[1] = rows;
                return true;
            }
        }
    }
    return false;
}

static walk_axis in_parts(walk_axis axis, size_t length)
{
    axis.size = divide_up(axis.size, length);
    for (size_t i = 0; i <= WALK_INPUTS; i++)
        axis.steps[i] *= length;
    return axis;
}

static void walk_job(const void *data, size_t job)
{
    const walk_plan *plan = data;
    size_t first = job * plan->job_tiles, end = min_u64(first + plan->job_tiles, plan->count);
    size_t place[WALK_AXES], offsets[WALK_INPUTS + 1] = {0};
    for (size_t axis = 0, rest = first; axis < WALK_AXES; rest /= plan->tiles[axis++].size) {
        place[axis] = rest % plan->tiles[axis].size;
        for (size_t i = 0; i <= WALK_INPUTS; i++)
            offsets[i] += place[axis] * plan->tiles[axis].steps[i];
    }
    for (size_t tile = first; tile < end; tile++) {
        plan->function(&plan->walk, offsets,
                       min_u64(plan->rows, plan->walk.axes[1].size - place[0] * plan->rows),
                       min_u64(plan->columns, plan->walk.axes[0].size - place[1] * plan->columns));
        for (size_t axis = 0; axis < WALK_AXES; axis++) {
            size_t next = place[axis] + 1 < plan->tiles[axis].size ? place[axis] + 1 : 0;
            for (size_t i = 0; i <= WALK_INPUTS && next != place[axis]; i++)
                offsets[i] += (next - place[axis]) * plan->tiles[axis].steps[i];
            place[axis] = next;
            if (next > 0)
                break;
        }
    }
}

void walk_run(const host_call *call, size_t threads, const walk *walk, walk_function *function)
{
    walk_plan plan = {*walk, function, .count = 1};
    walk_axis *axes = plan.walk.axes;
    for (size_t i = 0; i < WALK_AXES; i++)
        if (axes[i].size == 0)
            return;
    join_axes(axes);
    size_t widest =
        choose_rows(axes) ? max_u64(TRANSPOSED_COLUMNS, WALK_TILE / axes[1].size) : WALK_TILE;
    plan.columns = min_u64(axes[0].size, widest);
    plan.rows = WALK_TILE / plan.columns;
    plan.rows = min_u64(axes[1].size, plan.rows < 16 ? plan.rows : plan.rows / 16 * 16);
    for (size_t i = 0; i < WALK_AXES; i++) {
        plan.tiles[i] = in_parts(axes[i < 2 ? 1 - i : i], i == 0   ? plan.rows
                                                          : i == 1 ? plan.columns
                                                                   : 1);
        plan.count *= plan.tiles[i].size;
    }
    plan.job_tiles = JOB_ELEMENTS / (plan.rows * plan.columns);
    team_run_jobs(call, threads, walk_job, &plan, divide_up(plan.count, plan.job_tiles));
}
