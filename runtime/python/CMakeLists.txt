# The Python package. In the build tree it is python/mathdx: links to the sources, and `prefix`, a link to the tree.

set(Python_EXECUTABLE ${MATHDX_PYTHON})
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${MATHDX_PYTHON} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/mathdx)
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ../.. ${package}/prefix SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include/mathdx-python ${PROJECT_BINARY_DIR}/include/mathdx-python SYMBOLIC)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/mathdx)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/samples/attention ${PROJECT_BINARY_DIR}/share/mathdx/attention SYMBOLIC)

add_custom_target(mathdx-python-sources
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/mathdx -DPACKAGE=${package}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/link_sources.cmake VERBATIM)

# With nanobind's own code in a package apart, one module serves every Python from 3.10 on.
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(mathdx-native BACKEND_MODULE nanobind_backend NOMINSIZE NOSTRIP PROTECT_STACK NB_SUPPRESS_WARNINGS
                    ${sources})
target_compile_options(mathdx-native PRIVATE -O2)
target_compile_definitions(mathdx-native PRIVATE MATHDX_VERSION="${PROJECT_VERSION}")
target_include_directories(mathdx-native PRIVATE include ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(mathdx-native PRIVATE mathdx-host mathdx-gemm CUDA::cudart)
target_link_options(mathdx-native PRIVATE ${MATHDX_INHERIT_SEARCH_PATH})
set_target_properties(mathdx-native PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

nanobind_add_stub(mathdx-native-stub MODULE _native OUTPUT ${package}/_native.pyi MARKER_FILE ${package}/py.typed
                  PYTHON_PATH ${package} INCLUDE_PRIVATE DEPENDS mathdx-native)

add_custom_target(mathdx-python ALL)
add_dependencies(mathdx-python mathdx-python-sources mathdx-native-stub mathdx-jit mathdx-sim mathdx-primitives-header)
