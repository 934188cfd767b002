# Two replicas on one PostgreSQL, on ports 8081 and 8082:
#   LINEAMENT_API_KEY=... POSTGRES_PASSWORD=... docker compose -f compose.replicas.yaml up -d
x-replica: &replica
  build: .
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    LINEAMENT_API_KEY: ${LINEAMENT_API_KEY:?choose an admin key}
    LINEAMENT_DATABASE_URL: postgres://lineament:${POSTGRES_PASSWORD:?choose one of letters and digits}@postgres/lineament
  mem_limit: 1g
  read_only: true
  cap_drop: [ALL]

services:
  first:
    <<: *replica
    ports: ["127.0.0.1:8081:8080"]
  second:
    <<: *replica
    ports: ["127.0.0.1:8082:8080"]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: lineament
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "lineament"]
      interval: 2s
      retries: 30

volumes:
  postgres:
