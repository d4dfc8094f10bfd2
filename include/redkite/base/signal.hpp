// Lets a lower layer tell upper ones what happened without naming them. With nobody listening it costs one
// branch, so a feature listens only while it has something to do.
#pragma once

#include <functional>
#include <type_traits>
#include <utility>

namespace rk {

template <class Signature>
class Signal;

// R is void, or Status for a signal that listeners can refuse: the first error ends the round.
template <class R, class... Values>
class Signal<R(Values...)> {
 public:
  // Must not outlive its signal. It may start or stop listening from inside any callback.
  class Subscription {
   public:
    Subscription(Signal& signal, std::function<R(Values...)> callback, bool listening = true)
        : signal_(signal), callback_(std::move(callback)) {
      listen(listening);
    }
    Subscription(const Subscription&) = delete;
    ~Subscription() { listen(false); }

    void listen(bool listening) {
      if (listening == std::exchange(listening_, listening)) return;
      Subscription** link = &signal_.first_;
      while (*link != nullptr && *link != this) link = &(*link)->next_;
      *link = listening ? this : next_;
      if (listening) next_ = nullptr;
    }

   private:
    friend Signal;

    Signal& signal_;
    std::function<R(Values...)> callback_;
    Subscription* next_ = nullptr;
    bool listening_ = false;
  };

  bool heard() const { return first_ != nullptr; }

  R operator()(Values... values) const {
    for (const Subscription* listener = first_; listener != nullptr; listener = listener->next_) {
      if constexpr (std::is_void_v<R>) {
        listener->callback_(values...);
      } else if (R outcome = listener->callback_(values...); !outcome.ok()) {
        return outcome;
      }
    }
    if constexpr (!std::is_void_v<R>) return R();
  }

 private:
  Subscription* first_ = nullptr;
};

}  // namespace rk
