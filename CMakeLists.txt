cmake_minimum_required(VERSION 3.21)
project(ktune VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Finds the fastest correct kernel for each device and problem shape")

option(KTUNE_TESTS "Build the tests" OFF)
option(KTUNE_INSTALL "Install and package ktune" ${PROJECT_IS_TOP_LEVEL})
option(KTUNE_MPI "Build ktune-mpi, where MPI is found" ${PROJECT_IS_TOP_LEVEL})
set(KTUNE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize")
# Within another project, this setting is for ktune's folder alone.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_EXTENSIONS ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
include(GNUInstallDirs)
include(cmake/generate.cmake)
include(cmake/ktune-header.cmake)
include(cmake/simd.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RUNTIME REQUIRED IMPORTED_TARGET hwloc libxxhash)
pkg_check_modules(TUNER REQUIRED IMPORTED_TARGET yaml-0.1 sqlite3>=3.35 jansson zlib)
find_library(CSV_LIBRARY csv REQUIRED)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
add_link_options(LINKER:--as-needed)
# The descriptors hold many pointers, whose plain relocations would be a fifth of the library.
include(CheckSymbolExists)
include(CheckLinkerFlag)
check_symbol_exists(DT_RELR elf.h LIBC_KNOWS_RELR)
check_linker_flag(C LINKER:-z,pack-relative-relocs,--fatal-warnings LINKER_PACKS_RELOCATIONS)
if(LIBC_KNOWS_RELR AND LINKER_PACKS_RELOCATIONS)
  add_link_options(LINKER:-z,pack-relative-relocs)
endif()
include_directories(. include "${PROJECT_BINARY_DIR}")
link_libraries(PkgConfig::RUNTIME Threads::Threads ${CMAKE_DL_LIBS} m)
if(KTUNE_SANITIZE)
  add_compile_options(-fsanitize=${KTUNE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${KTUNE_SANITIZE})
endif()
# No fuzzer reaches descriptors or numeric loops, and its counters slow them up to tenfold.
if(KTUNE_SANITIZE MATCHES "fuzzer")
  set(uncounted -fno-sanitize=fuzzer-no-link)
endif()

macro(sources name)
  file(GLOB ${name} CONFIGURE_DEPENDS ${ARGN})
endmacro()

# What the generator needs too.
sources(base_sources backends/support/*.c backends/dtype.c backends/language.c backends/target.c
        kernels/engine/arithmetic.c kernels/engine/expr.c kernels/engine/kernel.c kernels/engine/pairs.c
        kernels/engine/limits.c kernels/engine/definition/*.c)
add_library(ktune-base OBJECT ${base_sources})

sources(manifest_sources tuner/manifest/*.c tuner/generate/emit.c tuner/generate/legality.c tuner/support/memory.c)
list(FILTER manifest_sources EXCLUDE REGEX "/profile\\.c$")
add_library(ktune-manifest OBJECT ${manifest_sources})
target_link_libraries(ktune-manifest PUBLIC PkgConfig::TUNER ${CSV_LIBRARY})

sources(generator_sources tuner/generate/main.c tuner/generate/flatten.c tuner/generate/indices.c)
add_executable(ktune-generate ${generator_sources})
target_link_libraries(ktune-generate PRIVATE ktune-base ktune-manifest)

# The runtime, but for the list of backends, which the tests extend. A kernel is a folder with a
# manifest of its name.
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS backends/*.c kernels/*.c runtime/*.c)
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS kernels/*.simd.c runtime/*.simd.c)
list(REMOVE_ITEM runtime_sources ${base_sources} ${simd_sources})
list(FILTER runtime_sources EXCLUDE REGEX "/backends/list\\.c$")
add_library(ktune-runtime OBJECT ${runtime_sources})
sources(preludes RELATIVE "${PROJECT_SOURCE_DIR}" backends/*.kc backends/*/prelude.c?*)
ktune_embed(ktune-runtime ${preludes})
sources(tables RELATIVE "${PROJECT_SOURCE_DIR}" results/devices/*/selection.table)
ktune_embed_list(ktune-runtime shipped_tables ${tables})
sources(manifests kernels/*/*.yaml)
set(kernel_manifests)
foreach(manifest IN LISTS manifests)
  cmake_path(GET manifest STEM name)
  if(manifest MATCHES "/${name}/${name}\\.yaml$")
    list(APPEND kernel_manifests "${manifest}")
  endif()
endforeach()
ktune_index(ktune-indices ${kernel_manifests})
add_dependencies(ktune-runtime ktune-indices)
ktune_simd(ktune-runtime ktune-indices ${simd_sources})
# They are megabytes long. Debugging information, or optimising what is instrumented, doubles a build.
set(KTUNE_DESCRIPTOR_OPTIONS -g0 CACHE STRING "For compiling the kernels' descriptors")
mark_as_advanced(KTUNE_DESCRIPTOR_OPTIONS)
if(KTUNE_SANITIZE)
  list(APPEND KTUNE_DESCRIPTOR_OPTIONS -O0 ${uncounted})
endif()
ktune_describe(ktune-runtime built_in_kernels kernels "${KTUNE_DESCRIPTOR_OPTIONS};-fno-trapping-math"
               ${kernel_manifests})

add_library(libktune SHARED backends/list.c)
add_library(ktune::ktune ALIAS libktune)
target_link_libraries(libktune PRIVATE ktune-base ktune-runtime)
target_include_directories(libktune INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                              "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(libktune PROPERTIES OUTPUT_NAME ktune EXPORT_NAME ktune INTERFACE_LINK_LIBRARIES ""
                                          VERSION ${PROJECT_VERSION} SOVERSION 0)

sources(tuner_sources tuner/*/*.c tuner/measure/probes/*.c)
list(REMOVE_ITEM tuner_sources ${manifest_sources} ${generator_sources})
add_library(ktune-tuner OBJECT ${tuner_sources})
target_link_libraries(ktune-tuner PUBLIC PkgConfig::TUNER ${CSV_LIBRARY})
sources(texts RELATIVE "${PROJECT_SOURCE_DIR}" tuner/*/*.sql tuner/*/*.in tuner/*/*.txt tuner/*/*.html
        tuner/*/*.py tuner/report/plots/*.gp profiles/*.yaml
        kernels/engine/operators.h kernels/engine/tiling.h runtime/rule.h runtime/region.h runtime/tiers.h)
ktune_embed(ktune-tuner ${texts})
ktune_flatten(ktune-tuner ${kernel_manifests})
sources(probes tuner/measure/probes/*.yaml)
ktune_describe(ktune-tuner probe_kernels tuner/measure/probes "-O3;${uncounted}" ${probes})
sources(references kernels/*/reference.c kernels/common/reference/*.c)
# Plain loops that the compiler is to vectorize.
sources(plain_loops runtime/packed/*.c kernels/qgemm/cpu/problem.c kernels/gemm_to_i32/cpu/*.simd.c)
set_source_files_properties(kernels/cast/cpu/converted.simd.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
set_source_files_properties(${references} ${plain_loops} tuner/measure/probes/sweep.c
                            PROPERTIES COMPILE_OPTIONS -O3)
# ISO C would keep the peak's multiply-adds apart.
set_source_files_properties(tuner/measure/probes/multiply.c PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")
file(GLOB_RECURSE loops backends/dtype.c kernels/*.c tuner/measure/*.c tuner/search/*.c tuner/schedule/*.c)
list(FILTER loops EXCLUDE REGEX "/kernels/engine/")
set_property(SOURCE ${loops} APPEND PROPERTY COMPILE_OPTIONS ${uncounted})

set(KTUNE_PARTS ktune-base ktune-manifest ktune-runtime ktune-tuner)
add_executable(ktune tuner/main.c backends/list.c)
add_executable(ktune::program ALIAS ktune)
target_link_libraries(ktune PRIVATE ${KTUNE_PARTS})
set_target_properties(ktune PROPERTIES EXPORT_NAME program)

if(KTUNE_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(KTUNE_MPI AND MPI_C_FOUND)
  add_executable(ktune-mpi tuner/mpi_main.c backends/list.c)
  target_link_libraries(ktune-mpi PRIVATE ${KTUNE_PARTS} MPI::MPI_C)
endif()

if(PROJECT_IS_TOP_LEVEL)
  foreach(example gemm quantized network)
    sources(example_sources examples/${example}/*.c)
    add_executable(${example}-example ${example_sources})
    target_link_libraries(${example}-example PRIVATE ktune::ktune)
  endforeach()
endif()
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(python)
elseif(KTUNE_INSTALL)
  include(cmake/package.cmake)
endif()
if(KTUNE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
