# docker compose up --build --scale worker=3
# The dashboard is at http://127.0.0.1:3000, and traces are at http://127.0.0.1:16686.
name: holdpoint

# The image's health check asks /readyz on PORT.
x-holdpoint: &holdpoint
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

# A name with no value is passed on from your shell or .env, if it is set there.
x-environment: &environment
  HOST: 0.0.0.0
  PORT: 3000
  DATABASE_URL: postgresql://holdpoint:${POSTGRES_PASSWORD:-holdpoint}@postgres:5432/holdpoint
  REDIS_URL: redis://redis:6379
  SHOP_URL: ${SHOP_URL:-demo}
  # Without one, the first start makes a key and prints a sign-in link: docker compose logs api
  HOLDPOINT_ADMIN_KEY:
  HOLDPOINT_AUDIT_SECRET:
  HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS:
  HOLDPOINT_METRICS_TOKEN:
  # A path inside the container.
  HOLDPOINT_CONFIG:
  HOLDPOINT_CONCURRENCY:
  HOLDPOINT_LEASE_MS:
  HOLDPOINT_POOL_SIZE:
  HOLDPOINT_RETENTION_DAYS:
  HOLDPOINT_EVENT_DAYS:
  HOLDPOINT_REVISION:
  HOLDPOINT_LOG_LEVEL:
  HOLDPOINT_CORS_ORIGINS:
  HOLDPOINT_PUBLIC_URL:
  HOLDPOINT_OIDC_ISSUER:
  HOLDPOINT_OIDC_CLIENT_ID:
  HOLDPOINT_OIDC_CLIENT_SECRET:
  HOLDPOINT_OIDC_ROLES:
  HOLDPOINT_OIDC_GROUPS_CLAIM:
  HOLDPOINT_OIDC_PARAMETERS:
  HOLDPOINT_NOTIFY_EMAIL:
  HOLDPOINT_NOTIFY_LANGUAGE:
  SLACK_BOT_TOKEN:
  SLACK_APP_TOKEN:
  SLACK_CHANNEL:
  SLACK_API_URL:
  HOLDPOINT_JWT_SECRET:
  HOLDPOINT_JWT_JWKS_URL:
  HOLDPOINT_JWT_ISSUER:
  HOLDPOINT_JWT_AUDIENCE:
  HOLDPOINT_REQUESTS_PER_MINUTE:
  HOLDPOINT_USER_REQUESTS_PER_MINUTE:
  HOLDPOINT_MAX_STREAMS:
  HOLDPOINT_MAX_QUEUED_RUNS:
  OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT:
  OPENAI_API_KEY:
  OPENAI_BASE_URL:
  OPENAI_MODEL:
  OPENAI_EMBEDDING_MODEL:
  SHOP_KIND:
  SHOP_TOKEN:
  SHOP_RETURN_ADDRESS:
  SHOP_CLIENT_ID:
  SHOP_CLIENT_SECRET:
  SHOP_RETURN_DAYS:
  SHOP_TWO_APPROVERS_FROM:
  SHOP_ALLOWANCE_EACH:
  SHOP_ALLOWANCE_PER_DAY:
  SHOP_RETURN_FIRST_DAYS:
  SHOP_RETURN_FIRST_FROM:
  SHOP_COUNTS_STRIPE_REFUNDS:
  STRIPE_SECRET_KEY:
  CRM_URL:
  CRM_TOKEN:
  NEWS_URL:
  NEWS_TOKEN:
  SMTP_URL:
  SMTP_FROM:
  OPEN_METEO_GEOCODING_URL:
  OPEN_METEO_FORECAST_URL:
  OPEN_METEO_API_KEY:
  QUOTES_URL:
  QUOTES_TOKEN:
  # These two name the Jaeger below.
  HOLDPOINT_TRACE_URL: http://127.0.0.1:16686/trace/{traceId}
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
  # Jaeger takes only traces.
  OTEL_LOGS_EXPORTER: none
  OTEL_METRICS_EXPORTER: none

x-health-timing: &health-timing
  interval: 5s
  timeout: 5s
  start_period: 30s

services:
  api:
    <<: *holdpoint
    command: holdpoint api
    environment: *environment
    ports:
      - 127.0.0.1:3000:3000

  worker:
    <<: *holdpoint
    command: holdpoint worker
    environment: *environment

  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      POSTGRES_USER: holdpoint
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-holdpoint}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *health-timing
      # Over TCP, since the temporary server of the first start already answers on the socket.
      test: pg_isready --host 127.0.0.1 --username holdpoint

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    stop_grace_period: 30s
    command: redis-server --appendonly yes --maxmemory-policy noeviction
    volumes:
      - redis:/data
    healthcheck:
      <<: *health-timing
      test: redis-cli ping | grep -q PONG

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:16686:16686
    healthcheck:
      <<: *health-timing
      test: wget -q -O /dev/null http://127.0.0.1:13133/status

volumes:
  postgres:
  redis:
