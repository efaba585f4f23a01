# PostgreSQL with pgvector and pgir, for this machine only. See docs/install.md.
x-citus-node: &citus-node
  profiles: [citus]
  # Citus publishes no image for Arm. Docker Desktop emulates this one there; Linux needs QEMU.
  platform: linux/amd64
  build:
    context: .
    dockerfile: docker/Dockerfile
    target: citus
  environment:
    POSTGRES_PASSWORD: ${PGIR_PASSWORD:-pgir}
    PGPASSWORD: ${PGIR_PASSWORD:-pgir}  # for the nodes' connections to each other
  command: [postgres, -c, shared_buffers=512MB, -c, wal_level=logical]
  shm_size: 1gb
  healthcheck:
    test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
    interval: 2s
    retries: 30

services:
  postgres:
    build:
      context: .
      dockerfile: docker/Dockerfile
    environment:
      POSTGRES_PASSWORD: ${PGIR_PASSWORD:-pgir}
    ports:
      - "127.0.0.1:${PGIR_PORT:-5432}:5432"
    command: [postgres, -c, shared_buffers=1GB, -c, maintenance_work_mem=512MB, -c, max_wal_size=4GB]
    shm_size: 1gb
    volumes:
      - data:/var/lib/postgresql
    healthcheck:
      # Over TCP, which opens only once the first start has installed pgir.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 30

  # A Citus cluster with pgir on every node. See docs/scaling.md.
  coordinator:
    <<: *citus-node
    ports:
      - "127.0.0.1:${PGIR_CITUS_PORT:-5433}:5432"
    volumes:
      - coordinator:/var/lib/postgresql/data
      - ./docker/add_workers.sql:/docker-entrypoint-initdb.d/30-add-workers.sql:ro
    depends_on:
      worker1: {condition: service_healthy}
      worker2: {condition: service_healthy}
  worker1:
    <<: *citus-node
    volumes:
      - worker1:/var/lib/postgresql/data
  worker2:
    <<: *citus-node
    volumes:
      - worker2:/var/lib/postgresql/data

volumes:
  data:
  coordinator:
  worker1:
  worker2:
