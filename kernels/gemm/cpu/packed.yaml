# Products of any shape. Each variant adds TILE_M and TILE_N.
base: [../../common/cpu/isa.yaml, ../../common/cpu/product/output.yaml, ../../common/cpu/product/packed.yaml]
source: driver.c
entry: gemm_packed

defines: {ITEMS: batch, IS_NARROWED: OUT_ID != ACC_ID, DEPTH_UNIT: 16}
