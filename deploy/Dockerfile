# Build from the repository root: docker build -f deploy/Dockerfile -t fairwitness .
FROM python:3.11-slim AS build
WORKDIR /source
COPY constraints.txt .
RUN python -m venv /opt/fairwitness \
    && /opt/fairwitness/bin/pip install --no-cache-dir --constraint constraints.txt \
        --index-url https://download.pytorch.org/whl/cpu --no-deps torch
COPY . .
RUN /opt/fairwitness/bin/pip install --no-cache-dir --constraint constraints.txt . \
    && /opt/fairwitness/bin/fairwitness models pack /opt/models

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home fairwitness \
    && install -d -o fairwitness -m 700 /data /keys
COPY --from=build /opt/fairwitness /opt/fairwitness
COPY --from=build /opt/models /opt/models
ENV PATH=/opt/fairwitness/bin:$PATH \
    HF_HOME=/opt/models \
    HF_HUB_OFFLINE=1 \
    FAIRWITNESS_DATA_DIR=/data \
    FAIRWITNESS_KEY_FILE=/keys/ledger.json
USER 10001
VOLUME ["/data", "/keys"]
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["fairwitness"]
CMD ["serve", "--host", "0.0.0.0"]
