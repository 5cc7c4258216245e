cmake_minimum_required(VERSION 3.21)
project(tutorial C)

find_package(ktune REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(tutorial main.c)
target_link_libraries(tutorial PRIVATE OpenCL::OpenCL)
ktune_generate_header(tutorial TABLE app.table)
