package testkit

import (
	"bytes"
	"mime/multipart"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FreeAddress is for a server that must keep its port through a reload or a restart.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Form encodes pairs of a field and its value. That of "file", or of a field
// that ends in "_image", is the path of a file to upload.
func Form(tb testing.TB, pairs ...string) (contentType string, body []byte) {
	tb.Helper()
	var encoded bytes.Buffer
	form := multipart.NewWriter(&encoded)
	for pair := range slices.Chunk(pairs, 2) {
		field, value := pair[0], pair[1]
		if field != "file" && !strings.HasSuffix(field, "_image") {
			require.NoError(tb, form.WriteField(field, value))
			continue
		}
		content, err := os.ReadFile(value)
		require.NoError(tb, err)
		part, _ := form.CreateFormFile(field, filepath.Base(value)) // a buffer takes any write
		_, _ = part.Write(content)
	}
	require.NoError(tb, form.Close())
	return form.FormDataContentType(), encoded.Bytes()
}
