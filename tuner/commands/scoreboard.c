#include "tuner/commands/scoreboard.h"

#include <math.h>
#include <stdlib.h>

#include "backends/dtype.h"

enum { WORST_SHAPES = 10 };

static double speed_of(const score *score)
{
    return score->peer_time_us / score->time_us;
}

static int slowest_first(const void *a, const void *b)
{
    return (speed_of(a) > speed_of(b)) - (speed_of(a) < speed_of(b));
}

static void print_group(const score *score, FILE *stream)
{
    const task *task = score->task;
    fprintf(stream, "%s in %s on %s", task->kernel->name, dtypes[task->kernel->dtype].name,
            task->target->backend);
}

void scoreboard_print(score *scores, size_t count, FILE *stream)
{
    if (count == 0)
        return;
    fputs("\nAgainst the fastest peer at each shape:\n   mean  worst  shapes\n", stream);
    for (const score *first = scores, *end = first; first < scores + count; first = end) {
        double log_sum = 0, worst = INFINITY;
        for (; end < scores + count && end->task->kernel == first->task->kernel &&
               end->task->target == first->task->target;
             end++) {
            log_sum += log(speed_of(end));
            worst = fmin(worst, speed_of(end));
        }
        fprintf(stream, "  %5.2f  %5.2f  %6td  ", exp(log_sum / (double)(end - first)), worst,
                end - first);
        print_group(first, stream);
        fputc('\n', stream);
    }
    qsort(scores, count, sizeof *scores, slowest_first);
    fputs("\nThe worst shapes:\n", stream);
    for (const score *score = scores; score < scores + count && score < scores + WORST_SHAPES;
         score++) {
        fprintf(stream, "  %5.2f  ", speed_of(score));
        print_group(score, stream);
        fprintf(stream, " at %s: %.1f us, and %s %.1f us\n", score->shape, score->time_us,
                score->peer, score->peer_time_us);
    }
}
