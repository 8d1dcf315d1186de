# The image that "./run package" makes, for building with Docker instead: docker build -t edgestate .
FROM docker.io/library/debian:12 AS build
COPY . /src
RUN /src/run package && /src/packaging/container/make-root.sh /src/dist/edgestate_*.tar.gz /image

# These settings are also in packaging/container/config.json.
FROM scratch
COPY --from=build /image/ /
COPY --from=build --chown=65532:65532 /image/data /data
USER 65532:65532
ENV PATH=/usr/bin EDGESTATE_LISTEN=0.0.0.0:8470 EDGESTATE_DB=/data/edgestate.db
ENTRYPOINT ["/usr/bin/edgestate"]
WORKDIR /data
VOLUME ["/data"]
EXPOSE 8470/tcp
HEALTHCHECK CMD ["/usr/bin/edgestate", "health"]
