# Sources that the build writes.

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

# Adds the descriptors of some manifests to a target, as the list `name`. They are made again when
# any file under `folder` changes.
function(ktune_describe target name folder)
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*")
  set(output "${PROJECT_BINARY_DIR}/generated/${name}.c")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND ktune-generate "${output}" ${name} ${ARGN}
    DEPENDS ktune-generate ${inputs}
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
