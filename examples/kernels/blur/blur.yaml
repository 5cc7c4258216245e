# A Vulkan shader with specialization constants, a uniform buffer and push constants.
kernel: blur
source: blur.comp
shapes: [{width: 301, height: 203}]
params:
  GROUP_WIDTH: [8, 16, 32]
  GROUP_HEIGHT: [4, 8]
specialize: {GROUP_WIDTH: 0, GROUP_HEIGHT: 1}   # each one's constant ID
workgroup: [GROUP_WIDTH, GROUP_HEIGHT]
groups: [ceil(width / GROUP_WIDTH), ceil(height / GROUP_HEIGHT)]
args:
  # Scalars with a binding fill that uniform buffer, in order.
  - {name: width, type: i32, value: width, binding: 0}
  - {name: height, type: i32, value: height, binding: 0}
  - {name: source, type: f32, size: width * height, access: in, binding: 1, fill: {random: [0, 1]}}
  - {name: result, type: f32, size: width * height, access: out, binding: 2}
  # The others are push constants. A list is a vector.
  - {name: radius, type: u32, value: 2}
  - {name: sigma, type: f32, value: [1.5, 0.8]}
  - {name: curve, type: f32, value: [0.05, 0.4, 1.5, -0.95]}
reference: {source: reference.c, entry: blur_reference}
bytes: 8 * width * height
