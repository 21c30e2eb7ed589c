# The targets gputune::gputune, gputune::static and gputune::program, and the function gputune_export_header.
# docs/library.md describes them.
if(NOT TARGET gputune::gputune)
  get_filename_component(_gputune_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  separate_arguments(_gputune_libraries UNIX_COMMAND "@LIBRARIES@")

  add_library(gputune::gputune SHARED IMPORTED)
  set_target_properties(gputune::gputune PROPERTIES
    IMPORTED_LOCATION "${_gputune_prefix}/lib/libgputune.so.1"
    IMPORTED_SONAME libgputune.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_gputune_prefix}/include")

  add_library(gputune::static STATIC IMPORTED)
  set_target_properties(gputune::static PROPERTIES
    IMPORTED_LOCATION "${_gputune_prefix}/lib/libgputune.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_gputune_prefix}/include"
    INTERFACE_LINK_LIBRARIES "${_gputune_libraries}")

  add_executable(gputune::program IMPORTED)
  set_target_properties(gputune::program PROPERTIES IMPORTED_LOCATION "${_gputune_prefix}/bin/gputune")
endif()

function(gputune_export_header target)
  cmake_parse_arguments(PARSE_ARGV 1 given "EMBED" "SPACE;DB;OUTPUT" "OPTIONS")
  if(given_UNPARSED_ARGUMENTS OR NOT given_SPACE OR NOT given_DB)
    message(FATAL_ERROR "usage: gputune_export_header(<target> SPACE <space> DB <store> [OUTPUT <name>] [EMBED] [OPTIONS <flag>...])")
  endif()
  if(NOT given_OUTPUT)
    get_filename_component(stem "${given_SPACE}" NAME_WE)
    set(given_OUTPUT "${stem}_tuned.h")
  endif()
  if(given_EMBED)
    list(APPEND given_OPTIONS --embed)
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/gputune/${target}")
  set(header "${folder}/${given_OUTPUT}")
  string(MAKE_C_IDENTIFIER "${target}_${given_OUTPUT}" exporter)
  file(MAKE_DIRECTORY "${folder}")

  # It runs in every build, as any source may have made the store stale. The header changes only if its text does.
  add_custom_target(${exporter}
    COMMAND gputune::program export "${given_SPACE}" --db "${given_DB}" ${given_OPTIONS} -o "${header}.new"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${header}.new" "${header}"
    BYPRODUCTS "${header}" "${header}.new"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
  add_dependencies(${target} ${exporter})
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
