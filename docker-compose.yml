# PostgreSQL with pgvector and pgir, for this machine only. See docs/install.md.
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

volumes:
  data:
