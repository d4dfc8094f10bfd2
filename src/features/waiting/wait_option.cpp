#include "features/waiting/wait_option.hpp"

#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

Result<bool> WaitOption::take(Args& args, UnixMs now) {
  if (args.take("WAIT", 1)) {
    timeout_ms = RK_TRY(parse_timeout_ms(args.next(), now));
    return true;
  }
  if (args.take("NOTIFY", 1)) {
    channel = args.next();
    return true;
  }
  return false;
}

Status WaitOption::check_channel(const Call& call) const {
  static constexpr Error kNoTimeout{"ERR NOTIFY needs WAIT"};
  if (!timeout_ms) return kNoTimeout;
  Engine& engine = call.engine();
  if (call.session().replays || !engine.hooks.authorize.heard()) return kOk;
  const std::string_view words[] = {"PUBLISH", *channel, ""};
  Call publish(engine, call.session(), *engine.commands.find_row("publish"), words, call.reply(),
               call.origin());
  return engine.hooks.authorize(publish);
}

}  // namespace rk
