// Runs an algorithm.
#pragma once

#include "method.hpp"

namespace mathdx::detail::gemm {

// Copies the caller's struct, which may come from an older or a newer header.
mathdx_gemm_arguments read_arguments(const mathdx_gemm_arguments* given);

void check_arguments(const setting& where, const mathdx_gemm_arguments& arguments);

// The library's own choice of a split and a cluster gives way where the device cannot serve it.
enum class chosen_by : std::uint8_t { library, user };

// The arguments have been checked. The result is empty, or tells of a slower way that was taken for lack of memory.
std::string execute(const algorithm& chosen, const mathdx_gemm_arguments& arguments, chosen_by chooser);

// What `execute` takes with these pointers, and with the least aligned ones that the preference allows. Slices count
// only if they fit the limit, or the preference's.
std::size_t count_workspace(const algorithm& chosen, const mathdx_gemm_arguments& arguments, std::size_t limit);
std::size_t count_workspace(const algorithm& chosen);
// The i8 products that it runs within the preference's limit.
int count_slices(const algorithm& chosen);

// Whether the product needs A and B, and whether it needs C.
bool reads_inputs(const problem& task, const mathdx_gemm_arguments& arguments);
bool reads_c(const problem& task, const mathdx_gemm_arguments& arguments);

// Widens alpha or beta.
factor read_factor(const void* value, format scale, factor if_null);

}  // namespace mathdx::detail::gemm
