# Lintel beside its peers: docs/performance.md. For some rows alone: make bench ROWS='Photo|Start'

BENCH_PYTHON := .cache/bench-python
ROWS = .

.PHONY: bench

# Some of the peers report their use to their makers, so all runs without a network.
bench: build test-packages $(BENCH_PYTHON)
	@scripts/install-packages linux-perf iproute2
	CGO_ENABLED=0 go test -c -tags bench,nodynamic -o .cache/bench/rows ./bench
	for cache in lintel parts; do LINTEL_CACHE_DIR=.cache/bench/$$cache taskset -c 0 bin/lintel setup || exit; done
	scripts/offline .cache/bench/rows -test.v -test.timeout 1h -test.run '$(ROWS)'

$(BENCH_PYTHON): make/bench.mk | build-packages
	$(call pip-install,insightface==2.1 onnxruntime==1.32.0 openvino==2026.5.1 faiss-cpu==1.16.1 opencv-python==5.1.0.95 numpy==2.4.6)
