// [mathdx-signature]: a declaration with no body must be one of the three that mathdx can define.
#include "base/library.hpp"
#include "families/matmul/family.hpp"

namespace mathdx::plugin {
namespace {

enum class role : std::uint8_t { pipeline, scalar, input, output, stride };

struct parameter_rule {
  const char* name;
  role kind;
};

constexpr parameter_rule alpha{"alpha", role::scalar};
constexpr parameter_rule beta{"beta", role::scalar};
constexpr parameter_rule a{"a", role::input};
constexpr parameter_rule b{"b", role::input};
constexpr parameter_rule c{"c", role::output};
constexpr std::array kernel_form{parameter_rule{"pipeline", role::pipeline}, alpha, beta};
constexpr std::array packed_form{alpha, a, b, beta, c};
constexpr std::array strided_form{alpha, a, parameter_rule{"lda", role::stride}, b, parameter_rule{"ldb", role::stride},
                                  beta,  c, parameter_rule{"ldc", role::stride}};

// What the parameter should be, if it is not.
const char* unmet_need(Sema& sema, QualType type, role kind) {
  const bool is_pipeline = is_grid_constant_type(sema, type);
  const QualType value = type.getNonReferenceType();
  switch (kind) {
    case role::pipeline: return is_pipeline ? nullptr : "a device_pipeline, by value";
    case role::scalar:
      return (value->isArithmeticType() || value->isRecordType()) && !is_pipeline ? nullptr : "a number";
    case role::input: return value->isPointerType() ? nullptr : "a pointer";
    case role::output:
      return value->isPointerType() && !value->getPointeeType().isConstQualified() ? nullptr
                                                                                   : "a pointer to non-const values";
    case role::stride: return value->isIntegerType() && !value->isBooleanType() ? nullptr : "an integer";
  }
  return nullptr;
}

}  // namespace

std::optional<finding> matmul_family::signature_fault(Sema& sema, const FunctionDecl* function,
                                                      const description& described) const {
  const auto refuse = [](SourceLocation at, const std::string& message) { return finding{"signature", at, message}; };

  const bool is_kernel = function->hasAttr<CUDAGlobalAttr>();
  if (is_kernel != unpack(described).with_pipeline.value) {
    return refuse(
        function->getLocation(),
        is_kernel ? "a kernel with no body needs '.with_pipeline = true'; one tile's product is a __device__ function"
                  : "a pipeline with no body must be a __global__ function");
  }
  ArrayRef<parameter_rule> form = kernel_form;
  if (!is_kernel) form = function->getNumParams() > packed_form.size() ? ArrayRef(strided_form) : ArrayRef(packed_form);
  if (function->getNumParams() != form.size()) {
    return refuse(function->getLocation(),
                  formatv("'{0}' has {1} parameter{2}, but {3}", function->getName(), function->getNumParams(),
                          function->getNumParams() == 1 ? "" : "s",
                          is_kernel ? "a kernel with no body takes (pipeline, alpha, beta)"
                                    : "a __device__ function with no body takes (alpha, a, b, beta, c) or "
                                      "(alpha, a, lda, b, ldb, beta, c, ldc)"));
  }
  // The definition's parameters are injected; those of the declaration before it are the user's own.
  const FunctionDecl* pattern =
      function->isTemplateInstantiation() ? function->getTemplateInstantiationPattern() : function;
  const FunctionDecl* written = pattern->getPreviousDecl() != nullptr ? pattern->getPreviousDecl() : pattern;
  for (const auto [index, rule] : llvm::enumerate(form)) {
    const QualType type = function->getParamDecl(index)->getType();
    if (const char* need = unmet_need(sema, type, rule.kind)) {
      return refuse(written->getParamDecl(index)->getBeginLoc(),
                    formatv("parameter {0} is '{1}' and must be {2}, but has type '{3}'", index + 1, rule.name, need,
                            print_type(type, sema.Context)));
    }
  }
  return std::nullopt;
}

}  // namespace mathdx::plugin
