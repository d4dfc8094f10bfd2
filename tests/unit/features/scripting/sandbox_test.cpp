// The promises that docs/security.md makes about scripts.

#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

class SandboxedScript : public Conversation {
 protected:
  SandboxedScript() : Conversation("--lua-memory-limit 8mb") {}
  void TearDown() override { EXPECT_EQ(eval("return redis.call('ping')"), "+PONG"); }

  std::string eval(const std::string& script) { return run_words({"EVAL", script, "0"}); }
};

TEST_F(SandboxedScript, SeesOnlyTheseGlobals_Cve2022_0543) {
  EXPECT_EQ(
      eval("local names = {} for name in pairs(_G) do names[#names + 1] = name end table.sort(names) "
           "return table.concat(names, ' ') .. ' os.' .. next(os) .. ' ' .. type(next(os, 'clock'))"),
      "\"ARGV KEYS _G _VERSION assert bit cjson cmsgpack collectgarbage coroutine error gcinfo "
      "getmetatable ipairs load loadstring math next os pairs pcall rawequal rawget rawset redis select "
      "server setmetatable string struct table tonumber tostring type unpack xpcall os.clock nil\"");
}

TEST_F(SandboxedScript, CannotChangeAnySharedTable_Cve2022_24735_Cve2025_46818) {
  const std::string script = R"(
    local seen, count = {[KEYS] = true, [ARGV] = true}, 0
    local function visit(t)
      if type(t) ~= 'table' or seen[t] then return end
      seen[t], count = true, count + 1
      assert(not pcall(function() t[next(t) or 1] = 1 end) and not pcall(function() t.fresh = 1 end))
      assert(not pcall(rawset, t, 1, 1) and not pcall(table.insert, t, 1) and not pcall(setmetatable, t, {}))
      visit(getmetatable(t))
      visit(select(2, pairs(t)))
      for name, value in pairs(t) do visit(value) visit(rawget(t, name)) end
    end
    visit(_G) visit(getmetatable('')) visit(loadstring('return _G')())
    assert(not getmetatable(1) and not getmetatable(type) and not getmetatable(cjson.null))
    return count)";
  EXPECT_EQ(eval(script), "12");
}

TEST_F(SandboxedScript, CannotLoadBytecode_Cve2015_4335) {
  EXPECT_THAT(eval("return select(2, loadstring(string.dump(function() end)))"), HasSubstr("bytecode"));
  EXPECT_THAT(eval("local parts = {string.dump(function() end)} "
                   "return select(2, load(function() return table.remove(parts) end))"),
              HasSubstr("bytecode"));
  EXPECT_THAT(eval("\x1bLuaQ"), HasSubstr("bytecode"));
}

TEST_F(SandboxedScript, HasNoFinalizers_Cve2024_46981) {
  EXPECT_THAT(eval("newproxy(true)"), HasSubstr("nonexistent global"));
  EXPECT_EQ(
      eval("local ran = 0 setmetatable({}, {__gc = function() ran = 1 end}) collectgarbage() return ran"),
      "0");
  EXPECT_EQ(eval("collectgarbage('stop') for i = 1, 1e6 do local garbage = {} end return 1"), "1");
}

TEST_F(SandboxedScript, KeepsAChunksNameWhileCollecting_Cve2025_49844) {
  EXPECT_EQ(eval("local parts = {')', \"'x'\", 'error('} "
                 "return select(2, pcall(load(function() collectgarbage() return table.remove(parts) end)))"),
            "\"(load):1: x\"");
}

TEST_F(SandboxedScript, CannotOverflowIntegers_Cve2024_31449_Cve2025_46817) {
  EXPECT_EQ(eval("return bit.tohex(65535, -2147483648)"), "\"0000FFFF\"");
  EXPECT_THAT(eval("return unpack({}, 0, 2147483647)"), HasSubstr("too many results"));
  EXPECT_THAT(eval("return unpack({}, -2147483648, 2147483647)"), HasSubstr("too many results"));
  EXPECT_THAT(eval("return struct.unpack('bc0', '\\255')"), HasSubstr("too short"));
  EXPECT_THAT(eval("return struct.unpack('b', 'a', -1)"), HasSubstr("too short"));
}

