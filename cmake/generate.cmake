# Sources that the build writes.

set(KTUNE_GENERATOR ktune-generate CACHE STRING "Or the path of another build's, where this one's would be slow")
mark_as_advanced(KTUNE_GENERATOR)

# Adds each file to a target as a string that is named after its path: a/b.sql is a_b_sql.
function(ktune_embed target)
  foreach(path IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "${path}" name)
    set(output "${PROJECT_BINARY_DIR}/generated/${name}.c")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${PROJECT_SOURCE_DIR}/${path}" "-DOUTPUT=${output}"
              "-DNAME=${name}" -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
      DEPENDS "${PROJECT_SOURCE_DIR}/${path}"
      VERBATIM)
    target_sources(${target} PRIVATE "${output}")
  endforeach()
endfunction()

# The same, and an array of those strings that ends in NULL.
function(ktune_embed_list target array)
  ktune_embed(${target} ${ARGN})
  set(declarations "")
  set(items "")
  foreach(path IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "${path}" name)
    string(APPEND declarations "extern const char ${name}[];\n")
    string(APPEND items "${name}, ")
  endforeach()
  set(output "${PROJECT_BINARY_DIR}/generated/${array}.c")
  file(CONFIGURE OUTPUT "${output}" CONTENT "${declarations}const char *const ${array}[] = {${items}0};\n")
  target_sources(${target} PRIVATE "${output}")
endfunction()

# Adds what ktune-generate writes to a target. It is compiled again only if it has changed.
function(ktune_generate target name mode)
  set(output "${PROJECT_BINARY_DIR}/generated/${name}.c")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND ${KTUNE_GENERATOR} ${mode} "${output}.new" ${ARGN}
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${output}.new" "${output}"
    DEPENDS ${KTUNE_GENERATOR} ${inputs}
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
  set_property(SOURCE "${output}" PROPERTY COMPILE_OPTIONS ${options})
endfunction()

# Adds the descriptors of some manifests to a target, as the list `name`. They are made again when
# any file under `folder` changes, and compiled with `options`.
function(ktune_describe target name folder options)
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*")
  foreach(manifest IN LISTS ARGN)
    cmake_path(GET manifest STEM kernel)
    ktune_generate(${target} ${name}_${kernel} kernels "${manifest}")
  endforeach()
  ktune_generate(${target} ${name} list ${name} ${ARGN})
endfunction()

# Makes a target of the headers generated/KERNEL_args.h, which number each manifest's sizes and
# arguments. A header keeps its date unless it changes.
function(ktune_index target)
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/kernels/*.yaml")
  foreach(manifest IN LISTS ARGN)
    cmake_path(GET manifest STEM kernel)
    set(header "${PROJECT_BINARY_DIR}/generated/${kernel}_args.h")
    add_custom_command(
      OUTPUT "${header}.new"
      BYPRODUCTS "${header}"
      COMMAND ${KTUNE_GENERATOR} indices "${header}.new" "${manifest}"
      COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${header}.new" "${header}"
      DEPENDS ${KTUNE_GENERATOR} ${inputs}
      VERBATIM)
    list(APPEND stamps "${header}.new")
  endforeach()
  add_custom_target(${target} DEPENDS ${stamps})
endfunction()

# Adds the manifests' variants to a target, as tuner/generate/flatten.h describes.
function(ktune_flatten target)
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/kernels/*.yaml")
  ktune_generate(${target} flat_manifests flat ${ARGN})
endfunction()
