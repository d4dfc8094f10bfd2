// A callback parameter that neither allocates nor owns. Never keep one beyond the call that it was passed to.
#pragma once

#include <type_traits>
#include <utility>

namespace rk {

template <class Signature>
class FunctionRef;

template <class R, class... Parameters>
class FunctionRef<R(Parameters...)> {
 public:
  template <class F>
  requires(std::is_invocable_r_v<R, F&, Parameters...> &&
           !std::is_same_v<std::remove_cvref_t<F>, FunctionRef>) FunctionRef(F&& callable)
      : callable_(const_cast<std::remove_cvref_t<F>*>(&callable)),
        invoke_([](void* target, Parameters... values) -> R {
          return static_cast<R>(
              (*static_cast<std::remove_reference_t<F>*>(target))(std::forward<Parameters>(values)...));
        }) {}

  R operator()(Parameters... values) const { return invoke_(callable_, std::forward<Parameters>(values)...); }

 private:
  void* callable_;
  R (*invoke_)(void*, Parameters...);
};

}  // namespace rk
