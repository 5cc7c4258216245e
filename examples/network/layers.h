/* A small residual network that sorts images into classes, with made-up weights. */
#pragma once

enum { IMAGES = 8, COLOURS = 3, SIDE = 32, CHANNELS = 32, HALF = SIDE / 2, CLASSES = 10 };

#define EPSILON 1e-5

typedef struct weights {
    float images[IMAGES][COLOURS][SIDE][SIDE];
    float stem[CHANNELS][COLOURS][3][3]; /* with a stride of 2, then batchnorm and ReLU */
    float scale[CHANNELS], shift[CHANNELS], mean[CHANNELS], variance[CHANNELS];
    float depthwise[CHANNELS][1][3][3], depthwise_bias[CHANNELS]; /* then ReLU */
    float mix[CHANNELS][CHANNELS][3][3]; /* then the stem's result is added, and planes averaged */
    float dense[CLASSES][CHANNELS], dense_bias[CLASSES]; /* then softmax */
} weights;

/* The network in plain loops, in f64. */
void reference(const weights *weights, double out_chances[IMAGES][CLASSES]);
