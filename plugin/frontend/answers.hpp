// Answers the questions of <mathdx/kernel/attribute.hpp>: an attribute's product, matmul_of, matmul_type and
// products_of.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

// Completes a detail::answer<Question> that Clang has just instantiated.
void answer_question(session& unit, ClassTemplateSpecializationDecl* answer);

}  // namespace mathdx::plugin
