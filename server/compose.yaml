# The stack of 'cortally server up' as containers. Copy example.env to .env first.
name: cortally

x-service: &service
  restart: unless-stopped
  init: true
  networks: [stores]

x-checks: &checks
  interval: 10s
  timeout: 5s
  retries: 6
  start_period: 2m

services:
  postgres:
    <<: *service
    image: postgres:15.18-bookworm
    command: [postgres, --listen_addresses=*, --max_connections=200]
    # Parallel queries outgrow Docker's 64 MB. This is a limit, and reserves nothing.
    shm_size: 1gb
    environment:
      POSTGRES_USER: cortally
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?fill in .env}
      POSTGRES_DB: mlflow
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256 --encoding=UTF8 --locale=C
    volumes:
      - database:/var/lib/postgresql/data
      - ./optuna.sql:/docker-entrypoint-initdb.d/optuna.sql:ro
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cortally, --dbname=mlflow]

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    entrypoint: [weed]
    command:
      - server
      - -dir=/data
      # The master, the volumes and the filer ask for no login, so they stay on loopback.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=10000
      - -volume.max=3000
      - -volume.preStopSeconds=0
      - -filer=true
      - -s3=true
      - -s3.ip.bind=0.0.0.0
      - -s3.iam=false
      - -s3.port.iceberg=0
    environment: &s3-key
      AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?fill in .env}
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?fill in .env}
    volumes:
      - artifacts:/data
    stop_grace_period: 40s
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  mlflow:
    <<: *service
    build:
      context: ..
      dockerfile: server/Dockerfile
    networks: [default, stores]
    ports:
      - ${CORTALLY_HOST:-127.0.0.1}:${CORTALLY_PORT:-5000}:5000
    command:
      - --host=0.0.0.0
      - --port=5000
      - --workers=${SERVER_WORKERS:-2}
      - --app-name=basic-auth
      - --artifacts-destination=s3://cortally
      - --gunicorn-opts=--threads 8 --timeout 300 --graceful-timeout 5 --no-control-socket
    environment:
      <<: *s3-key
      AWS_DEFAULT_REGION: us-east-1
      PGPASSWORD: ${DATABASE_PASSWORD:?fill in .env}
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg://cortally@postgres:5432/mlflow
      MLFLOW_S3_ENDPOINT_URL: http://s3:8333
      MLFLOW_AUTH_CONFIG_PATH: auth.ini
      MLFLOW_AUTH_ADMIN_PASSWORD: ${ADMIN_PASSWORD:?fill in .env}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${SESSION_KEY:?fill in .env}
      MLFLOW_SERVER_ALLOWED_HOSTS: ${PUBLIC_HOST:-localhost},localhost:*,127.0.0.1:*
      MLFLOW_SERVER_CORS_ALLOWED_ORIGINS: ${PUBLIC_SCHEME:-http}://${PUBLIC_HOST:-localhost}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_ENABLE_AI_GATEWAY: "false"
      MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR: "false"
      MLFLOW_DISABLE_TELEMETRY: "true"
      MLFLOW_MODEL_CATALOG_URI: ""
      CORTALLY_BUCKET_FOLDER: /artifacts
    volumes:
      # SeaweedFS does not sync what it stores, so the gate does before a run ends.
      - artifacts:/artifacts:ro
    depends_on:
      postgres:
        condition: service_healthy
      s3:
        condition: service_healthy
    healthcheck:
      <<: *checks
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:5000/health")

networks:
  # The host has no address on this bridge, so only these three containers reach one another there.
  stores:
    internal: true
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: "true"

volumes:
  database:
  artifacts:
