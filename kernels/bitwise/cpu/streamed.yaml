# Threads take stretches of bytes. Each variant defines ISA.
base: ../../common/cpu/isa.yaml
source: streamed.c
entry: bitwise_streamed
