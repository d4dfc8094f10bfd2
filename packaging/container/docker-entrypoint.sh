#!/bin/sh
# As in Redis's image, a command that starts with a flag or a conf file goes to the server. The name is the same too,
# because some compose files call it.
case ${1-} in
  redkite-server) shift && exec redis-server "$@" ;;
  '' | -* | *.conf) exec redis-server "$@" ;;
  *) exec "$@" ;;
esac
