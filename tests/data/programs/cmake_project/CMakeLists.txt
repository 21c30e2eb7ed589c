cmake_minimum_required(VERSION 3.18)
project(app
        LANGUAGES CXX CUDA)
add_executable(app src/main.cu src/smooth.cu)
target_include_directories(app PRIVATE include)
