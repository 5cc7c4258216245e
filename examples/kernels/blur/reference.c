#include <math.h>

static int clamp(int index, int count)
{
    return index < 0 ? 0 : index < count ? index : count - 1;
}

void blur_reference(int width, int height, const float *source, float *result, unsigned radius,
                    const float sigma[2], const float curve[4])
{
    int reach = (int)radius;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            double sum = 0, total_weight = 0;
            for (int dy = -reach; dy <= reach; dy++) {
                for (int dx = -reach; dx <= reach; dx++) {
                    double across = (double)dx / sigma[0], down = (double)dy / sigma[1];
                    double weight = exp(-0.5 * (across * across + down * down));
                    sum += weight * source[clamp(y + dy, height) * width + clamp(x + dx, width)];
                    total_weight += weight;
                }
            }
            double level = sum / total_weight;
            result[y * width + x] =
                (float)(curve[0] + level * (curve[1] + level * (curve[2] + level * curve[3])));
        }
    }
}
