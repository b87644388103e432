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
      - Workflows: workflows.md
      - Recipes: recipes.md
      - Test your tasks: testing.md
      - Changing code in flight: changing-code.md
      - Celery's features: celery.md
      - Replace a polling chain: from-polling.md
      - Production: production.md
      - Monitoring: monitoring.md
      - Command line: cli.md
      - Find a stuck execution: stuck.md
      - Dashboard: dashboard.md
      - Guarantees: guarantees.md
  - Reference: reference.md

# The recipes page includes the files that the tests run.
markdown_extensions:
  - pymdownx.snippets:
      base_path: !relative $config_dir
      check_paths: true

# `mkdocs build --strict` fails on warnings.
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
