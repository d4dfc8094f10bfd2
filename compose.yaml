# A cache for development: `docker compose up`. docs/containers.md explains each part.
services:
  redkite:
    build: .
    image: redkite
    command: --maxmemory 75% --maxmemory-policy allkeys-adaptive --http-port 9121 --http-hosts redkite
    mem_limit: 512m
    ports:
      - "127.0.0.1:6379:6379"
      - "127.0.0.1:9121:9121" # The console and /metrics
    volumes:
      - data:/data
    # The server saves when it is stopped, and the usual 10 seconds may be too few for that.
    stop_grace_period: 1m

volumes:
  data:
