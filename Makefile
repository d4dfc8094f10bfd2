# A thin front to the presets of CMakePresets.json. docs/testing.md describes the checks.

VENV := build/venv
PYTHON := PYTHONPATH=tests $(VENV)/bin/python
PEERS := build/peers/redis/bin/redis-server build/peers/valkey/bin/valkey-server
# Without micromamba, the tests that need a real Redis or Valkey are skipped.
OPTIONAL_PEERS := $(if $(shell command -v micromamba),peers)

.PHONY: build deps test-deps venv peers run cluster docs package test-package test test-asan test-tsan test-clients lint conformance fuzz libfuzzer soak bench bench-spring
.PHONY: record fuzz-json fuzz-sketches fuzz-search fuzz-vector-sets test-console partitions dist image test-dist test-arm64 test-image test-compilers
.PHONY: build-asan build-tsan lint-tools
.NOTPARALLEL:

build: build/release/build.ninja
	cmake --build build/release --target redkite-server

deps:
	@.ci/install $$(cat .ci/packages)

test-deps: deps
	@.ci/install $$(cat .ci/test-packages)

# With the console, unless ARGS names a port: two servers could not share the console's.
run: build
	build/release/redkite-server $(ARGS) $(if $(findstring port,$(ARGS)),,--http-port 9121)

# Three primaries and their replicas, for development.
PORT := 7001
cluster: build
	conf/local-cluster build/release/redkite-server build/cluster $(PORT) $(ARGS)

# The two pages that the server writes itself.
docs: build
	build/release/redkite-server --commands > docs/commands.md
	build/release/redkite-server --settings > docs/settings.md

package: build
	@.ci/install dpkg-dev file
	rm -f build/redkite_*.deb
	cd build/release && cpack -B ..

ARCHS := x86_64 aarch64
dist: deps
	for arch in $(ARCHS); do packaging/dist $$arch || exit; done

# Only Docker's format has room for a health check.
IMAGE := redkite
image:
	@.ci/install buildah
	buildah build --format docker --layers --tag $(IMAGE) $(if $(BASE),--build-arg BASE=$(BASE)) .

# These run a second time with every value compressed.
UNDER_STRESS = resp3 or test_random_commands or redkite-redkite

test: build build/debug/build.ninja venv $(OPTIONAL_PEERS)
	cmake --build build/debug --target unit_tests
	ctest --test-dir build/debug --output-on-failure --parallel $$(nproc)
	$(PYTHON) -m pytest tests $(ARGS)
	$(if $(ARGS),,REDKITE_COMPRESSION_STRESS=1 $(PYTHON) -m pytest tests/differential -k '$(UNDER_STRESS)')

build-asan: build/asan/build.ninja
	cmake --build build/asan --target redkite-server unit_tests

build-tsan: build/tsan/build.ninja
	cmake --build build/tsan --target redkite-server

test-asan: build-asan venv $(OPTIONAL_PEERS)
	ctest --test-dir build/asan --output-on-failure --parallel $$(nproc)
	REDKITE_SERVER=build/asan/redkite-server $(PYTHON) -m pytest tests $(ARGS)

# The tests in which helper threads work: saves, the AOF's syncs, full syncs, name resolution and dictionary training.
# Filling a compressed cache is slow under TSan, so only one such test runs. GCC 12's TSan cannot start where the
# kernel randomizes addresses widely, hence setarch.
THREADED := $(patsubst %,tests/integration/test_%.py,crashes data_files outgoing replication) \
  'tests/integration/test_compression.py::test_a_restart_brings_every_key_back[dump]'
test-tsan: build-tsan venv $(OPTIONAL_PEERS)
	REDKITE_SERVER=build/tsan/redkite-server PYTHONPATH=tests setarch --addr-no-randomize \
	  $(VENV)/bin/python -m pytest $(THREADED) $(ARGS)

CLIENTS := python frameworks java spring spring_ai node go
test-clients: venv $(OPTIONAL_PEERS) $(if $(REDKITE_SERVER),,build)
	$(PYTHON) -m pytest --verbose $(CLIENTS:%=tests/clients/test_languages.py::test_%) $(ARGS)

test-console: venv build/prometheus $(if $(REDKITE_SERVER),,build)
	@.ci/install chromium
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r tests/console/requirements.txt
	$(PYTHON) -m pytest tests/console $(ARGS)

