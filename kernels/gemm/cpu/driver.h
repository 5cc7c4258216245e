/* The cpu backend's GEMM. */
#pragma once

#include "backends/program.h"
#include "kernels/gemm/cpu/micro_kernels.h"
#include "kernels/gemm/cpu/product.h"

/* common.yaml's arguments, all u32. They follow the kernel's, and a method's own follow them. */
enum cpu_arg { CPU_ISA, CPU_DTYPE, CPU_OUT_TYPE, CPU_ARG_COUNT };

typedef void cpu_method(const host_call *call, const micro_kernels *kernels, const product *problem,
                        const launch_arg *args);

/* Computes any product, by a method that may assume that A and B matter. */
void cpu_multiply(const host_call *call, cpu_method *method, const product *problem,
                  const launch_arg *cpu_args);

host_function gemm_packed, gemm_streamed;
