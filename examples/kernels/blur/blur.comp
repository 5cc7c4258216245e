#version 450
/* A Gaussian blur of a one-channel image, then a tone curve. An invocation computes one pixel,
 * and a workgroup a rectangle of them. Taps beyond the image repeat its edge. */

layout(local_size_x_id = 0, local_size_y_id = 1) in;

layout(set = 0, binding = 0) uniform Image {
    int width;
    int height;
};
layout(set = 0, binding = 1) readonly buffer Source { float source[]; };
layout(set = 0, binding = 2) writeonly buffer Result { float result[]; };

layout(push_constant) uniform Filter {
    uint radius;
    vec2 sigma; /* across and down */
    vec4 curve; /* a cubic's coefficients, the constant first */
};

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (pixel.x >= width || pixel.y >= height)
        return;

    int reach = int(radius);
    float sum = 0.0;
    float total_weight = 0.0;
    for (int dy = -reach; dy <= reach; dy++) {
        for (int dx = -reach; dx <= reach; dx++) {
            ivec2 tap = clamp(pixel + ivec2(dx, dy), ivec2(0), ivec2(width, height) - 1);
            vec2 offset = vec2(dx, dy) / sigma;
            float weight = exp(-0.5 * dot(offset, offset));
            sum += weight * source[tap.y * width + tap.x];
            total_weight += weight;
        }
    }
    float level = sum / total_weight;
    result[pixel.y * width + pixel.x] =
        curve.x + level * (curve.y + level * (curve.z + level * curve.w));
}
