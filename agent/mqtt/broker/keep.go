package broker

import (
	"log/slog"
	"os"

	"lintel/store/durable"
)

// keep reads a file that create fills on first use. One that does not parse is
// made anew, since a door must not stay dead for its broker's sake.
func keep[T any](path string, create func() ([]byte, error), parse func([]byte) (T, error)) (value T, err error) {
	content, err := os.ReadFile(path)
	write := durable.WriteOnce
	switch {
	case err == nil:
		if value, err = parse(content); err == nil {
			return value, nil
		}
		slog.Warn("a file of the embedded broker was damaged, and is made anew; its clients need what `lintel broker` now shows", "file", path)
		write = durable.Replace
	case !os.IsNotExist(err):
		return value, err
	}
	if content, err = create(); err != nil {
		return value, err
	}
	if err := write(path, content); err != nil {
		return value, err
	}
	// Another process may have been first.
	if content, err = os.ReadFile(path); err != nil {
		return value, err
	}
	return parse(content)
}
