# The one image of the operator, the webhook, the waker, the controllers, the agent and the CLI.
#
#   docker build -t REGISTRY/bailey:0.1.0 . && docker push REGISTRY/bailey:0.1.0

FROM docker.io/library/rust:1.95-bookworm AS build
# The cargo profile. `dev` builds several times faster, and runs slower.
ARG PROFILE=release
ARG TARGETARCH
ENV CARGO_INCREMENTAL=0
WORKDIR /src
COPY . .
# Cargo goes by the files' times, and the cache may hold a later build of another checkout.
# The agent is copied into other people's images, so it is linked statically.
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/target,sharing=locked \
    find . -type f -exec touch {} + \
    && export CARGO_TARGET_DIR="/target/$TARGETARCH" \
    && cargo build --locked --profile "$PROFILE" \
        -p bailey-operator -p bailey-webhook -p bailey-waker -p bailey-controller -p bailey-trust -p bailey-cli \
    && cargo rustc --locked --profile "$PROFILE" -p bailey-agent --bin bailey-agent -- -C target-feature=+crt-static \
    && cd "$CARGO_TARGET_DIR/$(echo "$PROFILE" | sed 's/^dev$/debug/')" \
    && install -s -D -t /out bailey-operator bailey-webhook bailey-waker bailey-controller bailey-agent bailey-trust bailey

FROM docker.io/library/debian:bookworm-slim
# ssh refuses to run as a user that has no passwd entry.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && echo 'bailey:x:65532:65532:Bailey:/tmp:/bin/sh' >>/etc/passwd \
    && echo 'bailey:x:65532:' >>/etc/group
# Scanners find the crates in Cargo.lock.
COPY LICENSE Cargo.lock /usr/share/bailey/
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
LABEL org.opencontainers.image.title="Bailey" org.opencontainers.image.licenses="Apache-2.0"
