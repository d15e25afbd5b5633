#include <sstream>

#include <mathdx/launch/runtime.hpp>
#include <mathdx/matmul/plan.hpp>

namespace mathdx {

std::string MATHDX_VERSION_NAME::to_string(const plan& p) {
  using detail::name_of;
  const instruction& op = p.instruction;
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << name_of(p.sm) << ": ";
  if (op.family == instruction_family::fma) {
    text << "fma";
  } else {
    text << (op.family == instruction_family::wgmma ? "wgmma" : "mma") << " m" << op.m << "n" << op.n << "k" << op.k;
  }
  text << " (" << name_of(op.a) << " x " << name_of(op.b) << " -> " << name_of(op.sum) << "), " << p.warps.m << " x "
       << p.warps.n << " warps, " << p.launch_threads << " threads, ";
  if (p.stages > 0) text << p.stages << " stages, ";
  text << p.shared_bytes << " shared bytes, " << p.accumulator_registers << " accumulator registers";
  return text.str();
}

}  // namespace mathdx
