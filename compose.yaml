# Web, worker and scheduler as separate services. See docs/deployment.md for the .env file.
x-app: &app
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://powercontext:${POSTGRES_PASSWORD:?Set it in .env}@postgres/powercontext
    REDIS_URL: redis://redis:6379/0
    POWERCONTEXT_SECRET_KEY: ${POWERCONTEXT_SECRET_KEY:?Set it in .env}
    POWERCONTEXT_ADMIN_PASSWORD: ${POWERCONTEXT_ADMIN_PASSWORD:?Set it in .env}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *app
    command: serve --only web --host 0.0.0.0
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/health/ready')"]
      start_period: 60s

  worker:
    <<: *app
    command: serve --only worker

  scheduler:
    <<: *app
    command: serve --only scheduler

  postgres:
    image: postgres:18
    restart: unless-stopped
    # Failing statements and rows would carry evidence into the log.
    command: postgres -c jit=off -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: powercontext
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=powercontext]
      interval: 2s
      retries: 30

  redis:
    image: redis:8
    restart: unless-stopped
    # Nothing is saved: jobs are rows in PostgreSQL, and Redis only wakes the workers.
    command: [redis-server, --save, ""]

volumes:
  postgres:
