# One machine with every part of waldo. Run deploy/secrets first; docs/deploying.md has the rest.
name: waldo

x-servers: &servers
  WALDO_TEMPORAL_ADDRESS: temporal:7233
  WALDO_TEMPORAL_TLS: "off"
  WALDO_TEMPORAL_UI: http://127.0.0.1:8233
  WALDO_POSTGRES_URL: postgres://waldo:${POSTGRES_PASSWORD:?run deploy/secrets}@postgres/waldo?sslmode=disable
  WALDO_S3_URL: http://s3:3900/waldo
  WALDO_S3_REGION: garage
  WALDO_S3_ACCESS_KEY: ${S3_ACCESS_KEY:?run deploy/secrets}
  WALDO_S3_SECRET_KEY: ${S3_SECRET_KEY:?run deploy/secrets}

x-command: &command
  image: waldo
  # Only the migrate service builds it. Whatever a registry has under this name is someone else's.
  pull_policy: never
  environment: *servers
  volumes: [models:/models, "${PHOTOS:-./photos}:/photos:ro"]
  depends_on:
    migrate: {condition: service_completed_successfully}

x-service: &service
  <<: *command
  restart: unless-stopped
  stop_grace_period: 30s
  environment: &monitored
    <<: *servers
    WALDO_LOG_FORMAT: json
    WALDO_MONITOR: :9090
  healthcheck:
    test: [CMD, curl, --fail, --silent, http://127.0.0.1:9090/readyz]
    start_period: 30s

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.30.6
  entrypoint: [/bin/sh, /prepare]
  volumes: [./deploy/temporal:/prepare:ro]
  environment:
    SQL_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/secrets}
    TEMPORAL_ADDRESS: temporal:7233

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    # Statements and their details hold names, so they stay out of the log.
    command: [postgres, --max_connections=300, --log_min_error_statement=panic, --log_error_verbosity=terse]
    shm_size: 1g
    environment:
      POSTGRES_USER: waldo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/secrets}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=waldo]
      interval: 5s
      retries: 30

  temporal-schemas:
    <<: *temporal-tools
    command: [schemas]
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.30.6
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: waldo
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?run deploy/secrets}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    configs: [{source: temporal, target: /etc/temporal/dynamic.yaml}]
    depends_on:
      temporal-schemas: {condition: service_completed_successfully}

  temporal-namespace:
    <<: *temporal-tools
    command: [namespace, default]
    depends_on: [temporal]

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"]
    depends_on: [temporal]

  s3:
    image: dxflrs/garage:v2.3.0
    restart: unless-stopped
    command: [/garage, server, --single-node, --default-bucket]
    environment:
      GARAGE_RPC_SECRET: ${GARAGE_RPC_SECRET:?run deploy/secrets}
      GARAGE_DEFAULT_BUCKET: waldo
      GARAGE_DEFAULT_ACCESS_KEY: ${S3_ACCESS_KEY:?run deploy/secrets}
      GARAGE_DEFAULT_SECRET_KEY: ${S3_SECRET_KEY:?run deploy/secrets}
    volumes: [./deploy/garage.toml:/etc/garage.toml:ro, s3:/var/lib/garage]
    ports: ["127.0.0.1:3900:3900"]
    healthcheck:
      test: [CMD, /garage, bucket, info, waldo]
      interval: 5s
      retries: 30

  migrate:
    <<: *command
    build: {context: ., dockerfile: deploy/Dockerfile}
    command: [migrate]
    depends_on:
      temporal-namespace: {condition: service_completed_successfully}
      s3: {condition: service_healthy}

  crawl:
    <<: *service
    command: [worker, --queues=crawl]
    environment:
      <<: *monitored
      WALDO_TOKEN: ${WALDO_TOKEN:-}

  annotate:
    <<: *service
    command: [worker, --queues=annotate]

  train:
    <<: *service
    command: [worker, --queues=train]

  gpu:
    <<: *service
    profiles: [gpu]
    image: waldo-cuda
    build: {context: ., dockerfile: deploy/Dockerfile.cuda, additional_contexts: {waldo: "service:migrate"}}
    command: [worker, "--queues=annotate,train"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  site:
    <<: *service
    command: [serve, --listen=:8080]
    environment:
      <<: *monitored
      WALDO_REVIEWER: ${REVIEWERS:?run deploy/secrets}
    ports: ["127.0.0.1:8080:8080"]

  # docker compose run --rm waldo mine album --folder /photos
  waldo:
    <<: *command
    profiles: [command]
    command: [status]

configs:
  # The server wants this file, even with no setting in it.
  temporal: {content: "{}"}

volumes:
  postgres:
  s3:
  models:
