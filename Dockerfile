FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --gid 0 --create-home bot \
    && install --directory --owner 10001 --group 0 --mode 0770 /data

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY bot /src/bot
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[postgres]' && rm -rf /src

USER 10001
VOLUME /data
EXPOSE 8888
HEALTHCHECK --start-period=20s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8888/healthz', timeout=5)"]
ENTRYPOINT ["backport-bot"]
CMD ["serve", "--config", "/config/bot.yaml", "--host", "0.0.0.0", "--data-dir", "/data"]
