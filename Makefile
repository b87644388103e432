PYTHON ?= python3

# pyenv's shim for a version that is not selected fails, so tox is shown the real interpreters.
PYENV := $(shell pyenv root 2>/dev/null)
PYTHONS := $(foreach v,3.10 3.14,$(lastword $(wildcard $(PYENV)/versions/$(v).*/bin)))
TOX = PATH="$$PATH$(subst $() ,,$(addprefix :,$(PYTHONS)))" .venv-tox/bin/tox

.PHONY: test environments bench chaos conformance demo example agent clean

# ARGS goes to tox: make test ARGS="-e tests -- -k sleep"
test: .venv-tox/installed
	$(TOX) run $(ARGS)

# Installs all of tox's environments side by side, where `test` would take them in turn.
environments: .venv-tox/installed
	$(TOX) run-parallel --notest --parallel-no-spinner $(ARGS)

# make chaos ARGS="--only run --seed 7 --executions 500"; ARGS=--help lists the rest.
chaos: .venv-chaos/installed
	@.venv-chaos/bin/python -m tests.chaos $(ARGS)

# make conformance ARGS="--only parked -k chord"; ARGS=--help lists the rest.
conformance: .venv-conformance/installed
	@.venv-conformance/bin/python -m tests.conformance $(ARGS)

# make bench ARGS="--only compare --systems durable dbos --rounds 1"; ARGS=--help lists the rest.
bench: .venv-bench/installed
	@.venv-bench/bin/python -m benchmarks $(ARGS)

demo: .venv-demo/installed
	@.venv-demo/bin/python -m examples.demo

# ARGS=--help lists the options.
example: .venv-example/installed
	@exec .venv-example/bin/python -m examples.celery_app.run $(ARGS)

# For a real model: AGENT_MODEL=openai:gpt-6.1-sol make agent. It needs Python 3.11 or later.
agent: .venv-agent/installed
	@exec .venv-agent/bin/python -m examples.agent $(ARGS)

clean:
	rm -rf .venv-* .tox build dist *.egg-info

.venv-tox/installed:
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet "tox>=4"
	@touch $@

.venv-demo/installed: setup.cfg pyproject.toml
	@echo "Installing into $(@D), the first time only."
	@$(PYTHON) -m venv --clear $(@D)
	@$(@D)/bin/python -m pip install --quiet --editable .
	@touch $@

.venv-example/installed: setup.cfg pyproject.toml
	@echo "Installing into $(@D), the first time only."
	@$(PYTHON) -m venv --clear $(@D)
	@$(@D)/bin/python -m pip install --quiet --editable ".[django,redis]" "Django>=5.1" "flower>=2"
	@touch $@

.venv-agent/installed: setup.cfg pyproject.toml
	@echo "Installing into $(@D), the first time only."
	@$(PYTHON) -m venv --clear $(@D)
	@$(@D)/bin/python -m pip install --quiet --editable ".[pydantic-ai]" fastapi uvicorn \
		"pydantic-ai-slim[anthropic,openai]"
	@touch $@

.venv-chaos/installed: setup.cfg pyproject.toml
	@echo "Installing into $(@D), the first time only."
	@$(PYTHON) -m venv --clear $(@D)
	@$(@D)/bin/python -m pip install --quiet --editable ".[test]"
	@touch $@

.venv-conformance/installed: setup.cfg pyproject.toml
	@echo "Installing into $(@D), the first time only."
	@$(PYTHON) -m venv --clear $(@D)
	@$(@D)/bin/python -m pip install --quiet --editable ".[test]" cryptography
	@touch $@

.venv-bench/installed: setup.cfg pyproject.toml benchmarks/requirements.txt
	@echo "Installing into $(@D), the first time only."
	@$(PYTHON) -m venv --clear $(@D)
	@$(@D)/bin/python -m pip install --quiet --editable ".[redis,postgres,encryption]" -r benchmarks/requirements.txt
	@touch $@
