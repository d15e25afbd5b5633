// CUDA's annotations that Clang reads and then drops. Each is carried into the PTX, or refused.
#include "frontend/annotations.hpp"

#include <mathdx/core/architecture.hpp>

#include "base/library.hpp"
#include "frontend/link/kernel_directives.hpp"
#include "model/placement.hpp"

namespace mathdx::plugin {
namespace {

void add_directive(Sema& sema, Decl* kernel, const AttributeCommonInfo& written, StringRef name,
                   MutableArrayRef<Expr*> values) {
  if (Attr* mark = sema.CreateAnnotationAttr(written, name, values)) kernel->addAttr(mark);
}

const AnnotateAttr* find_directive(const Decl* kernel, StringRef name) {
  for (const AnnotateAttr* mark : kernel->specific_attrs<AnnotateAttr>()) {
    if (mark->getAnnotation() == name) return mark;
  }
  return nullptr;
}

class maxnreg_attribute : public ParsedAttrInfo {
 public:
  maxnreg_attribute() {
    static constexpr std::array<Spelling, 1> spellings{{{ParsedAttr::AS_GNU, "maxnreg"}}};
    Spellings = spellings;
    NumArgs = 1;
  }

  AttrHandling handleDeclAttribute(Sema& sema, Decl* declaration, const ParsedAttr& attribute) const override {
    if (!attribute.checkExactlyNumArgs(sema, 1)) return AttributeNotApplied;
    Expr* registers = attribute.isArgExpr(0) ? attribute.getArgAsExpr(0) : look_up(sema, *attribute.getArgAsIdent(0));
    if (registers == nullptr) return AttributeNotApplied;
    // The cast makes an integer of it in every instantiation too.
    const SourceLocation at = attribute.getLoc();
    registers =
        sema.BuildCStyleCastExpr(at, sema.Context.getTrivialTypeSourceInfo(sema.Context.IntTy, at), at, registers)
            .get();
    if (registers == nullptr) return AttributeNotApplied;
    if (sema.getLangOpts().CUDAIsDevice) add_directive(sema, declaration, attribute, register_limit_mark, registers);
    return AttributeApplied;
  }

 private:
  // A lone identifier arrives unresolved.
  static Expr* look_up(Sema& sema, const IdentifierLoc& identifier) {
    CXXScopeSpec no_scope;
    UnqualifiedId name;
    name.setIdentifier(identifier.getIdentifierInfo(), identifier.getLoc());
    return sema.ActOnIdExpression(sema.getCurScope(), no_scope, {}, name, false, false).get();
  }
};

const ParsedAttrInfoRegistry::Add<maxnreg_attribute> maxnreg_registration("mathdx-maxnreg", "__maxnreg__");

// A pipeline's launch chooses its cluster, and its warps wait for ever for registers that the block was not given.
void refuse_beside_pipeline(session& unit, const FunctionDecl* kernel, const Attr* annotation, StringRef name,
                            StringRef remedy) {
  const resolution* resolved = unit.products_of(kernel);
  if (annotation == nullptr || resolved == nullptr || !has_pipeline(resolved->products)) return;
  unit.report.error({"annotation",
                     unit.sema.SourceMgr.getExpansionLoc(annotation->getLocation()),
                     formatv("a kernel with a pipeline takes no {0}; {1}", name, remedy),
                     {},
                     {},
                     instantiation_notes(kernel)});
}

// ptxas assumes a block of 256 threads. Launch bounds would also tell it, but would forbid a larger block.
void leave_registers_for_block(session& unit, FunctionDecl* kernel) {
  const resolution* resolved = unit.products_of(kernel);
  if (resolved == nullptr || kernel->hasAttr<CUDALaunchBoundsAttr>() ||
      find_directive(kernel, register_limit_mark) != nullptr) {
    return;
  }
  const auto threads = static_cast<int>(member_value(unit.sema, resolved->type, "launch_threads").value_or(1));
  const int registers = detail::registers_per_thread(threads);
  if (registers == detail::registers_per_thread(1)) return;
  Expr* limit = unit.sema.ActOnIntegerConstant(kernel->getLocation(), registers).get();
  const AttributeCommonInfo unwritten(kernel->getLocation(), AttributeCommonInfo::AT_Annotate,
                                      AttributeCommonInfo::Form::Implicit());
  Attr* mark = unit.sema.CreateAnnotationAttr(unwritten, register_limit_mark, limit);
  mark->setImplicit(true);
  kernel->addAttr(mark);
}

void keep_on_kernel(session& unit, FunctionDecl* kernel) {
  const auto* cluster = kernel->getAttr<CUDAClusterDimsAttr>();
  refuse_beside_pipeline(unit, kernel, cluster, "__cluster_dims__", "use the key 'cluster'");
  refuse_beside_pipeline(unit, kernel, find_directive(kernel, register_limit_mark), "__maxnreg__",
                         "remove it, because the plan sets the registers");
  leave_registers_for_block(unit, kernel);
  if (cluster == nullptr || find_directive(kernel, cluster_mark) != nullptr) return;
  SmallVector<Expr*, 3> extents;
  for (Expr* extent : {cluster->getX(), cluster->getY(), cluster->getZ()}) {
    if (extent != nullptr) extents.push_back(extent);
  }
  add_directive(unit.sema, kernel, *cluster, cluster_mark, extents);
}

void refuse_if_dropped(const Preprocessor& preprocessor, const Token& attribute) {
  const StringRef name = attribute.getIdentifierInfo()->getName();
  if (name != "managed" && name != "block_size") return;
  DiagnosticsEngine& diagnostics = preprocessor.getDiagnostics();
  diagnostics.Report(preprocessor.getSourceManager().getExpansionLoc(attribute.getLocation()),
                     diagnostics.getCustomDiagID(DiagnosticsEngine::Error,
                                                 "Clang ignores __%0__; %1, or build with nvcc [mathdx-annotation]"))
      << name
      << (name == "managed" ? "use cudaMallocManaged" : "give the block's size and the cluster's at the launch");
}

}  // namespace

void keep_annotations(session& unit, Decl* declaration) {
  if (!unit.sema.getLangOpts().CUDAIsDevice) return;
  if (isa<NamespaceDecl, LinkageSpecDecl>(declaration)) {
    for (Decl* inner : cast<DeclContext>(declaration)->decls()) keep_annotations(unit, inner);
  } else if (auto* kernel = dyn_cast<FunctionDecl>(declaration);
             kernel != nullptr && kernel->hasAttr<CUDAGlobalAttr>()) {
    if (!kernel->isTemplated() && !kernel->isInvalidDecl()) keep_on_kernel(unit, kernel);
  }
}

bool has_registers_limited_by_plugin(const FunctionDecl* kernel) {
  const AnnotateAttr* limit = find_directive(kernel, register_limit_mark);
  return limit != nullptr && limit->isImplicit();
}

void refuse_dropped_annotations(Preprocessor& preprocessor) {
  if (!preprocessor.getLangOpts().CUDA || preprocessor.getLangOpts().HIP) return;
  // Clang keeps no trace of them, and under -save-temps their macros are gone, so only the tokens tell.
  preprocessor.setTokenWatcher([&preprocessor, opens_attribute = false](const Token& token) mutable {
    if (opens_attribute && token.is(tok::identifier)) refuse_if_dropped(preprocessor, token);
    opens_attribute = token.is(tok::kw___attribute) || (opens_attribute && token.is(tok::l_paren));
  });
}

}  // namespace mathdx::plugin
