// Finds each value once.
#pragma once

#include <map>
#include <mutex>
#include <utility>

#include "capture.hpp"
#include "failure.hpp"

namespace mathdx::detail {

// It has no destructor, so that launches from other destructors still work.
template <class Key, class Value>
class memo {
 public:
  template <class Find>
  status get(const Key& key, const Value*& value, Find find) {
    const std::scoped_lock lock(mutex_);
    if (values_ == nullptr) values_ = new std::map<Key, Value>;
    auto known = values_->find(key);
    if (known == values_->end()) {
      const relaxed_capture_mode beside_captures;
      Value found{};
      MATHDX_TRY(find(found));
      known = values_->emplace(key, std::move(found)).first;
    }
    value = &known->second;
    return {};
  }

  void forget() {
    const std::scoped_lock lock(mutex_);
    delete std::exchange(values_, nullptr);
  }

 private:
  std::mutex mutex_;
  std::map<Key, Value>* values_ = nullptr;
};

}  // namespace mathdx::detail
