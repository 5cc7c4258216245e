pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_executable(ktune-scripted ../tuner/main.c scripted/backend.c)
target_link_libraries(ktune-scripted PRIVATE ${KTUNE_PARTS})

if(TARGET ktune-mpi)
  add_executable(ktune-mpi-scripted ../tuner/mpi_main.c scripted/backend.c)
  target_link_libraries(ktune-mpi-scripted PRIVATE ${KTUNE_PARTS} MPI::MPI_C)
endif()

add_executable(launch cli/launch.c)
target_link_libraries(launch PRIVATE ktune::ktune)

add_executable(lookup cli/lookup.c scripted/backend.c)
target_link_libraries(lookup PRIVATE ktune-base ktune-runtime)

add_executable(dispatch-benchmark benchmarks/dispatch.c ../backends/list.c ../tuner/support/statistics.c)
target_link_libraries(dispatch-benchmark PRIVATE ktune-base ktune-runtime)

add_executable(evaluate cli/evaluate.c)
target_link_libraries(evaluate PRIVATE ktune-base ktune-manifest)

add_executable(operate cli/operate.c)
target_link_libraries(operate PRIVATE ktune::ktune)

foreach(name api statistics)
  add_executable(test-${name} unit/${name}.c)
  target_link_libraries(test-${name} PRIVATE ktune::ktune PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND test-${name})
endforeach()

add_executable(test-conv2d unit/conv2d.c ../backends/dtype.c)
target_link_libraries(test-conv2d PRIVATE ktune::ktune PkgConfig::CMOCKA)
add_test(NAME conv2d COMMAND test-conv2d)

add_executable(test-bitnet unit/bitnet.c ../backends/list.c)
target_link_libraries(test-bitnet PRIVATE ktune-base ktune-runtime PkgConfig::CMOCKA)
add_test(NAME bitnet COMMAND test-bitnet)

add_executable(test-matmul unit/matmul.c ../backends/list.c)
target_link_libraries(test-matmul PRIVATE ${KTUNE_PARTS} PkgConfig::CMOCKA)
add_test(NAME matmul COMMAND test-matmul)

add_executable(test-qgemm unit/qgemm.c ../backends/dtype.c)
target_link_libraries(test-qgemm PRIVATE ktune::ktune PkgConfig::CMOCKA)
add_test(NAME qgemm COMMAND test-qgemm)

add_executable(test-qgemm-digits unit/qgemm_digits.c ../backends/dtype.c)
target_link_libraries(test-qgemm-digits PRIVATE ktune::ktune PkgConfig::CMOCKA)
add_test(NAME qgemm-digits COMMAND test-qgemm-digits)

add_executable(test-quantize unit/quantize.c ../backends/dtype.c)
target_link_libraries(test-quantize PRIVATE ktune::ktune PkgConfig::CMOCKA)
add_test(NAME quantize COMMAND test-quantize)

add_executable(test-reduce unit/reduce.c ../backends/list.c)
target_link_libraries(test-reduce PRIVATE ktune-base ktune-runtime PkgConfig::CMOCKA)
add_test(NAME reduce COMMAND test-reduce)

foreach(name elementwise batchnorm)
  add_executable(test-${name} unit/${name}.c ../tuner/measure/arrays.c)
  target_link_libraries(test-${name} PRIVATE ktune::ktune PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND test-${name})
endforeach()

add_executable(test-parts unit/parts.c ../backends/list.c)
target_link_libraries(test-parts PRIVATE ${KTUNE_PARTS} PkgConfig::CMOCKA)
add_test(NAME parts COMMAND test-parts "${CMAKE_CURRENT_SOURCE_DIR}/samples/version1.table")

if(KTUNE_SANITIZE MATCHES "fuzzer")
  foreach(reader expression manifest profile table)
    add_executable(fuzz-${reader} fuzz/readers.c ../backends/list.c)
    target_compile_definitions(fuzz-${reader} PRIVATE READER=read_as_${reader})
    target_link_libraries(fuzz-${reader} PRIVATE ${KTUNE_PARTS})
    target_link_options(fuzz-${reader} PRIVATE -fsanitize=fuzzer)
  endforeach()
else()
  # So that it is compiled and linted with the rest.
  add_library(fuzz-readers OBJECT fuzz/readers.c)
  target_compile_definitions(fuzz-readers PRIVATE READER=read_as_manifest)
endif()
