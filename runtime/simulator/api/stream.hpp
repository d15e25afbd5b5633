// Streams and graphs. Work runs as it is submitted, unless its stream is capturing.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>

#include "api/call.hpp"

namespace sim {

// The objects behind one kind of the runtime's handles.
template <class Object>
class handles {
 public:
  Object* add(Object object) {
    auto owned = std::make_unique<Object>(std::move(object));
    Object* handle = owned.get();
    objects_[handle] = std::move(owned);
    return handle;
  }
  Object& at(Object* handle) const {
    require(objects_.contains(handle), cudaErrorInvalidResourceHandle);
    return *handle;
  }
  void remove(Object* handle) { require(objects_.erase(handle) != 0, cudaErrorInvalidResourceHandle); }
  auto begin() const { return objects_.begin(); }
  auto end() const { return objects_.end(); }

 private:
  std::map<Object*, std::unique_ptr<Object>> objects_;
};

using work = std::function<void()>;

// Runs `action` now, or adds it to the graph that the stream is capturing.
void submit(cudaStream_t stream, cudaGraphNodeType type, work action);
bool is_capturing(cudaStream_t stream);
// Fails, and invalidates the capture, if one forbids this thread to allocate, free or synchronise.
void require_no_strict_capture();

}  // namespace sim

// CUDA's headers leave these types incomplete.
// NOLINTBEGIN(readability-identifier-naming)
struct CUgraphNode_st {
  cudaGraphNodeType type;
  sim::work action;
};

// A node's dependencies exist before it does, so the list's order is one in which they can run.
struct CUgraph_st {
  std::list<CUgraphNode_st> nodes;
};
// NOLINTEND(readability-identifier-naming)
