"""The Lua that applications commonly send."""

import hashlib

UNLOCK = "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end return 0"

# Like LOCK.ACQUIRE, it answers null when someone else holds the lock.
ACQUIRE = """
if redis.call('exists', KEYS[1]) == 1 and redis.call('hexists', KEYS[1], ARGV[1]) == 0 then return nil end
local holds = redis.call('hincrby', KEYS[1], ARGV[1], 1)
redis.call('pexpire', KEYS[1], ARGV[2])
return holds
"""

RELEASE = """
if redis.call('hexists', KEYS[1], ARGV[1]) == 0 then return nil end
local holds = redis.call('hincrby', KEYS[1], ARGV[1], -1)
if holds == 0 then redis.call('del', KEYS[1]) end
return holds
"""

RELEASE_AND_TELL = RELEASE.replace("KEYS[1]) end", "KEYS[1]) redis.call('publish', 'news', 'free') end")

FLASH_SALE = """
local stock, buyers = 'stock:' .. ARGV[1], 'buyers:' .. ARGV[1]
if tonumber(redis.call('get', stock)) <= 0 then return 1 end
if redis.call('sismember', buyers, ARGV[2]) == 1 then return 2 end
redis.call('incrby', stock, -1)
redis.call('sadd', buyers, ARGV[2])
redis.call('xadd', 'orders', '*', 'item', ARGV[1], 'buyer', ARGV[2])
return 0
"""

JSON_ROUND_TRIP = """
local user = cjson.decode(redis.call('get', KEYS[1]))
user.visits = user.visits + 1
redis.call('set', KEYS[1], cjson.encode(user))
return user.visits
"""

READ = "return redis.call('get', KEYS[1])"

LIBRARY = """#!lua name=bench
local function read(keys) return redis.call('get', keys[1]) end
redis.register_function{function_name='read', callback=read, flags={'no-writes'}}
"""


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def load(*scripts: str) -> list[str]:
    return [f"SCRIPT LOAD {quoted(script)}" for script in scripts]


def by_text(script: str, verb: str = "EVAL") -> str:
    return f"{verb} {quoted(script)}"


def by_sha(script: str, verb: str = "EVALSHA") -> str:
    return f"{verb} {hashlib.sha1(script.encode()).hexdigest()}"
