# The team server. docs/server.md says how to run it.
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt hatchling \
    && hatchling build --target wheel \
    && python -m venv /opt/unwind \
    && /opt/unwind/bin/pip install --no-cache-dir --constraint constraints.txt "$(echo dist/*.whl)[server]"

FROM python:3.11-slim
COPY --from=build /opt/unwind /opt/unwind
RUN useradd --uid 10001 --no-create-home unwind && install --directory --owner unwind --mode 700 /data
ENV PATH=/opt/unwind/bin:$PATH
USER 10001
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/health')"]
ENTRYPOINT ["unwind", "serve", "--data", "/data", "--host", "0.0.0.0", "--port", "8080"]
