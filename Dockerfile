# An image that takes the place of `image: redis`. docs/containers.md describes it.
ARG BASE=debian:13-slim

FROM ${BASE} AS builder
RUN apt-get update && apt-get install --yes --no-install-recommends make
WORKDIR /src
# The tools first, so that a change to the code does not install them again.
COPY .ci/install .ci/packages .ci/
RUN .ci/install $(cat .ci/packages)
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache make package

FROM ${BASE}
# The user has the same name and number as in Redis's image, so that volumes can go back and forth.
RUN --mount=type=bind,from=builder,source=/src/build,target=/mnt \
    groupadd --system --gid 999 redis && useradd --system --gid redis --uid 999 redis && \
    install -d -o redis -g redis /data && \
    apt-get update && apt-get install --yes --no-install-recommends /mnt/redkite_*.deb redis-tools && \
    rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
COPY packaging/container/ /usr/local/bin/

ENV REDKITE_TRUSTED_NETWORKS="loopback private"
WORKDIR /data
VOLUME /data
EXPOSE 6379
HEALTHCHECK --interval=5s --timeout=3s --start-period=10m CMD ["healthcheck"]
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["redis-server"]
