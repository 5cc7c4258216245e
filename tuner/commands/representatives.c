#include "tuner/commands/representatives.h"

#include <math.h>
#include <stdlib.h>

#include "tuner/store/records.h"
#include "tuner/support/memory.h"

enum { AXES = 8 };
#define OTHER_KERNEL 1000.0F /* in octaves */

typedef struct site {
    float
        along[AXES]; /* sizes in octaves; the last axis has all those for which there is no room */
    float pull, distance;
    size_t nearest;
    double us;
} site;

static void locate(const task *task, uint32_t varying, site *site)
{
    const kernel *kernel = task->kernel;
    for (size_t i = 0, axis = 0; i < kernel->size_count; i++) {
        if (!(varying >> i & 1) || size_follows_others(&kernel->sizes[i]))
            continue;
        site->along[axis] += log2f((float)task->shape.shape.sizes[i] + 1);
        axis += axis + 1 < AXES;
    }
    site->us = guess_duration_us(kernel, task->target, &task->shape.shape);
    site->distance = INFINITY;
}

/* A bit for each size that differs between two shapes of a kernel. */
static uint32_t varying_sizes(const task *tasks, size_t count)
{
    uint32_t varying = 0;
    for (const task *task = tasks + 1; task < tasks + count; task++)
        for (size_t i = 0; task->kernel == task[-1].kernel && i < task->kernel->size_count; i++)
            varying |= (uint32_t)(task->shape.shape.sizes[i] != task[-1].shape.shape.sizes[i]) << i;
    return varying;
}

/* Gives the shape that then has the most to gain from being tuned itself. */
static size_t choose(const task *tasks, site *sites, size_t count, size_t chosen)
{
    size_t next = chosen;
    float greatest = 0;
    for (size_t i = 0; i < count; i++) {
        site *site = &sites[i];
        float distance =
            tasks[i].kernel == tasks[chosen].kernel ? 1e-6F * (float)(i != chosen) : OTHER_KERNEL;
        for (size_t axis = 0; axis < AXES; axis++)
            distance += fabsf(site->along[axis] - sites[chosen].along[axis]);
        if (distance < site->distance) {
            site->distance = distance;
            site->nearest = chosen;
        }
        next = site->pull * site->distance > greatest ? i : next;
        greatest = fmaxf(greatest, site->pull * site->distance);
    }
    return next;
}

size_t keep_representatives(task *tasks, size_t count, size_t most)
{
    if (count <= most)
        return count;
    site *sites = must(calloc(count, sizeof *sites));
    uint32_t varying = varying_sizes(tasks, count);
    bool has_weights = false;
    size_t next = 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        has_weights |= tasks[i].shape.weight != 1;
    for (size_t i = 0; i < count; i++) {
        locate(&tasks[i], varying, &sites[i]);
        sites[i].pull = has_weights ? (float)sqrt(tasks[i].shape.weight * sites[i].us) : 1;
        next = sites[i].pull > sites[next].pull ? i : next;
    }
    for (size_t i = 0; i < most; i++)
        next = choose(tasks, sites, count, next);
    for (size_t i = 0; has_weights && i < count; i++) {
        size_t nearest = sites[i].nearest;
        if (nearest != i && tasks[nearest].kernel == tasks[i].kernel)
            tasks[nearest].shape.weight += tasks[i].shape.weight * sites[i].us / sites[nearest].us;
    }
    for (size_t i = 0; i < count; i++)
        if (sites[i].nearest == i)
            tasks[kept++] = tasks[i];
    free(sites);
    return kept;
}
