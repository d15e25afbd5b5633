// The call that made an accumulator, fragment, vector, queue or turns object.
#include "model/origins.hpp"

namespace mathdx::plugin {

origins::origins(const kernel& checked) {
  for (const event& call : checked.events) {
    ++checked.work;
    if (!call.is("bind") || !call.object.value->is(term_kind::result)) continue;
    const event* source = call.object.value->source;
    const event*& known = by_address_.try_emplace(call.object.address, source).first->second;
    if (known != nullptr && (known->product != source->product || known->owner->epilogue != source->owner->epilogue))
      known = nullptr;
  }
}

const event* origins::of(const argument& object) const {
  if (!object.is_held_by_threads()) return nullptr;
  return object.value->is(term_kind::result) ? object.value->source
                                             : by_address_.lookup(whole_behind(object.registers()));
}

}  // namespace mathdx::plugin
