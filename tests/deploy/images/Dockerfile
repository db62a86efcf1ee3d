# Stand-ins for the official postgres and redis images, for a machine without a registry. They are made of
# Debian's packages, with the official images' users, folders and variables as far as compose.yaml uses them.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
USER root
RUN mkdir -p /etc/postgresql-common \
    && echo "create_main_cluster = false" > /etc/postgresql-common/createcluster.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        -o Dpkg::Options::=--force-confold postgresql redis-server \
    && ln -sf /usr/lib/postgresql/*/bin/* /usr/local/bin/ \
    && install -d -o postgres -g postgres -m 700 /var/lib/postgresql/data
ENV PGDATA=/var/lib/postgresql/data
COPY entrypoint /usr/local/bin/
ENTRYPOINT ["entrypoint"]
CMD ["postgres"]
