# From the root of a checkout: docker build -f deploy/Dockerfile -t foodchi:0.2.0 .

FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/foodchi \
    && /opt/foodchi/bin/pip install --no-cache-dir --constraint deploy/constraints.txt .

FROM python:3.11-slim-bookworm
# implicit's wheel needs the system's OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/foodchi foodchi
COPY --from=build /opt/foodchi /opt/foodchi
ENV PATH=/opt/foodchi/bin:$PATH NUMBA_CACHE_DIR=/var/lib/foodchi/cache
USER 10001:10001
WORKDIR /var/lib/foodchi
VOLUME /var/lib/foodchi
ENTRYPOINT ["foodchi"]
CMD ["--help"]
