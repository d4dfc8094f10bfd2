# For twemproxy (Debian's `nutcracker`), spreading keys over three redkite servers; see docs/scaling.md.
cache:
  listen: 127.0.0.1:22121
  redis: true
  hash: fnv1a_64
  distribution: ketama
  # Keys with the same text between braces share a server.
  hash_tag: "{}"
  # Ejecting a server would move its keys, and bring back stale values when it returns.
  auto_eject_hosts: false
  timeout: 5000
  # The name, not the address, decides which keys a server gets, so a server can move.
  servers:
    - 127.0.0.1:6380:1 first
    - 127.0.0.1:6381:1 second
    - 127.0.0.1:6382:1 third