TEST_F(SandboxedScript, CannotCompileAHugeSource_Cve2025_46819) {
  run("CONFIG SET lua-memory-limit 1gb");
  EXPECT_EQ(
      eval("local s = '=' for i = 1, 26 do s = s .. s end return select(2, loadstring('return [' .. s))"),
      "\"source is too long\"");
}

TEST_F(SandboxedScript, GetsAnErrorForEndlessAllocation_Cve2022_24834) {
  const std::string doubling = "local t = {string.rep('x', 1000)} for i = 1, 15 do t = {t, t, t} end ";
  for (const std::string& script : std::vector<std::string>{
           "local t = {} while true do t[#t + 1] = {} end", "local s = 'x' while true do s = s .. s end",
           "return string.rep('x', 2^30)", doubling + "return t", doubling + "return #cjson.encode(t)",
           doubling + "return #cmsgpack.pack(t)",
           "return cjson.decode('[' .. string.rep('{},', 5e5) .. '1]')",
           "redis.call('setrange', 'k', 2^24, 'x') return #redis.call('get', 'k')"}) {
    EXPECT_THAT(eval(script), testing::AllOf(StartsWith("-ERR"), HasSubstr("lua-memory-limit"))) << script;
  }
}

TEST_F(SandboxedScript, CannotWriteFarPastMaxmemory) {
  run("CONFIG SET maxmemory 1");
  EXPECT_THAT(eval("#!lua flags=allow-oom\nfor i = 1, 100 do redis.call('setrange', i, 1e6, 'x') end"),
              StartsWith("-OOM"));
  EXPECT_LT(std::stoi(run("DBSIZE")), 12);
}

TEST_F(SandboxedScript, InternsEachStringOnceWhileCollecting) {
  EXPECT_EQ(eval(R"(
    local counts, padding = {}, string.rep('x', 300)
    for i = 1, 60000 do
      local key = string.sub(padding, 1, i % 300) .. i % 600
      assert(key .. '!' == key .. '!')
      counts[key] = (counts[key] or 0) + 1
    end
    local distinct = 0
    for _, count in pairs(counts) do distinct = distinct + 1 assert(count == 100) end
    return distinct)"),
            "600");
}

TEST_F(SandboxedScript, GetsAnErrorForEndlessNesting_Cve2021_32626) {
  for (const std::string script :
       {"local function f() return 1 + f() end f()", "local function f() assert(pcall(f)) end f()",
        "local function f() coroutine.wrap(f)() end f()",
        "local function f() string.gsub('a', 'a', f) end f()", "assert(loadstring(string.rep('(', 1e5)))",
        "string.find(string.rep('a', 3e5), string.rep('a?', 3e5))",
        "cmsgpack.unpack(string.rep('\\145', 1e6))",
        "local json = cjson.new() json.decode_max_depth(1e9) json.decode(string.rep('[', 1e6))",
        "local json, t = cjson.new(), {} t[1] = t json.encode_max_depth(1e9) json.encode(t)"}) {
    EXPECT_THAT(eval(script), StartsWith("-ERR")) << script;
  }
  EXPECT_THAT(eval("local t = {} t[1] = t return t"), HasSubstr("reached lua stack limit"));
}

TEST_F(SandboxedScript, HasRoomForAVarargFunctionsParameters_Cve2014_5461) {
  std::string parameters;
  for (int number = 0; number < 190; ++number) parameters += "p" + std::to_string(number) + ", ";
  EXPECT_EQ(eval("local function f(" + parameters +
                 "...) local a, b = 1, 2 return a + b end "
                 "return coroutine.wrap(function() return (f()) end)()"),
            "3");
}

}  // namespace
}  // namespace rk::test
