FROM python:3.13-slim AS script
COPY . /pgir
RUN pip install --no-cache-dir /pgir && pgir sql > /pgir.sql

# A node of the Compose profile "citus". Its image makes the extension before these files run.
FROM citusdata/citus:13.0 AS citus
COPY --from=script /pgir.sql /docker-entrypoint-initdb.d/20-pgir.sql

# The image runs the files of this folder with psql when it creates its data.
FROM pgvector/pgvector:pg18
RUN echo 'CREATE EXTENSION vector;' > /docker-entrypoint-initdb.d/10-vector.sql
COPY --from=script /pgir.sql /docker-entrypoint-initdb.d/20-pgir.sql
