# ktune_generate_header(TARGET (TABLE FILE | DATABASE FILE)
#                       [PREFIX NAME] [KERNELS NAME...] [MAX_CONFIGS N] [EMBED BACKEND...]
#                       [BUNDLE FILE [ARCHITECTURES sm_NN...] [BACKENDS NAME...]])
#
# Lets the target include "ktune/PREFIX_selection.h"; the folder keeps it apart from the copy that
# `ktune run` leaves beside the table. The prefix is the file's name unless it is given. The header is
# made when the target is built, with no device, and again when the file, a manifest or a kernel's
# source has changed. So is the bundle of compiled kernels, whose path starts from the build's folder.
function(ktune_generate_header target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TABLE;DATABASE;PREFIX;MAX_CONFIGS;BUNDLE"
                        "KERNELS;EMBED;ARCHITECTURES;BACKENDS")
  if(arg_UNPARSED_ARGUMENTS OR (arg_TABLE AND arg_DATABASE) OR NOT (arg_TABLE OR arg_DATABASE))
    message(FATAL_ERROR "ktune_generate_header takes a target, one of TABLE and DATABASE, and "
                        "perhaps PREFIX, KERNELS, MAX_CONFIGS, EMBED and BUNDLE")
  endif()
  if(arg_KEYWORDS_MISSING_VALUES OR (NOT arg_BUNDLE AND (arg_ARCHITECTURES OR arg_BACKENDS)))
    message(FATAL_ERROR "ktune_generate_header: each keyword needs a value, and ARCHITECTURES and "
                        "BACKENDS go with BUNDLE FILE")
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

  list(TRANSFORM arg_EMBED PREPEND "--embed=")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-ktune")
  set(header "${folder}/ktune/${arg_PREFIX}_selection.h")
  add_custom_command(
    OUTPUT "${header}"
    COMMAND ktune::program export ${options} --format header --prefix ${arg_PREFIX} ${arg_EMBED}
            --depfile "${header}.d" -o "${header}"
    DEPENDS ktune::program "${source}"
    DEPFILE "${header}.d"
    VERBATIM)
  target_sources(${target} PRIVATE "${header}")
  target_include_directories(${target} PRIVATE "${folder}")

  if(arg_BUNDLE)
    get_filename_component(bundle "${arg_BUNDLE}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    list(TRANSFORM arg_ARCHITECTURES PREPEND "--architecture=")
    list(TRANSFORM arg_BACKENDS PREPEND "--backend=")
    add_custom_command(
      OUTPUT "${bundle}"
      COMMAND ktune::program export ${options} ${arg_ARCHITECTURES} ${arg_BACKENDS} --format bundle
              -o "${bundle}"
      DEPENDS ktune::program "${source}" "${header}"
      VERBATIM)
    target_sources(${target} PRIVATE "${bundle}")
  endif()
endfunction()
