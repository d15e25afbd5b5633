// The objects behind handles. An object never changes: setting an attribute replaces it, so its users need no lock.
#pragma once

#include <variant>

#include "ranking.hpp"

namespace mathdx::detail::gemm {

using object = std::variant<operation, layout, preference, ranking, algorithm>;

// "an operation" or the like.
const char* kind_of_object(std::size_t index);

mathdx_gemm_object add_object(object made);
void remove_object(mathdx_gemm_object handle);
void replace_object(mathdx_gemm_object handle, object changed);

// `name` is the parameter's.
std::shared_ptr<const object> find_object(mathdx_gemm_object handle, const char* name);

template <class Kind>
std::shared_ptr<const Kind> find_as(mathdx_gemm_object handle, const char* name) {
  const std::shared_ptr<const object> found = find_object(handle, name);
  if (const Kind* typed = std::get_if<Kind>(found.get())) return {found, typed};
  refuse(name, " is ", kind_of_object(found->index()), ", but must be ", kind_of_object(object(Kind{}).index()));
}

std::vector<attribute> list_attributes(mathdx_gemm_object handle);
attribute read_attribute(mathdx_gemm_object handle, const char* name);
// The object stays as it was if `set` throws, or the new value does not suit it.
void write_attribute(mathdx_gemm_object handle, const char* name, const std::function<void(attribute&)>& set);

}  // namespace mathdx::detail::gemm
