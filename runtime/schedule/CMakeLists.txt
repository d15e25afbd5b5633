# Schedules and their estimate are a part of libmathdx.a. Tuning files are apart, for the programs that tune.

add_library(mathdx-schedule OBJECT choose.cpp estimate.cpp schedule.cpp)
target_link_libraries(mathdx-schedule PUBLIC mathdx-headers)

add_library(mathdx-tuning-file OBJECT tuning/replaced_file.cpp tuning/tuning_file.cpp)
target_link_libraries(mathdx-tuning-file PUBLIC mathdx-headers)

set_target_properties(mathdx-schedule mathdx-tuning-file PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                                    POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON)
