# Threads take stretches of bytes. Each variant defines ISA.
base: ../../cpu/common.yaml
source: streamed.c
entry: bitwise_streamed
depends: [combine.h, combine.simd.c]
