# Settings: PROFILE (dev or release), BAILEY_CACHE and BAILEY_PORT. See docs/development.md.
SCRIPTS := e2e/scripts
HELM := .local/bin/helm
RUFF := .local/clients/bin/ruff
NPM_RUN := .local/web/bin/node .local/web/node_modules/.bin
# It runs the cluster tests only when given `--test cluster` alone. Beside `--tests`, cargo passes over them in silence.
CARGO_TEST := cargo test --locked --workspace --no-fail-fast
# Cluster tests mostly wait, so more of them fit than there are cores.
export RUST_TEST_THREADS ?= 6

.PHONY: help tools test-tools plugin-tools image-tools web-tools descriptions cluster up down demo demo-on-cluster rehearse services clients check lint-rust test test-full test-jenkins bench lint generate conformance
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 18

tools: ## Install what the local cluster needs
	@$(SCRIPTS)/tools.sh

test-tools: tools ## Install the programs that tests run
	@$(SCRIPTS)/test-tools.sh

plugin-tools: tools ## Install what the long tests of the built-in plugin run
	@$(SCRIPTS)/plugin-tools.sh

image-tools: tools ## Install what the tests of the Dockerfile and of a release need
	@$(SCRIPTS)/image-tools.sh

web-tools: tools ## Install what the web pages' linters and tests need
	@$(SCRIPTS)/web-tools.sh

descriptions: web-tools ## Install the forges' descriptions of their APIs, for the tests
	@$(SCRIPTS)/descriptions.sh

cluster: tools ## Start the local cluster, without Bailey
	@$(SCRIPTS)/cluster.sh start

up: cluster ## Build Bailey and install or upgrade it on the local cluster
	@$(SCRIPTS)/install.sh

down: ## Stop the local cluster and delete its data
	@$(SCRIPTS)/cluster.sh stop

demo: up ## Give two teams an instance each, and run a build in both
	@$(SCRIPTS)/demo.sh

demo-on-cluster: ## Run the demo on the cluster of the current kubeconfig, with an image pushed to REGISTRY=HOST/PATH
	@$(SCRIPTS)/demo-on-cluster.sh

rehearse: up image-tools ## Run the steps of a release against a registry on this machine
	$(SCRIPTS)/rehearse-release.sh

clients: tools ## Install Jenkins's Python clients, for the tests
	@$(SCRIPTS)/clients.sh

services: cluster test-tools ## Load an image with Gitea and a mail server, for the tests
	@$(SCRIPTS)/services.sh

check: lint-rust ## Run rustfmt, clippy and every test that needs no cluster
	$(CARGO_TEST)

test: up services clients descriptions ## Run the unit and cluster tests
	$(CARGO_TEST)
	$(CARGO_TEST) describes -- --ignored
	$(CARGO_TEST) --test cluster

test-full: up services clients descriptions image-tools plugin-tools ## Run the long tests too
	$(CARGO_TEST) -- --include-ignored --skip corpus::
	$(CARGO_TEST) --test cluster -- --include-ignored
	$(SCRIPTS)/rehearse-release.sh
	$(SCRIPTS)/ip-families.sh

test-jenkins: up services ## Run the Jenkins engine's tests on the official image; it needs a registry and the plugin site
	$(SCRIPTS)/real-jenkins.sh

bench: test-tools ## Measure a release build on a new local cluster; BENCH="latency burst" picks topics
	@$(MAKE) --no-print-directory down
	@$(MAKE) --no-print-directory up PROFILE=release
	$(or $(CARGO_TARGET_DIR),target)/release/bench $(BENCH)
	@$(MAKE) --no-print-directory down

lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --workspace --test cluster -- -D warnings

lint: web-tools clients lint-rust ## Run rustfmt, clippy, shellcheck, actionlint, CodeNarc, Biome, tsc, Ruff and helm lint
	@$(SCRIPTS)/lint-tools.sh
	git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources
	.local/bin/actionlint
	$(SCRIPTS)/lint-groovy.sh
	$(NPM_RUN)/biome ci --error-on-warnings
	$(NPM_RUN)/tsc --project e2e/web
	$(RUFF) check --no-cache e2e/clients e2e/policies
	$(RUFF) format --no-cache --check e2e/clients e2e/policies
	$(HELM) lint --strict charts/bailey --values e2e/values.yaml

generate: ## Rewrite the CRDs and reference pages, by running the tests named *generated*
	UPDATE=1 cargo test --locked --workspace generated

conformance: ## Measure the native engine on the Jenkinsfiles in CORPUS=FOLDER (see docs/conformance.md)
	BAILEY_CORPUS=$(abspath $(CORPUS)) cargo test --locked -p bailey-pipeline --test language corpus -- --ignored --nocapture
	cargo run --locked -p bailey-pipeline --example conformance -- $(CORPUS)