# Only unpacked, since installing these packages would start their services.
build/prometheus:
	$$([ "$$(id -u)" = 0 ] || echo sudo) apt-get update -qq
	rm -rf $@.new && mkdir -p $@.new
	cd $@.new && apt-get download -qq prometheus prometheus-redis-exporter
	for package in $@.new/*.deb; do dpkg-deb --extract $$package $@.new; done
	mv $@.new $@

# Slow, and needs root.
test-package: package
	@.ci/install debootstrap systemd-container procps
	tests/packaging/check $(ARGS)

test-image: image venv
	@.ci/install systemd-container iproute2 procps curl
	IMAGE=$(IMAGE) $(PYTHON) -m pytest tests/packaging/test_image.py $(ARGS)

test-dist: venv
	packaging/dist $$(uname -m)
	$(PYTHON) -m pytest tests/packaging/test_archive.py $(ARGS)

# Emulation is slow, hence -O1. The Redis beside it runs on this machine, whose long double may be narrower.
ARM64 := build/dist/aarch64
test-arm64: venv peers
	packaging/dist aarch64
	REDKITE_SERVER=$(ARM64)/release/redkite-server REDKITE_EMULATOR=qemu-aarch64 \
	  $(PYTHON) -m pytest tests/differential/test_scripts.py -k 'not processor' $(ARGS)
	cmake -B $(ARM64)/debug -G Ninja --toolchain $(abspath $(ARM64))/toolchain.cmake -DREDKITE_TESTS=ON \
	  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O1
	cmake --build $(ARM64)/debug --target unit_tests
	ctest --test-dir $(ARM64)/debug --output-on-failure

test-compilers: venv peers
	tests/packaging/other_compilers $(ARGS)

tests/console/node_modules: tests/console/package-lock.json
	@command -v npm >/dev/null || .ci/install npm
	npm ci --prefix tests/console --silent --no-audit --no-fund

lint-tools: build/lint/build.ninja venv tests/console/node_modules
	@.ci/install clang-format clang-tidy git libclang-rt-dev

lint: lint-tools
	.ci/lint

conformance: build venv peers
	@.ci/install tcl procps
	$(PYTHON) -m conformance.run $(ARGS)

# Needs root.
partitions: build venv peers
	@.ci/install iproute2
	$(PYTHON) -m partitions $(ARGS)

fuzz: build venv peers
	$(PYTHON) -m differential.fuzz $(ARGS)

fuzz-json: build venv
	$(PYTHON) -m differential.fuzz.json_fuzzer $(ARGS)

fuzz-search: build venv
	$(PYTHON) -m differential.fuzz.search_fuzzer $(ARGS)

fuzz-vector-sets: build venv peers
	$(PYTHON) -m differential.fuzz.vector_set_fuzzer $(ARGS)

fuzz-sketches: build venv
	$(PYTHON) -m differential.fuzz.sketch_fuzzer $(ARGS)

record: venv
	$(PYTHON) -m differential.record $(ARGS)

libfuzzer: build venv peers
	@.ci/install clang-14 libclang-rt-14-dev
	cmake --preset libfuzzer
	cmake --build build/libfuzzer --target fuzz_targets
	$(PYTHON) -m fuzz $(ARGS)

soak: build venv
	$(PYTHON) -m soak $(MINUTES)

bench: build venv peers
	@.ci/install openssl linux-perf
	cmake --build build/release --target redkite-load slow-disk
	$(PYTHON) -m bench $(ARGS)

# An empty argLine gives the JVM its usual compiler and collector.
bench-spring: build peers
	@.ci/install default-jdk-headless maven
	mvn --quiet -f clients/spring -Dmaven.repo.local=$(abspath build/clients/maven) test -Dtest=Benchmark -DargLine=

build/release/build.ninja: CMakePresets.json | deps
	cmake --preset release

build/%/build.ninja: CMakePresets.json | test-deps
	cmake --preset $*

venv: $(VENV)/installed

$(VENV)/installed: tests/requirements.txt | test-deps
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

peers: $(PEERS)

build/peers/redis/bin/redis-server: PACKAGE := redis-server=8.8.0
build/peers/valkey/bin/valkey-server: PACKAGE := valkey-server=9.1.0
$(PEERS):
	@command -v micromamba >/dev/null || { echo "Installing $(PACKAGE) needs micromamba on PATH." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(abspath $(@D)/..) --channel conda-forge $(PACKAGE)
