package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"time"

	"lintel/testkit"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/require"
)

// apiClient holds every answer against the OpenAPI file.
type apiClient struct {
	*site
	http   *http.Client
	url    string
	doc    *openapi3.T
	router routers.Router
	// ifMatch is sent as that header.
	ifMatch string
	// untried are the calls that have not yet succeeded.
	untried map[string]bool
}

// signedInClient is an admin of the running daemon.
func (s *site) signedInClient() *apiClient {
	jar, _ := cookiejar.New(nil)
	c := &apiClient{site: s, http: &http.Client{Jar: jar, Timeout: time.Minute}, url: s.status().Console, untried: map[string]bool{}}
	var err error
	c.doc, err = openapi3.NewLoader().LoadFromFile("../agent/web/openapi.yaml")
	require.NoError(s, err)
	c.router, err = legacy.NewRouter(c.doc)
	require.NoError(s, err)
	for path, item := range c.doc.Paths.Map() {
		for method, op := range item.Operations() {
			c.untried[method+" "+path] = true
			for _, response := range op.Responses.Map() {
				for _, content := range response.Value.Content {
					closeSchema(content.Schema)
				}
			}
		}
	}
	link := run[struct{ URL, Code string }](s, "sign-in")[0]
	require.Equal(s, c.url+"/#/welcome/"+link.Code, link.URL)
	c.expect(http.StatusOK, "POST /api/v1/welcome", object{"code": link.Code, "name": "owner", "password": ownersPassword})
	return c
}

const ownersPassword = "correct horse"

// closeSchema makes a key that the file does not describe an error.
func closeSchema(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	if len(ref.Value.Properties) > 0 {
		ref.Value.AdditionalProperties.Has = new(false)
	}
	for _, inner := range append(slices.Collect(maps.Values(ref.Value.Properties)), ref.Value.Items) {
		closeSchema(inner)
	}
}

// The kinds of body.
type (
	object map[string]any
	// uploadForm is pairs of a field and its value, which for "file" is a path.
	uploadForm []string
	rawBody    struct{ kind, text string }
)

func (c *apiClient) encode(body any) (kind string, content []byte) {
	switch body := body.(type) {
	case rawBody:
		return body.kind, []byte(body.text)
	case object:
		content, err := json.Marshal(body)
		require.NoError(c, err)
		return "application/json", content
	case uploadForm:
		return testkit.Form(c, body...)
	}
	return "", nil
}

type reply struct {
	io.Reader
	header http.Header
}

// open makes a call, such as "GET /healthz", and leaves a stream unread.
func (c *apiClient) open(status int, call string, body any) reply {
	c.Helper()
	method, path, _ := strings.Cut(call, " ")
	kind, content := c.encode(body)
	request, err := http.NewRequest(method, c.url+path, bytes.NewReader(content))
	require.NoError(c, err)
	request.Header.Set("Content-Type", kind)
	request.Header.Set("If-Match", c.ifMatch)
	response, err := c.http.Do(request)
	require.NoError(c, err)
	c.Cleanup(func() { _ = response.Body.Close() })

	answer, text := reply{response.Body, response.Header}, []byte{}
	kind, _, _ = mime.ParseMediaType(response.Header.Get("Content-Type"))
	if kind == "application/json" {
		text, err = io.ReadAll(response.Body)
		require.NoError(c, err)
		answer.Reader = bytes.NewReader(text)
	}
	require.Equal(c, status, response.StatusCode, "%s: %s", call, text)
	route, parameters, err := c.router.FindRoute(request)
	require.NoError(c, err, call)
	require.NoError(c, openapi3filter.ValidateResponse(c.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route},
		Status:                 status, Header: response.Header, Body: io.NopCloser(bytes.NewReader(text)),
		Options: &openapi3filter.Options{ExcludeResponseBody: kind != "application/json"},
	}), call)
	if status < http.StatusBadRequest {
		promised := route.Operation.Responses.Status(status)
		require.NotNil(c, promised, call)
		require.True(c, len(promised.Value.Content) == 0 || promised.Value.Content.Get(kind) != nil, "%s gives %s", call, kind)
		delete(c.untried, method+" "+route.Path)
	}
	return answer
}

func (c *apiClient) expect(status int, call string, body any) string {
	c.Helper()
	text, err := io.ReadAll(c.open(status, call, body))
	require.NoError(c, err)
	return string(text)
}

// conforms holds one message of a stream against a schema.
func (c *apiClient) conforms(schema, message string) {
	closeSchema(c.doc.Components.Schemas[schema])
	require.NoError(c, c.doc.Components.Schemas[schema].Value.VisitJSON(decode[any](c, message)[0]))
}

// answerOf is the JSON of a call that must have that status.
func answerOf[T any](c *apiClient, status int, call string, body any) T {
	c.Helper()
	return decode[T](c, c.expect(status, call, body))[0]
}

func fetched[T any](c *apiClient, path string) T {
	c.Helper()
	return answerOf[T](c, http.StatusOK, "GET /api/v1"+path, nil)
}
