# ForgeAI on one machine. Run deploy/init once, then `docker compose up -d`. See docs/deployment.md.

x-locked: &locked
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s
  logging:
    driver: json-file
    options: {max-size: 20m, max-file: "5"}

x-forgeai: &forgeai
  <<: *locked
  image: ${FORGEAI_IMAGE:-forgeai}
  init: true
  env_file: [shared.env]
  environment:
    FORGEAI_DATABASE_URL: postgresql://forgeai:${DATABASE_PASSWORD:?see deploy/init}@postgres/forgeai
    FORGEAI_REDIS_URL: redis://:${REDIS_PASSWORD:?see deploy/init}@redis:6379/0
    FORGEAI_SECRET_KEY: ${FORGEAI_SECRET_KEY:?see deploy/init}
  tmpfs: [/tmp, "/data:uid=10001,gid=10001,mode=0700"]
  networks: [data]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  web:
    <<: *forgeai
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:${FORGEAI_PORT:-8000}:8000"]
    networks: [data, web]

  # The only service with model keys, forge tokens and the Docker daemon.
  worker:
    <<: *forgeai
    command: [worker]
    env_file: [shared.env, worker.env]
    group_add: ["${DOCKER_GID:?see deploy/init}"]
    tmpfs: [/tmp]
    volumes:
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      # Without a name, so that each worker gets its own. It holds only what can be fetched again.
      - /data
    networks: [data, worker]
    # For Ollama on this machine.
    extra_hosts: ["host.docker.internal:host-gateway"]

  scheduler:
    <<: *forgeai
    command: [scheduler]

  migrate:
    <<: *forgeai
    build:
      context: .
      args: [BASE_IMAGE, PIP_INDEX_URL, EXTRA_CA]
    command: [migrate]
    restart: "no"
    healthcheck: {disable: true}
    tmpfs: [/tmp]
    volumes: ["backups:/data"]
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    <<: *locked
    image: ${POSTGRES_IMAGE:-postgres:17-bookworm}
    user: postgres
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see deploy/init}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?see deploy/init}
    shm_size: 256m
    tmpfs: [/tmp]
    volumes:
      - database:/var/lib/postgresql/data
      # A tmpfs here would belong to root.
      - database-socket:/var/run/postgresql
      - ./deploy/postgres-role.sql:/docker-entrypoint-initdb.d/forgeai.sql:ro
    networks: [data]
    healthcheck:
      # Over TCP, since the server that runs the first start's scripts listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=forgeai]
      interval: 5s
      start_period: 5m

  # It only wakes workers, so it stores nothing.
  redis:
    <<: *locked
    image: ${REDIS_IMAGE:-redis:7-bookworm}
    user: redis
    # The password goes in by a file, since every user of the host can read a command line.
    command:
      - sh
      - -c
      - printf 'requirepass %s\nsave ""\n' "$$REDISCLI_AUTH" > /tmp/redis.conf && exec redis-server /tmp/redis.conf
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see deploy/init}
    tmpfs: [/tmp, /data]
    networks: [data]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 30s

networks:
  data: {internal: true}
  web: {}
  worker: {}

volumes:
  database: {}
  database-socket: {}
  backups: {}
