// What tests/differential cannot compare: the journal, the cache, memory limits and BUSY.

#include "conversation/conversation.hpp"
#include "features/persistence/function_sources.hpp"

namespace rk::test {
namespace {

class Scripts : public Conversation {
 protected:
  std::string eval(const std::string& script) { return run_words({"EVAL", script, "0"}); }

  // Each command that a script runs takes a second, and `others` runs whenever the script lets it.
  std::string run_slowly(const std::vector<std::string>& words, const std::function<void()>& others) {
    const Subscription<&Hooks::before_run> slow(
        engine.hooks.before_run, [this](Call& /*call*/) { clock.elapsed_ns += 1'000'000'000; });
    const Subscription<&Hooks::serve_meanwhile> meanwhile(engine.hooks.serve_meanwhile, others);
    return run_words(words);
  }

  // Without ending the turn, which is not done inside a script.
  std::string ask_meanwhile(const std::string& line) {
    engine.dispatcher.receive(other_.session(), line + "\r\n");
    return other_.next_reply();
  }

 private:
  Client& other_ = connect();
};

TEST_F(Scripts, ReplicateAsTheirEffectsInOneTransaction) {
  eval("redis.call('sadd', 's', 'a') redis.call('get', 'k') redis.call('set', 'k', 1) error('late')");
  EXPECT_THAT(replicated(), ElementsAre("MULTI", "sadd s a", "set k 1", "EXEC"));

  eval(
      "redis.set_repl(redis.REPL_NONE) redis.call('del', 's') redis.set_repl(redis.REPL_ALL) "
      "redis.call('del', 'k')");
  EXPECT_THAT(replicated(), ElementsAre("del k"));
}

TEST_F(Scripts, WakeWaitersOnlyWhenTheyEnd) {
  Client& waiter = connect();
  waiter.run("BLPOP jobs 0");
  EXPECT_EQ(eval("server.call('rpush', 'jobs', 'a') return server.call('llen', 'jobs')"), "1");
  EXPECT_EQ(waiter.next_reply(), R"(["jobs", "a"])");
}

TEST_F(Scripts, ObeyTheCallersAcl) {
  run("ACL SETUSER default -set");
  EXPECT_THAT(eval("return redis.call('set', 'k', 1)"), StartsWith("-ERR ACL failure in script"));
  EXPECT_EQ(eval("return {redis.acl_check_cmd('get', 'k'), redis.acl_check_cmd('set', 'k', 1)}"), "[1, nil]");
}

TEST_F(Scripts, MayGrowFullMemoryOnlyAfterAFirstWrite) {
  run("CONFIG SET maxmemory 1");
  EXPECT_THAT(eval("return redis.call('set', 'k', 1)"), StartsWith("-OOM"));
  EXPECT_THAT(eval("#!lua\nreturn 1"), StartsWith("-OOM"));
  EXPECT_EQ(eval("redis.call('del', 'k') return redis.call('set', 'k', 1)"), "+OK");
  EXPECT_EQ(eval("#!lua flags=allow-oom\nreturn redis.call('set', 'k', 1)"), "+OK");
}

TEST_F(Scripts, PassAWritePauseIfTheyDeclareNoWrites) {
  run("CLIENT PAUSE 1000 WRITE");
  EXPECT_EQ(eval("#!lua flags=no-writes\nreturn 1"), "1");
  EXPECT_EQ(eval("return 1"), kBlocked);
}

TEST_F(Scripts, CacheKeepsLoadedAndRecentOnes) {
  const auto sha_of = [](const std::string& reply) { return reply.substr(1, 40); };
  const std::string loaded = sha_of(run("SCRIPT LOAD 'return 0'"));
  const std::string first = sha_of(eval("return redis.sha1hex('return 1')"));
  const std::string second = sha_of(eval("return redis.sha1hex('return 2')"));
  for (int number = 1; number <= 600; ++number) {
    eval("return " + std::to_string(number));
    eval("return 2");
  }
  EXPECT_EQ(run_words({"SCRIPT", "EXISTS", loaded, first, second}), "[1, 0, 1]");
  EXPECT_THAT(run("INFO memory"), HasSubstr("number_of_cached_scripts:501"));
}

TEST_F(Scripts, CanBeKilledHoweverTheyCatchErrors) {
  for (const std::string body : {"spin()", "while true do pcall(spin) end", "xpcall(spin, spin)",
                                 "while true do coroutine.resume(coroutine.create(spin)) end"}) {
    const std::string script =
        "local function spin() while true do redis.call('ping') end end " + body + " spin()";
    const std::string reply = run_slowly({"EVAL", script, "0"}, [this] {
      EXPECT_THAT(ask_meanwhile("GET k"), StartsWith("-BUSY"));
      EXPECT_THAT(ask_meanwhile("SHUTDOWN"), StartsWith("-BUSY"));
      EXPECT_THAT(ask_meanwhile("FUNCTION KILL"), StartsWith("-BUSY"));
      EXPECT_EQ(ask_meanwhile("SCRIPT KILL"), "+OK");
    });
    EXPECT_THAT(reply, StartsWith("-ERR Script killed by user")) << body;
    EXPECT_EQ(run("PING"), "+PONG");
  }
}

TEST_F(Scripts, CannotWriteOnceKilled) {
  run_slowly({"EVAL",
              "coroutine.resume(coroutine.create(function() while true do redis.call('ping') end end)) "
              "redis.call('set', 'k', 1)",
              "0"},
             [this] { ask_meanwhile("SCRIPT KILL"); });
  EXPECT_EQ(run("EXISTS k"), "0");
}

TEST_F(Scripts, ThatHaveWrittenEndOnlyWithTheServerAndReplicateNothing) {
  run_slowly({"EVAL", "while true do redis.call('incr', 'n') end", "0"}, [this] {
    EXPECT_THAT(ask_meanwhile("SCRIPT KILL"), StartsWith("-UNKILLABLE"));
    ask_meanwhile("SHUTDOWN NOSAVE");
  });
  EXPECT_THAT(replicated(), IsEmpty());
}

const std::string kCounter =
    "#!lua name=counter\nlocal n = 0 redis.register_function('count', function() n = n + 1 return n end)";

TEST_F(Scripts, FunctionsReplicateAndComeBackFromTheirSources) {
  run_words({"FUNCTION", "LOAD", kCounter});
  EXPECT_THAT(replicated(), ElementsAre(StartsWith("FUNCTION LOAD")));
  EXPECT_EQ(run("FCALL count 0"), "1");
  EXPECT_EQ(run("FCALL count 0"), "2");

  auto& sources = engine.feature<FunctionSources>();
  sources.replace_all(sources.all());
  EXPECT_EQ(run("FCALL count 0"), "1");
}

TEST_F(Scripts, AFailedLibraryChangesNothing) {
  run_words({"FUNCTION", "LOAD", kCounter});
  EXPECT_THAT(
      run_words({"FUNCTION", "LOAD", "REPLACE", kCounter + " redis.register_function('COUNT', redis.log)"}),
      HasSubstr("already exists in the library"));
  EXPECT_EQ(run("FCALL count 0"), "1");
  EXPECT_EQ(engine.feature<FunctionSources>().all().at("counter"), kCounter);
}

TEST_F(Scripts, KeepTheirKeysWhileOthersWatchThem) {
  run("SET k v PX 500");
  const std::string script =
      "for i = 1, 10 do redis.call('ping') end for i = 1, 1e6 do end return redis.call('get', 'k')";
  std::string watched;

  EXPECT_EQ(run_slowly({"EVAL", script, "0"}, [&] { watched = ask_meanwhile("WATCH k"); }), R"("v")");

  EXPECT_EQ(watched, "+OK");
  EXPECT_EQ(run("GET k"), "nil");
  EXPECT_EQ(run("DBSIZE"), "0");
}

}  // namespace
}  // namespace rk::test
