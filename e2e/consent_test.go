package e2e

import (
	"archive/zip"
	"image/jpeg"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/api"
	"lintel/agent/event"
	"lintel/agent/retention"
	"lintel/agent/watch"
	"lintel/store"
	"lintel/testkit"
)

const consentText = "I agree that my face opens the door."

func (s *site) setConsentText() {
	s.lay("consent.txt", consentText)
	run[object](s, "consent", "text", "set", s.path("consent.txt"))
}

func (s *site) unzip(file string) *zip.Reader {
	archive, err := zip.NewReader(strings.NewReader(file), int64(len(file)))
	require.NoError(s, err)
	return archive
}

func (s *site) fileIn(archive fs.FS, name string) string {
	content, err := fs.ReadFile(archive, name)
	require.NoError(s, err)
	return string(content)
}

// finishTheWeek brings each stored count to its end, and returns how many there are.
func (s *site) finishTheWeek() int {
	people, err := store.OpenPeople(s.path("data"))
	require.NoError(s, err)
	defer people.Close()
	table := store.NewTable[map[string]time.Duration](people, "retention")
	stored, err := table.All()
	require.NoError(s, err)
	for key := range stored["people"] {
		stored["people"][key] = retention.Grace
	}
	require.NoError(s, table.Change(nil, stored))
	return len(stored["people"])
}

func TestConsentFromEnrolmentToErasure(t *testing.T) {
	s := newSite(t)
	s.configure(twoIdleDoors)
	photo := func(who string) string { return s.glob("clip_people/" + who + "/*")[0] }
	named := func(who string) bool {
		return run[struct{ Faces []watch.Face }](s, "identify", photo(who))[0].Faces[0].Person != nil
	}
	require.Contains(t, s.try("enroll", "Ada", photo("A"), "--consent", "written").stderr, "has no text")
	require.Empty(t, run[object](s, "people", "list"))
	s.setConsentText()
	run[object](s, "enroll", "Ada", photo("A"), "--consent", "written", "--guardian", "Anne", "--door", "front")
	run[object](s, "enroll", "Bob", photo("B"), "--consent", "spoken", "--consent-date", "2020-01-01", "--consent-until", "2020-12-31", "--door", "front")
	run[object](s, "enroll", "Cy", photo("C"))
	run[object](s, "people", "set", "Bob", "--card", "12:3456")
	require.Equal(t, "Cy", run[api.PersonsConsent](s, "consent", "list", "--state", "none,ending")[0].Person.Name)
	require.True(t, named("A"))
	require.False(t, named("B"))

	run[object](s, "clock", "confirm")
	daemon := s.serve("--camera", testkit.Clip(t, "again"))
	s.eventually("Ada is seen", func() bool { return len(matched(run[event.Event](s, "events"))) > 0 })
	archive := s.unzip(s.try("people", "export", "Ada").stdout)
	for _, want := range []string{"What Lintel holds on Ada", "written, through the guardian Anne", consentText, "Own doors: front", "person.enrol"} {
		require.Contains(t, s.fileIn(archive, "README.txt"), want)
	}
	require.Contains(t, s.fileIn(archive, "events.csv"), ",match,")
	require.NotContains(t, s.fileIn(archive, "person.json"), "Bob")
	for _, folder := range []string{"enrolled", "seen"} {
		pictures, _ := fs.Glob(archive, folder+"/*.jpg")
		require.NotEmpty(t, pictures, folder)
		_, err := jpeg.Decode(strings.NewReader(s.fileIn(archive, pictures[0])))
		require.NoError(t, err)
	}
	require.Contains(t, s.try("changes").stdout, "person.export")

	run[object](s, "consent", "withdraw", "Ada")
	run[object](s, "consent", "withdraw", "Cy")
	require.NoError(t, os.Mkdir(s.path("folder"), 0o700))
	s.lay("folder/Ada.jpg", s.textOf(photo("A")))
	require.Contains(t, s.try("enroll", "--dir", s.path("folder"), "--consent", "written").stderr, "keeps the record that they have (withdrawn)")
	require.Equal(t, "no_consent", s.explain("front", ""))
	daemon.stop()
	require.Subset(t, types(run[event.Event](s, "replay", testkit.Clip(t, "again"))), []event.Type{event.Unknown})
	require.Empty(t, matched(run[event.Event](s, "replay", testkit.Clip(t, "again"))))

	daemon = s.serve()
	require.Equal(t, 3, run[api.Retention](s, "retention")[0].Total)
	daemon.stop()
	require.Equal(t, 3, s.finishTheWeek())
	run[object](s, "consent", "give", "Cy", "--how", "electronic")
	s.serve()
	s.eventually("the week's end erases", func() bool { return run[api.Retention](s, "retention")[0].Total == 0 })
	s.eventually("the old ids are gone", func() bool { return len(run[object](s, "people", "list")) == 2 })
	bob := run[access.Standing](s, "people", "show", "Bob")[0]
	require.Zero(t, bob.Person.Templates)
	require.Equal(t, []string{"12:3456"}, bob.Cards)
	require.True(t, run[access.Explanation](s, "access", "explain", "Bob", "--door", "front")[0].Granted)
	require.True(t, named("C"), "a renewal in the last minute undoes it")
}

// managePrivacy leaves nobody behind.
func (c *apiClient) managePrivacy() {
	text := answerOf[access.ConsentText](c, http.StatusCreated, "POST /api/v1/consents/texts", object{"text": consentText})
	require.Equal(c, []access.ConsentText{text}, fetched[api.Texts](c, "/consents/texts").Texts)
	permit := object{"cards": []string{"12:999"}, "consent": object{"how": "electronic", "until": "2199-01-01", "guardian": "Anne"}}
	added := answerOf[access.Standing](c, http.StatusCreated, "POST /api/v1/access/people", object{"name": "Zed", "permit": permit})
	require.Equal(c, "account owner", added.Consents[0].By)
	person := "/people/" + added.Person.ID
	c.expect(http.StatusBadRequest, "PATCH /api/v1"+person+"/permit", object{"consent": object{"how": "written", "by": "somebody else"}})
	c.expect(http.StatusConflict, "DELETE /api/v1"+person+"/face", nil)
	require.Contains(c, c.fileIn(c.unzip(c.expect(http.StatusOK, "GET /api/v1"+person+"/export", nil)), "README.txt"), consentText)

	c.expect(http.StatusOK, "PATCH /api/v1"+person+"/permit", object{"consent": object{"withdrawn": true}})
	c.expect(http.StatusBadRequest, "GET /api/v1/consents?state=gone", nil)
	require.Equal(c, added.Person, fetched[api.Consents](c, "/consents?state=withdrawn&state=expired").People[0].Person)
	require.Equal(c, 7, fetched[api.Retention](c, "/retention?person="+added.Person.ID).CropDays)
	kept := answerOf[api.ErasedFace](c, http.StatusOK, "DELETE /api/v1"+person+"/face", nil).Kept
	c.expect(http.StatusNotFound, "GET /api/v1"+person, nil)
	c.expect(http.StatusNoContent, "DELETE /api/v1/people/"+kept.ID, nil)
}
