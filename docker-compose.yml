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
  build: {context: ., dockerfile: deploy/Dockerfile}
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

  temporal:
    image: temporalio/auto-setup:1.29.7
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: waldo
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?run deploy/secrets}
      SKIP_ADD_CUSTOM_SEARCH_ATTRIBUTES: "true"
      DEFAULT_NAMESPACE_RETENTION: 168h
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace=default, --address=temporal:7233]
      interval: 5s
      retries: 60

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
    command: [migrate]
    depends_on:
      temporal: {condition: service_healthy}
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

volumes:
  postgres:
  s3:
  models:
