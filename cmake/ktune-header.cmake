# ktune_generate_header(TARGET (TABLE FILE | DATABASE FILE)
#                       [PREFIX NAME] [KERNELS NAME...] [MAX_CONFIGS N])
#
# Lets the target include "ktune/PREFIX_selection.h"; the folder keeps it apart from the copy that
# `ktune run` leaves beside the table. The prefix is the file's name unless it is given. The header is
# made when the target is built, with no device, and again when the file, a manifest or a kernel's
# source has changed.
function(ktune_generate_header target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TABLE;DATABASE;PREFIX;MAX_CONFIGS" "KERNELS")
  if(arg_UNPARSED_ARGUMENTS OR (arg_TABLE AND arg_DATABASE) OR NOT (arg_TABLE OR arg_DATABASE))
    message(FATAL_ERROR "ktune_generate_header takes a target, one of TABLE and DATABASE, and "
                        "perhaps PREFIX, KERNELS and MAX_CONFIGS")
  endif()
  get_filename_component(source "${arg_TABLE}${arg_DATABASE}" ABSOLUTE)
  if(NOT arg_PREFIX)
    get_filename_component(stem "${source}" NAME_WLE)
    string(MAKE_C_IDENTIFIER "${stem}" arg_PREFIX)
  endif()

  set(options --db "${source}")
  if(arg_TABLE)
    set(options --table "${source}")
  endif()
  foreach(kernel IN LISTS arg_KERNELS)
    list(APPEND options --kernel "${kernel}")
  endforeach()
  if(arg_MAX_CONFIGS)
    list(APPEND options --max-configs ${arg_MAX_CONFIGS})
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-ktune")
  set(header "${folder}/ktune/${arg_PREFIX}_selection.h")
  add_custom_command(
    OUTPUT "${header}"
    COMMAND ktune::program export ${options} --format header --prefix ${arg_PREFIX}
            --depfile "${header}.d" -o "${header}"
    DEPENDS ktune::program "${source}"
    DEPFILE "${header}.d"
    VERBATIM)
  target_sources(${target} PRIVATE "${header}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
