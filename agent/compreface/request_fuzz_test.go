package compreface

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/web"
)

// An upload is refused as the caller's mistake, or gives files that it held and parameters in range.
func FuzzUpload(f *testing.F) {
	const part = "--b\r\nContent-Disposition: form-data; name="
	f.Add("multipart/form-data; boundary=b", "limit=2", part+"file; filename=a.jpg\r\n\r\nphoto\r\n"+part+"det_prob_threshold\r\n\r\n0.5\r\n--b--\r\n")
	f.Add("application/json", "det_prob_threshold=NaN", `{"source_image":"cGhvdG8=","target_image":"cGhvdG8="}`)
	f.Fuzz(func(t *testing.T, kind, query, body string) {
		raw := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(body))
		raw.Header.Set("Content-Type", kind)
		raw.URL.RawQuery = query
		r := &request{raw, web.Query(raw)}
		p, err := r.pictures()
		if err != nil {
			require.Less(t, web.Status(err), http.StatusInternalServerError)
			return
		}
		require.LessOrEqual(t, len(p.File)+len(p.Target), len(body))
		if share, limit := r.params.Share("det_prob_threshold"), r.params.Number("limit", 0, 0, 9); r.params.Err == nil {
			require.True(t, share >= 0 && share <= 1 && limit >= 0 && limit <= 9)
		}
	})
}
