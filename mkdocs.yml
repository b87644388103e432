site_name: celery-durable
site_description: Celery tasks that wait for events without holding a worker

theme:
  name: readthedocs

nav:
  - Start:
      - Overview: index.md
      - Quick start: quickstart.md
      - Alternatives: alternatives.md
  - Write tasks:
      - Replay: replay.md
      - Events: events.md
      - Workflows: workflows.md
      - Flow control: flow-control.md
      - Async tasks: async.md
      - Replies and output: output.md
      - Agents: agents.md
      - Recipes: recipes.md
      - Replace a polling chain: from-polling.md
      - Test your tasks: testing.md
  - Integrate:
      - Django: django.md
      - Transactions with SQLAlchemy: transactions.md
      - Async callers: aio.md
      - Celery's features: celery.md
      - Integrations: integrations.md
  - Operate:
      - Production: production.md
      - Upgrading: upgrading.md
      - Changing code in flight: changing-code.md
      - Encryption: encryption.md
      - Monitoring: monitoring.md
      - Dashboard: dashboard.md
      - Command line: cli.md
      - Find a stuck execution: stuck.md
      - Find, mend and erase: operating.md
  - Look up:
      - Reference: reference.md
      - Guarantees: guarantees.md
      - Performance: performance.md
      - Architecture: architecture.md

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
