# Three projects of a user of release 0.1, in one build.
cmake_minimum_required(VERSION 3.20)
project(released LANGUAGES C CXX)

add_subdirectory(api)
add_subdirectory(fold)
add_subdirectory(host)
