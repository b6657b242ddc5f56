# One image holds the node and the operator.
#
#   docker build -t ostraca:dev .                                    from source
#   docker build -t ostraca:dev --target prebuilt -f Dockerfile DIR  from DIR, which holds only the two binaries
#
# A node in it needs --users-dir, since it listens beyond loopback.
#
# The runtime image needs a glibc that is no older than the one that the binaries were built with.
ARG BUILD_IMAGE=rust:1.95-slim-trixie
ARG RUNTIME_IMAGE=debian:trixie-slim

FROM ${RUNTIME_IMAGE} AS runtime
RUN mkdir -p /var/lib/ostraca && chown 65532:65532 /var/lib/ostraca
USER 65532:65532
WORKDIR /var/lib/ostraca
ENV OSTRACA_LISTEN=0.0.0.0:9200
EXPOSE 9200
ENTRYPOINT ["ostraca"]

# Comes before the build, because Docker without BuildKit runs every stage up to its target.
FROM runtime AS prebuilt
COPY . /usr/local/bin/

FROM ${BUILD_IMAGE} AS build
ARG PROFILE=release
ARG PROGRAMS="ostraca ostraca-operator"
WORKDIR /src
COPY . .
RUN cargo build --locked --profile "$PROFILE" $(printf -- '-p %s ' $PROGRAMS) \
    && install -s -D -t /out $(printf 'target/*/%s ' $PROGRAMS) \
    && rm -r target
RUN release/licenses > THIRD-PARTY-LICENSES

FROM runtime
COPY --from=build /out/ /usr/local/bin/
COPY --from=build /src/LICENSE /src/THIRD-PARTY-LICENSES /usr/share/doc/ostraca/
