# Any Debian-based image with Python 3.11 or newer and its venv module.
ARG BASE_IMAGE=python:3.13-slim-bookworm

FROM ${BASE_IMAGE} AS tools
# The PEM text of a certificate authority that inspects your traffic. The final image does not trust it.
ARG EXTRA_CA=""
ARG PIP_INDEX_URL=https://pypi.org/simple
ENV SSL_CERT_FILE=/tmp/ca.pem PIP_CERT=/tmp/ca.pem UV_DEFAULT_INDEX=${PIP_INDEX_URL} UV_COMPILE_BYTECODE=1
RUN { cat /etc/ssl/certs/ca-certificates.crt; printf '%s\n' "$EXTRA_CA"; } > /tmp/ca.pem \
    && python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --quiet "uv>=0.13,<0.14" \
    && python3 -m venv --without-pip /opt/forgeai
WORKDIR /source

FROM tools AS locked
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv export --quiet --frozen --all-extras --no-dev --no-emit-project -o /tmp/locked.txt

# Apart from ForgeAI itself, so that this large layer changes only when a locked version does.
FROM tools AS dependencies
COPY --from=locked /tmp/locked.txt /tmp/
RUN /opt/uv/bin/uv pip install --quiet --no-cache --python /opt/forgeai --require-hashes --no-deps -r /tmp/locked.txt

FROM tools AS build
COPY . .
RUN /opt/uv/bin/uv pip install --quiet --no-cache --python /opt/forgeai --prefix /built --no-deps .

FROM ${BASE_IMAGE}
# openssh-client has ssh-keygen, to make a signing key with.
RUN if ! { command -v git && command -v ssh-keygen; }; then \
        apt-get update && apt-get install -y --no-install-recommends git openssh-client \
        && rm -rf /var/lib/apt/lists/*; \
    fi \
    && useradd --uid 10001 --create-home forgeai \
    && install -d -o forgeai -g forgeai -m 700 /data
# Docker gives each container a /dev/shm of its own, writable under a read-only root and empty at each start.
ENV PATH=/opt/forgeai/bin:$PATH FORGEAI_ENV=production FORGEAI_DATA_DIR=/data \
    FORGEAI_HEALTH_FILE=/dev/shm/forgeai-health
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s CMD ["forgeai", "health"]
ENTRYPOINT ["forgeai"]
CMD ["serve", "--host", "0.0.0.0"]
COPY --from=dependencies /opt/forgeai /opt/forgeai
COPY --from=build /built /opt/forgeai
