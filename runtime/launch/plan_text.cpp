#include <mathdx/launch/runtime.hpp>
#include <mathdx/matmul/plan_text.hpp>

namespace mathdx {

std::string MATHDX_VERSION_NAME::to_string(const plan& p) {
  return std::string(detail::name_of(p.sm)) + ": " + detail::instruction_text(p.instruction) + ", " +
         detail::resources_text(p);
}

}  // namespace mathdx
