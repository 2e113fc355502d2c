cmake_minimum_required(VERSION 3.18)
project(commodity_zoo LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# The TensorFlow wheel holds the headers and both libraries. Nothing needs Python at run time.
set(TENSORFLOW_DIR "" CACHE PATH "The tensorflow folder in site-packages")
if(NOT EXISTS "${TENSORFLOW_DIR}/libtensorflow_cc.so.2")
  message(FATAL_ERROR "Set -DTENSORFLOW_DIR to the tensorflow folder in site-packages.")
endif()
find_package(nlohmann_json 3 REQUIRED)

add_library(zoo_model model.cc)
target_compile_features(zoo_model PUBLIC cxx_std_17)
target_compile_definitions(zoo_model PUBLIC _GLIBCXX_USE_CXX11_ABI=1 EIGEN_MAX_ALIGN_BYTES=64)
target_include_directories(zoo_model PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(zoo_model SYSTEM PUBLIC "${TENSORFLOW_DIR}/include")
# Kernels and the session factory register themselves, so the linker must not drop a library.
target_link_options(zoo_model PUBLIC "LINKER:--no-as-needed")
target_link_libraries(zoo_model PUBLIC
  "${TENSORFLOW_DIR}/libtensorflow_cc.so.2" "${TENSORFLOW_DIR}/libtensorflow_framework.so.2")

add_executable(run_example run_example.cc)
target_link_libraries(run_example PRIVATE zoo_model nlohmann_json::nlohmann_json)

target_compile_options(zoo_model PRIVATE -Wall -Wextra)
target_compile_options(run_example PRIVATE -Wall -Wextra)
