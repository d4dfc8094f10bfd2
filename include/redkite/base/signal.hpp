// Lets a lower layer tell upper ones what happened without naming them. With nobody listening it costs one
// branch, so a feature listens only while it has something to do.
//
// Raising a signal begins a round. It calls, once each and in the order in which they started, the
// subscriptions that were listening when it began and have not stopped since. So one that starts or restarts
// during a round hears the next event, not this one. Any callback may start, stop or destroy any
// subscription, or raise the signal again. One that destroys its own subscription must not use its captures
// afterwards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>

namespace rk {

enum class Initially : uint8_t { kListening, kStopped };

template <class Signature>
class Signal;

// R is void, or Status for a signal that listeners can refuse: the first error ends the round.
template <class R, class... Values>
class Signal<R(Values...)> {
 public:
  // Must not outlive its signal.
  class Subscription {
   public:
    Subscription(Signal& signal, std::function<R(Values...)> callback,
                 Initially state = Initially::kListening)
        : signal_(signal), callback_(std::move(callback)) {
      if (state == Initially::kListening) start();
    }
    Subscription(const Subscription&) = delete;
    ~Subscription() { stop(); }

    // Each of these does nothing if it is so already.
    void start() {
      if (!is_listening()) signal_.append(*this);
    }
    void stop() {
      if (is_listening()) signal_.remove(*this);
    }
    void listen(bool is_wanted) {
      if (is_wanted) {
        start();
      } else {
        stop();
      }
    }

    bool is_listening() const { return serial_ != 0; }

   private:
    friend Signal;

    Signal& signal_;
    std::function<R(Values...)> callback_;
    Subscription* next_ = nullptr;
    uint64_t serial_ = 0;  // Rises along the list. It is 0 while stopped.
  };

  Signal() = default;
  // Signals that share a count of their listeners can all be skipped with one look at it.
  explicit Signal(size_t& listener_count) : listener_count_(&listener_count) {}
  Signal(const Signal&) = delete;

  bool heard() const { return first_ != nullptr; }

  R operator()(Values... values) const {
    if (!heard()) return R();
    return call_each(values...);
  }

 private:
  // A round in progress, which lives on the stack. remove() keeps `next` from pointing at a stopped
  // subscription.
  struct Round {
    explicit Round(const Signal& raised)
        : signal(raised),
          outer(raised.innermost_round_),
          next(raised.first_),
          last_serial(raised.last_serial_) {
      signal.innermost_round_ = this;
    }
    Round(const Round&) = delete;
    ~Round() { signal.innermost_round_ = outer; }

    const Signal& signal;
    Round* outer;
    const Subscription* next;
    uint64_t last_serial;
  };

  [[gnu::noinline]] R call_each(Values... values) const {
    Round round(*this);
    while (round.next != nullptr && round.next->serial_ <= round.last_serial) {
      const Subscription& current = *round.next;
      round.next = current.next_;
      if constexpr (std::is_void_v<R>) {
        current.callback_(values...);
      } else if (R outcome = current.callback_(values...); !outcome.ok()) {
        return outcome;
      }
    }
    return R();
  }

  Subscription*& link_to(const Subscription* target) {
    Subscription** link = &first_;
    while (*link != target) link = &(*link)->next_;
    return *link;
  }

  void append(Subscription& subscription) {
    link_to(nullptr) = &subscription;
    subscription.next_ = nullptr;
    subscription.serial_ = ++last_serial_;
    if (listener_count_ != nullptr) ++*listener_count_;
  }

  void remove(Subscription& subscription) {
    link_to(&subscription) = subscription.next_;
    subscription.serial_ = 0;
    if (listener_count_ != nullptr) --*listener_count_;
    for (Round* round = innermost_round_; round != nullptr; round = round->outer) {
      if (round->next == &subscription) round->next = subscription.next_;
    }
  }

  Subscription* first_ = nullptr;
  mutable Round* innermost_round_ = nullptr;
  uint64_t last_serial_ = 0;
  size_t* listener_count_ = nullptr;
};

}  // namespace rk
