#include <math.h>

#include "layers.h"

/* A 3 by 3 filter on one plane, centred on (y, x). */
static double filter_at(const float filter[3][3], const double *plane, int side, int y, int x)
{
    double sum = 0;
    for (int v = y - 1; v <= y + 1; v++)
        for (int u = x - 1; u <= x + 1; u++)
            if (v >= 0 && v < side && u >= 0 && u < side)
                sum += filter[v - y + 1][u - x + 1] * plane[v * side + u];
    return sum;
}

static void find_features(const weights *w, const float *pixels, double features[CHANNELS])
{
    static double image[COLOURS][SIDE * SIDE], stem[CHANNELS][HALF * HALF],
        spread[CHANNELS][HALF * HALF];
    for (int i = 0; i < COLOURS * SIDE * SIDE; i++)
        image[i / (SIDE * SIDE)][i % (SIDE * SIDE)] = pixels[i];
    for (int c = 0; c < CHANNELS; c++) {
        for (int i = 0; i < HALF * HALF; i++) {
            double sum = -w->mean[c];
            for (int j = 0; j < COLOURS; j++)
                sum += filter_at(w->stem[c][j], image[j], SIDE, i / HALF * 2, i % HALF * 2);
            stem[c][i] = fmax(sum / sqrt(w->variance[c] + EPSILON) * w->scale[c] + w->shift[c], 0);
        }
        for (int i = 0; i < HALF * HALF; i++) {
            double sum = filter_at(w->depthwise[c][0], stem[c], HALF, i / HALF, i % HALF);
            spread[c][i] = fmax(sum + w->depthwise_bias[c], 0);
        }
    }
    for (int c = 0; c < CHANNELS; c++) {
        double sum = 0;
        for (int i = 0; i < HALF * HALF; i++) {
            sum += stem[c][i];
            for (int j = 0; j < CHANNELS; j++)
                sum += filter_at(w->mix[c][j], spread[j], HALF, i / HALF, i % HALF);
        }
        features[c] = sum / (HALF * HALF);
    }
}

void reference(const weights *weights, double out_chances[IMAGES][CLASSES])
{
    for (int image = 0; image < IMAGES; image++) {
        double features[CHANNELS], *chances = out_chances[image], total = 0;
        find_features(weights, (const float *)&weights->images[image], features);
        for (int i = 0; i < CLASSES; i++) {
            double score = weights->dense_bias[i];
            for (int c = 0; c < CHANNELS; c++)
                score += weights->dense[i][c] * features[c];
            total += chances[i] = exp(score);
        }
        for (int i = 0; i < CLASSES; i++)
            chances[i] /= total;
    }
}
