// A product's plan in words.
#pragma once

#include <mathdx/matmul/plan.hpp>

#include "model/explanation.hpp"

namespace mathdx::plugin {

// The instruction is the one for the layouts of mm.shared().
explanation explain(const descriptor& described, const plan& planned);

// Of a pipeline with no tile.
explanation explain_forms(const descriptor& described, architecture sm);

// "32x16x64, f16 x f16 -> f32"
std::string describe_product(const descriptor& described);

}  // namespace mathdx::plugin
