// A plan in words: what was chosen, and why nothing faster was. Remarks, warnings and `mathdx explain` share it.
#pragma once

#include <string>

#include <mathdx/matmul/plan.hpp>

namespace mathdx::plugin {

struct explanation {
  plan planned;
  std::string instruction;  // with the layouts of mm.shared()
  std::string passed_over;  // a faster family of instructions, or nothing
  std::string reason;
  std::string change;              // what would bring it back, if anything would
  bool lost_tensor_cores = false;  // the precision has them, and the descriptor does not ask to go without
};

explanation explain(const descriptor& described, architecture sm);

// "32x16x64, f16 x f16 -> f32"
std::string describe_product(const descriptor& described);

// "2x1 warps, 64 threads, 4 stages, 4096 shared bytes, 8 accumulator registers"
std::string describe_resources(const plan& planned);

// "not wgmma, because m is 32 and not a multiple of 64; use m = 64"
std::string describe_shortfall(const explanation& explained);

}  // namespace mathdx::plugin
