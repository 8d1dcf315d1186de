# The Supervisor builds this on the device. make-addon.sh sets the release and adds the package.
FROM docker.io/library/debian:@RELEASE@-slim
COPY edgestate.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/edgestate.deb ca-certificates curl jq nginx \
    && rm -rf /tmp/edgestate.deb /var/lib/apt/lists/*
COPY ingress.conf start.sh /addon/
CMD ["/addon/start.sh"]
