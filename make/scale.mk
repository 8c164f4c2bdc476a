# Lintel at small and large sizes: docs/scale.md. For one table alone: make bench-scale TABLES=Search

TABLES = .
# The JPEG decoder's tests have libjpeg write their files.
TEST_PACKAGES += libjpeg-turbo-progs

.PHONY: bench-scale

bench-scale: build test-packages
	@scripts/install-packages libheif-examples time
	CGO_ENABLED=0 go test -tags nodynamic -timeout 1h -run '^$$' -bench '$(TABLES)' -benchtime 1x ./bench/scale
