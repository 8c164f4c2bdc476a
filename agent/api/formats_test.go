package api

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/access"
	"lintel/agent/auth"
	"lintel/agent/backup"
	"lintel/agent/cameras"
	"lintel/agent/config"
	"lintel/agent/event"
	"lintel/agent/journal"
	"lintel/face"
	"lintel/secret"
	"lintel/store"
)

var writeFixture = flag.Bool("write-fixture", false, "write the present format's backup to store/testdata")

func fixtureOf(format int) string {
	return fmt.Sprintf("../../store/testdata/format-%d.tar.gz", format)
}

func fixtureConfig(t *testing.T) config.Config {
	c := config.Default()
	c.Device, c.DataDir, c.Doors = "hall", config.Path(t.TempDir()), []config.Door{{Name: "front"}}
	return c
}

func madeUpFace() store.Enrolment {
	embedding, crop := make(face.Embedding, 512), face.NewImage(8, 8)
	embedding[3], embedding[500] = 0.6, -0.8
	for i := range crop.Pix {
		crop.Pix[i] = byte(i)
	}
	traits := face.Traits{Width: 90, Quality: 0.5, Masked: true, Picture: [2]int{640, 480}}
	return store.Enrolment{Template: store.Template{Model: "made-up", Embedding: embedding.Pack(), Source: "none", Traits: traits}, Crop: crop}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func makeFixture(t *testing.T) []byte {
	c, quiet, ctx := fixtureConfig(t), slog.New(slog.DiscardHandler), asOwnUser(t.Context())
	s := must(openService(c, quiet))
	ada, gone := must(s.people.Create("Ada", madeUpFace())), must(s.people.Create("Gone", madeUpFace()))
	require.NoError(t, s.Close())
	s = must(openService(c, quiet))
	defer s.Close()

	staff := must(s.Access.SetGroup(access.Group{Name: "Staff"}))
	must(s.Access.SetRule(access.Rule{Name: "office", Group: staff.ID, Doors: []string{"front"}, Hours: must(access.ParseSchedule("mon-fri 08:00-18:00"))}))
	must(s.Access.SetHoliday(access.Holiday{Name: "New Year", From: "2027-01-01", Until: "2027-01-01", Yearly: true}))
	must(s.Access.SetConsentText("I agree."))
	must(s.Access.Edit(access.Edit{
		Person: ada.ID, Add: access.Lists{Groups: []string{"Staff"}, Cards: []string{"212:7041"}}, Until: new("2099-12-31"),
		Consent: &access.ConsentEdit{Date: "2020-01-02", How: "written"},
	}))
	must(s.Access.SetPIN(ada.ID, secret.New("73920461")))
	must(s.Access.Add("Zoë", access.Edit{Suspended: new(true)}))
	must(s.Auth.AddAccount(auth.Grant{Name: "owner", Role: auth.Admin, Password: "correct horse"}))
	must(s.Auth.AddToken(auth.Grant{Name: "dashboard", Role: auth.Viewer}))
	must(s.Cameras.Add(cameras.Edit{Name: "porch", URL: new("rtsp://camera.invalid/main")}))
	for _, id := range []string{ada.ID, gone.ID} {
		e := event.New(event.Granted, c.Device, time.Now())
		e.Door, e.Person = "front", &event.Person{ID: id}
		s.Journal.Append(e)
	}
	must(RemovePerson.Do(ctx, s, gone.ID))

	var file bytes.Buffer
	compressed := gzip.NewWriter(&file)
	must(s.backUp(ctx, backup.Manifest{}, compressed))
	require.NoError(t, compressed.Close())
	return file.Bytes()
}

func TestDataOfEveryFormatOpensWhole(t *testing.T) {
	if *writeFixture {
		require.NoFileExists(t, fixtureOf(store.Format), "a released format's backup must never change")
		require.NoError(t, os.WriteFile(fixtureOf(store.Format), makeFixture(t), 0o644))
	}
	t.Run("made now", func(t *testing.T) { checkFixture(t, makeFixture(t)) })
	for format := 1; format <= store.Format; format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			file, err := os.ReadFile(fixtureOf(format))
			require.NoError(t, err, "a new format needs its backup: run `make fixture`")
			checkFixture(t, file)
		})
	}
}

func checkFixture(t *testing.T, file []byte) {
	c, quiet := fixtureConfig(t), slog.New(slog.DiscardHandler)
	restored := must(Restore(t.Context(), c, must(gzip.NewReader(bytes.NewReader(file))), false, quiet))
	require.Equal(t, Restored{Backup: restored.Backup, People: 2}, restored)
	s := must(openService(c, quiet))
	defer s.Close()

	ada, want := must(s.people.Get(must(s.Gallery.Find("Ada")).ID)), madeUpFace()
	require.Len(t, ada.Templates, 1)
	want.Template.ID, want.Template.Added = ada.Templates[0].ID, ada.Templates[0].Added
	require.Equal(t, want, store.Enrolment{Template: ada.Templates[0], Crop: must(s.people.Crop(ada.ID, ada.Templates[0].ID))})

	standing := must(s.Access.Standing(ada.ID))
	require.Equal(t, []string{"Staff", "212:7041", "2099-12-31", "given", "written"},
		[]string{standing.Groups[0], standing.Cards[0], string(standing.Until), string(standing.Consent), standing.Consents[0].How})
	require.Empty(t, s.Access.CheckPIN(ada.ID, secret.New("73920461"), time.Now()))
	require.True(t, must(s.Access.Standing(must(s.Gallery.Find("Zoë")).ID)).Suspended)
	policy := s.Access.Policy()
	require.Equal(t, []string{policy.Groups[0].ID, "front", "mon-fri 08:00-18:00", "New Year", "I agree.\n"},
		[]string{policy.Rules[0].Group, policy.Rules[0].Doors[0], policy.Rules[0].Hours.String(), policy.Holidays[0].Name, s.Access.ConsentTexts()[0].Text})

	require.Equal(t, auth.Admin, must(s.Auth.SignIn(auth.Login{Name: "owner", Password: "correct horse"})).Caller.Role)
	require.Equal(t, "dashboard", s.Auth.List(auth.Token)[0].Name)
	require.Equal(t, []string{"porch"}, s.Cameras.Names())

	grants, _, err := s.Journal.Find(journal.Filter{Types: []event.Type{event.Granted}}, 0, 10)
	require.NoError(t, err)
	require.Len(t, grants, 2)
	require.ElementsMatch(t, []string{"Ada", ""}, []string{grants[0].Person.Name, grants[1].Person.Name})
	require.Empty(t, must(s.Journal.Verify(t.Context(), "")).Findings)
	require.Equal(t, "person.remove", must(s.listChanges(t.Context(), Paging{Limit: 10})).Changes[2].Action)
}
