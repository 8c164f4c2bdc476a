package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lintel/agent/api"
	"lintel/agent/auth"
	"lintel/agent/event"
	"lintel/agent/watch"
	"lintel/testkit"
)

// comprefaceClient calls as Double Take does.
type comprefaceClient struct {
	*site
	base, key string
}

type comprefaceAnswer struct {
	Status, Code, Deleted int
	Faces                 []struct{ Subject string }
	Result                []struct {
		Box      map[string]float64
		Subjects []struct {
			Subject    string
			Similarity float64
		}
	}
}

func (s *site) comprefaceAs(role string) comprefaceClient {
	return comprefaceClient{s, s.status().Console, run[auth.NewToken](s, "tokens", "add", role+"-client", "--role", role)[0].Token}
}

func (c comprefaceClient) call(method, path, file string) (answer comprefaceAnswer) {
	var upload []string
	if file != "" {
		upload = []string{"file", file}
	}
	kind, body := testkit.Form(c, upload...)
	request, err := http.NewRequestWithContext(c.Context(), method, c.base+"/api/v1/recognition/"+path, bytes.NewReader(body))
	require.NoError(c, err)
	request.Header.Set("Content-Type", kind)
	request.Header.Set("x-api-key", c.key)
	response, err := http.DefaultClient.Do(request)
	require.NoError(c, err)
	defer response.Body.Close()
	require.NoError(c, json.NewDecoder(response.Body).Decode(&answer))
	answer.Status = response.StatusCode
	return answer
}

func TestCompreFacesOwnClient(t *testing.T) {
	s := newSite(t)
	s.serve()
	c := s.comprefaceAs("operator")
	address, err := url.Parse(c.base)
	require.NoError(t, err)
	script := exec.CommandContext(t.Context(), "python3", "compreface_client.py", "http://"+address.Hostname(), address.Port(),
		s.dataset("photos/same/plain.jpg"), s.glob("photos/same/*.webp")[0], s.glob("lfw/Aaron_Eckhart/*")[0])
	script.Env = append(os.Environ(), "LINTEL_TOKEN="+c.key, "no_proxy=*", "PYTHONPATH="+filepath.Join(testkit.Root(), ".cache/compreface-python"))
	output, err := script.CombinedOutput()
	require.NoError(t, err, "%s\n`make test` installs the client", output)

	client, err := api.Dial(t.Context(), s.path("data"))
	require.NoError(t, err)
	journal, err := api.ListChanges.Call(t.Context(), client, api.Paging{Limit: 100})
	require.NoError(t, err)
	var actions []string
	for _, change := range journal.Changes {
		if change.By.Name == "operator-client" {
			actions = append(actions, change.Action)
		}
	}
	require.ElementsMatch(t, []string{"person.add", "person.enrol", "template.remove", "person.rename", "person.enrol", "template.remove", "person.remove"}, actions)
	require.Subset(t, []event.Type{event.Health}, types(run[event.Event](s, "events")))
}

func TestDoubleTakesCalls(t *testing.T) {
	const recognise = "recognize?face_plugins=undefined&det_prob_threshold=0.8"
	s := newSite(t)
	s.serve()
	viewer, operator, admin := s.comprefaceAs("viewer"), s.comprefaceAs("operator"), s.comprefaceAs("admin")
	plain := s.dataset("photos/same/plain.jpg")
	require.NotNil(t, viewer.call("POST", recognise, plain).Result[0].Subjects, "Double Take indexes into it")
	require.Equal(t, http.StatusCreated, operator.call("POST", "faces?subject=Ada", plain).Status)
	require.Equal(t, http.StatusCreated, operator.call("POST", "faces?subject=Bob", s.glob("lfw/Aaron_Peirsol/*")[0]).Status)

	files := append(s.glob("lfw/Aaron_P*/*"), plain, s.dataset("photos/refuse/blurred.jpg"), s.glob("photos/refuse/two*")[0])
	for _, identified := range run[struct {
		File  string
		Faces []watch.Face
	}](s, append([]string{"identify"}, files...)...) {
		var want, got []string
		for _, f := range identified.Faces {
			if f.Person != nil {
				want = append(want, f.Person.Name)
			}
		}
		for _, f := range viewer.call("POST", recognise, identified.File).Result {
			if len(f.Subjects) > 0 && f.Subjects[0].Similarity >= 0.6 {
				got = append(got, f.Subjects[0].Subject)
			}
		}
		require.Equal(t, want, got, identified.File)
	}

	require.NoError(t, exec.Command("ffmpeg", "-i", plain, "-vf", "scale=6*iw:-1", s.path("large.jpg")).Run())
	small, large := viewer.call("POST", recognise, plain).Result[0].Box, viewer.call("POST", recognise, s.path("large.jpg")).Result[0].Box
	require.InEpsilon(t, 6*small["x_max"], large["x_max"], 0.05)

	for _, refused := range []struct {
		by                 comprefaceClient
		method, path, file string
		status, code       int
	}{
		{viewer, "POST", recognise, s.dataset("photos/refuse/no_face.jpg"), 400, 28},
		{viewer, "POST", recognise, s.path("lintel.yaml"), 400, 21},
		{viewer, "POST", "recognize?limit=-1", plain, 400, 26},
		{viewer, "POST", "faces?subject=Eve", plain, 403, 0},
		{comprefaceClient{s, viewer.base, "wrong"}, "GET", "subjects", "", 401, 10},
		{operator, "POST", "faces", plain, 400, 26},
		{operator, "POST", "faces?subject=Eve", plain, 400, 0},
		{operator, "POST", "faces?subject=Eve", s.glob("photos/refuse/two*")[0], 400, 31},
		{operator, "DELETE", "faces", "", 403, 0},
		{admin, "DELETE", "faces?subject=", "", 400, 26},
		{admin, "DELETE", "faces?subjekt=Ada", "", 400, 26},
		{admin, "DELETE", "faces?subject=Ada;Bob", "", 400, 26},
	} {
		answer := refused.by.call(refused.method, refused.path, refused.file)
		require.Equal(t, []int{refused.status, refused.code}, []int{answer.Status, answer.Code}, "%s %s", refused.path, refused.file)
	}
	require.Equal(t, []struct{ Subject string }{{"Bob"}}, viewer.call("GET", "faces?page=1&size=1", "").Faces)
	require.Equal(t, comprefaceAnswer{Status: 200}, operator.call("DELETE", "faces?subject=Nobody", ""))
	require.Equal(t, 1, operator.call("DELETE", "faces?subject=Bob", "").Deleted)
	require.Equal(t, 1, admin.call("DELETE", "faces", "").Deleted)
	require.Empty(t, viewer.call("GET", "faces", "").Faces)
}
