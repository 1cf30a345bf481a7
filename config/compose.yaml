# Two replicas on PostgreSQL. Put bot.yaml and a .env file beside this one, then:
#   docker compose -f config/compose.yaml up --build
# Point a reverse proxy at ports 8888 and 8889.
name: backport-bot

x-bot: &bot
  build: ..
  restart: unless-stopped
  init: true
  stop_grace_period: 35s
  environment:
    GITHUB_WEBHOOK_SECRET: ${GITHUB_WEBHOOK_SECRET:?}
    GITHUB_TOKEN: ${GITHUB_TOKEN:-}
    GITHUB_APP_ID: ${GITHUB_APP_ID:-}
    # For an App, put its key beside this file and name it as /config/app.pem.
    GITHUB_APP_PRIVATE_KEY_FILE: ${GITHUB_APP_PRIVATE_KEY_FILE:-}
    GITHUB_SERVER_URL: ${GITHUB_SERVER_URL:-}
    BACKPORT_BOT_PAGES_PASSWORD: ${BACKPORT_BOT_PAGES_PASSWORD:-}
    BACKPORT_BOT_DATABASE_URL: postgresql://bot:${POSTGRES_PASSWORD:?}@database/bot
  depends_on:
    database:
      condition: service_healthy

services:
  bot-a:
    <<: *bot
    ports: ["127.0.0.1:8888:8888"]
    # The folder, not the file: an editor that replaces bot.yaml would otherwise go unnoticed.
    volumes: [".:/config:ro", "mirrors-a:/data"]
  bot-b:
    <<: *bot
    ports: ["127.0.0.1:8889:8888"]
    volumes: [".:/config:ro", "mirrors-b:/data"]
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: bot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=bot"]
      interval: 2s
      retries: 30
    volumes: ["database:/var/lib/postgresql/data"]

volumes:
  database:
  mirrors-a:
  mirrors-b:
