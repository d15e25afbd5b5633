# References, guarded device matrices and the GoogleTest bridge. Brings GoogleTest's main().
add_library(test_support STATIC check.cpp device_matrix.cpp host_matrix.cpp number.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_support PUBLIC GTest::gtest_main CUDA::cudart)
