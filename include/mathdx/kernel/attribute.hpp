// What the code behind an attribute names, and the questions that the headers put to the plugin.
#pragma once

#include <mathdx/core/toolchain.hpp>

#include <type_traits>
#ifdef MATHDX_LOWERED
#include <mathdx/kernel/as_written.hpp>
#endif

namespace mathdx::detail {

template <auto... Ds>
struct operations;

// A function's attributes as written: an entry for each `.key = values` and for each part that is a descriptor.
// `Family` is the row of the plugin's table.
template <int Attribute, int Family, int Part, int Key, auto... Values>
struct entry;
template <long long Id, class... Entries>
struct site;

template <auto Kernel>
struct products_of_kernel;  // whose answer also has a member `bodyless`, if the plugin wrote the kernel's body
template <auto Kernel, class Descriptor, int Index>
struct product_of_kernel;
template <auto D>
struct product_of_descriptor;

// The plugin checks what the question names, and adds the member `type`: an operations<...>, or `refused`.
// So an invalid descriptor never reaches a template.
template <class Question>
struct answer {};

#ifdef MATHDX_LOWERED
// Without the plugin, `mathdx lower` instantiates `bind`, which defines the function that `kernel_key` declares.
// Unlike a specialisation, that can be done from any namespace.
#pragma GCC diagnostic push
#ifdef __NVCC__
#pragma nv_diag_suppress 1301
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
template <auto Kernel>
struct kernel_key {
  friend constexpr auto bound_products(kernel_key);
  friend constexpr auto bound_as_bodyless(kernel_key);
  friend constexpr auto bound_body_facts(kernel_key);
};
#pragma GCC diagnostic pop

// Given a type here, nvcc would spell it for the host compiler as it first met it, perhaps inside a template.
template <auto Kernel, auto... Ds>
struct bind {
  friend constexpr auto bound_products(kernel_key<Kernel>) { return std::type_identity<operations<Ds...>>{}; }
  static constexpr bool done = sizeof(kernel_key<Kernel>) > 0;
};

template <auto Kernel>
struct bind_bodyless {
  friend constexpr auto bound_as_bodyless(kernel_key<Kernel>) { return true; }
  static constexpr bool done = sizeof(kernel_key<Kernel>) > 0;
};

// The words of the kernel's probes, the first in the low bits.
template <auto Kernel, unsigned Words>
struct bind_body_facts {
  friend constexpr auto bound_body_facts(kernel_key<Kernel>) { return Words; }
  static constexpr bool done = sizeof(kernel_key<Kernel>) > 0;
};

template <auto Kernel>
concept has_body_facts = requires { bound_body_facts(kernel_key<Kernel>{}); };

template <auto Kernel>
concept is_bodyless = requires { bound_as_bodyless(kernel_key<Kernel>{}); };

template <auto Kernel>
concept is_bound = requires { bound_products(kernel_key<Kernel>{}); };

template <auto Kernel, class Products>
concept is_bound_otherwise =
    is_bound<Kernel> && !std::is_same_v<typename decltype(bound_products(kernel_key<Kernel>{}))::type, Products>;

template <auto Kernel>
struct answer<products_of_kernel<Kernel>> {
  static_assert(is_bound<Kernel>,
                "matmul_of or launch names a function under nvcc that it did not name under mathdx lower; give both "
                "the same macros, and keep it from depending on the compiler or on __CUDA_ARCH__ [mathdx-lower]");
  using type = typename decltype(bound_products(kernel_key<Kernel>{}))::type;
};
template <auto Kernel, class Descriptor, int Index>
struct answer<product_of_kernel<Kernel, Descriptor, Index>> : answer<products_of_kernel<Kernel>> {};
template <auto D>
struct answer<product_of_descriptor<D>> : std::type_identity<operations<D>> {};
#else
template <auto Kernel>
concept is_bodyless = requires { typename answer<products_of_kernel<Kernel>>::bodyless; };
#endif

// Stands in for a product after an error. The plugin gives it members whose uses draw no further errors.
struct silent_members;
struct refused {
  template <int>
  using at = answer<silent_members>;
  template <class, int>
  using of_family = answer<silent_members>;
};

template <class Site, int Index>
using product_at = typename answer<Site>::type::template at<Index>;

// operations<> if the kernel has no attribute, or an invalid one.
template <auto Kernel>
using products_of = typename answer<products_of_kernel<Kernel>>::type;

// What a family's NAME_of and NAME_type stand for. `Index` counts the function's attributes of that family.
template <auto Kernel, class Descriptor, int Index>
using operation_of =
    typename answer<product_of_kernel<Kernel, Descriptor, Index>>::type::template of_family<Descriptor, Index>;
template <auto D>
using operation_type = typename answer<product_of_descriptor<D>>::type::template at<0>;

}  // namespace mathdx::detail
