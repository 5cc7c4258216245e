cmake_minimum_required(VERSION 3.21)
project(own_vulkan C)

find_package(ktune REQUIRED)
find_package(Vulkan REQUIRED)

add_executable(own_vulkan main.c)
target_link_libraries(own_vulkan PRIVATE ktune::ktune Vulkan::Vulkan)
