# Schedules and their estimate are a part of libmathdx.a. Tuning files are an object of their own in it, which only
# programs that tune link.

add_library(mathdx-schedule OBJECT choose.cpp estimate.cpp likely_groups.cpp schedule.cpp)
target_link_libraries(mathdx-schedule PUBLIC mathdx-headers)

add_library(mathdx-tuning-file OBJECT tuning/choice_line.cpp tuning/kernel_line.cpp tuning/replaced_file.cpp
                                      tuning/tuning_file.cpp tuning/tuning_table.cpp)
target_link_libraries(mathdx-tuning-file PUBLIC mathdx-headers)

set_target_properties(mathdx-schedule mathdx-tuning-file PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                                    POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON)
