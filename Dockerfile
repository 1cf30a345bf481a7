# Any Debian image with Python 3.11 or later and its venv module.
ARG BASE=python:3.11-slim-bookworm
FROM $BASE

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --gid 0 --create-home bot \
    && install --directory --owner 10001 --group 0 --mode 0770 /data

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY bot /src/bot
RUN python3 -m venv /opt/backport-bot \
    && /opt/backport-bot/bin/pip install --no-cache-dir --constraint /src/constraints.txt '/src[postgres]' \
    && rm -rf /src
ENV PATH=/opt/backport-bot/bin:/usr/local/bin:/usr/bin:/bin BACKPORT_BOT_CACHE_DIR=/data/cache

USER 10001
VOLUME /data
EXPOSE 8888
HEALTHCHECK --start-period=20s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8888/healthz', timeout=5)"]
ENTRYPOINT ["backport-bot"]
CMD ["serve", "--config", "/config/bot.yaml", "--host", "0.0.0.0", "--data-dir", "/data"]
