# PostgreSQL, a scheduler, extra crawlers and the web page. docs/deployment.md has the steps.
# The secrets come from deploy/.env, and have no defaults.

x-database: &database
  FOODCHI_DB: postgresql://foodchi@postgres/foodchi
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
  FOODCHI_CONFIG: /etc/foodchi/foodchi.toml

x-foodchi: &foodchi
  image: foodchi:0.2.0
  pull_policy: never # The scheduler's service builds it.
  init: true
  restart: unless-stopped
  stop_grace_period: 60s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  volumes:
    - ./config:/etc/foodchi:ro
    - state:/var/lib/foodchi
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    <<: *database
    FOODCHI_ALERTS__URLS: ${ALERT_URLS:-}
    FOODCHI_ALERTS__HEARTBEAT_URL: ${HEARTBEAT_URL:-}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: foodchi
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # By TCP, since the server that first sets the database up listens on a socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, foodchi]
      interval: 5s
      retries: 20

  scheduler:
    <<: *foodchi
    command: [schedule]
    build:
      context: ..
      dockerfile: deploy/Dockerfile

  # These join the scheduler's crawls. Start some with: docker compose up -d --scale crawler=4
  crawler:
    <<: *foodchi
    command: [schedule, --only, crawl]
    deploy:
      replicas: 0

  web:
    <<: *foodchi
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    environment:
      <<: *database
      FOODCHI_SERVE__TOKEN: ${WEB_TOKEN:?Set WEB_TOKEN in deploy/.env}

volumes:
  postgres:
  state:
