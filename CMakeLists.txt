cmake_minimum_required(VERSION 3.20)
project(credal LANGUAGES C)

option(CREDAL_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(CREDAL_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(CREDAL_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=address,undefined)
endif()

function(credal_compile_strictly target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wvla
      $<$<BOOL:${CREDAL_WERROR}>:-Werror>
      # Clang warns of each loop that it leaves scalar, as it must under the sanitizers.
      $<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>
      # No fused multiply-add unless the code asks for it, so that every CPU rounds alike.
      -ffp-contract=off
      # These let loops vectorise, and change no value.
      -fno-math-errno -fno-trapping-math -fopenmp-simd)
  endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS csrc/support/*.c csrc/numerics/*.c csrc/tree/*.c csrc/copula/*.c)
# The tests bring an allocator of their own, so the library's is kept apart from the rest.
list(FILTER sources EXCLUDE REGEX "support/memory\\.c$")
add_library(credal_objects OBJECT ${sources})
target_include_directories(credal_objects PUBLIC csrc)
if(UNIX)
  target_link_libraries(credal_objects PUBLIC m)
endif()
add_library(credal STATIC csrc/support/memory.c)
target_link_libraries(credal PUBLIC credal_objects)
set_target_properties(credal credal_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
credal_compile_strictly(credal_objects)
credal_compile_strictly(credal)

if(SKBUILD)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT can_inline_across_files)
  set_target_properties(credal credal_objects PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION ${can_inline_across_files})
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ${can_inline_across_files})
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  add_custom_command(OUTPUT _native.c DEPENDS csrc/emit_cffi.py csrc/credal.h VERBATIM
    COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/csrc/emit_cffi.py
            ${PROJECT_SOURCE_DIR}/csrc/credal.h _native.c)
  if(SKBUILD_SABI_VERSION)
    set(sabi USE_SABI ${SKBUILD_SABI_VERSION})
  endif()
  python_add_library(_native MODULE WITH_SOABI ${sabi} ${CMAKE_CURRENT_BINARY_DIR}/_native.c)
  target_link_libraries(_native PRIVATE credal)
  install(TARGETS _native DESTINATION pycredal)
else()
  enable_testing()
  file(GLOB tests CONFIGURE_DEPENDS csrc/tests/test_*.c)
  foreach(source ${tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source} csrc/tests/harness.c)
    target_link_libraries(${name} PRIVATE credal_objects)
    credal_compile_strictly(${name})
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endif()
