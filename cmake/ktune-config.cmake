# Gives ktune::ktune, the library; ktune::program, the tuner; and ktune_generate_header.
include("${CMAKE_CURRENT_LIST_DIR}/ktune-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ktune-header.cmake")
