# Builds for the platform that is asked for: docker buildx build --platform linux/amd64,linux/arm64 .
ARG BUILDER=docker.io/library/rust:1.94-bookworm
FROM ${BUILDER} AS build
WORKDIR /src
COPY . .
# Linked statically, so that the image needs nothing else. Naming the target keeps that flag away
# from the macros that the compiler loads.
RUN --mount=type=cache,target=/src/target \
    platform="$(rustc --print host-tuple)" \
    && RUSTFLAGS="-C target-feature=+crt-static" cargo build --release --locked --target "$platform" \
    && mkdir -p /image/usr/local/bin \
    && cp "target/$platform/release/lineament" /image/usr/local/bin/ \
    && install -d -m 700 -o 65532 -g 65532 /image/data

FROM scratch
COPY --from=build /image/ /
USER 65532:65532
ENV PATH=/usr/local/bin LINEAMENT_DATA=/data LINEAMENT_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s CMD ["lineament", "health"]
ENTRYPOINT ["lineament"]
CMD ["serve"]
