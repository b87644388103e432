site_name: celery-durable
site_description: Celery tasks that wait for events without holding a worker

theme:
  name: readthedocs

nav:
  - Overview: index.md
  - Quick start: quickstart.md
  - Guides:
      - Events: events.md
      - Replay: replay.md
      - Django: django.md
      - Transactions with SQLAlchemy: transactions.md
      - Celery's features: celery.md
      - Replace a polling chain: from-polling.md
      - Production: production.md
      - Monitoring: monitoring.md
      - Guarantees: guarantees.md
  - Reference: reference.md

# `mkdocs build --strict` fails on warnings.
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
