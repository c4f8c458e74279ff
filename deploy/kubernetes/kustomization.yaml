# waldo's own parts, on a Temporal, Postgres and S3 that you run. It needs KEDA, and a Secret named waldo with
# WALDO_POSTGRES_URL, WALDO_S3_ACCESS_KEY, WALDO_S3_SECRET_KEY and WALDO_REVIEWER.
# The address that worker/worker.yaml gives KEDA has this namespace in it.
namespace: waldo
resources: [migrate.yaml, site.yaml, crawl, annotate, train]
configMapGenerator:
  - name: waldo
    literals:
      - WALDO_TEMPORAL_ADDRESS=temporal-frontend.temporal:7233
      - WALDO_TEMPORAL_TLS=off
      - WALDO_S3_URL=https://s3.example.org/waldo
      - WALDO_LOG_FORMAT=json
images:
  - {name: waldo, newTag: latest}
  - {name: waldo-cuda, newTag: latest}
