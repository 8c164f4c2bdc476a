//go:build browser

package e2e

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/face"
	"lintel/testkit"
	"lintel/testkit/browser"
	"lintel/testkit/rtspcam"
)

func (u *user) seesMatch(name string) {
	u.Helper()
	u.Until(fmt.Sprintf(`[...document.querySelectorAll('.feed .match')].some((e) =>
		e.querySelector('strong').textContent === %q && e.querySelector('img')?.naturalWidth)`, name))
}

func (u *user) listed(selector string) []string {
	return browser.Eval[[]string](u.Page, visible(selector)+".map((e) => e.textContent)")
}

func TestBrowserGoesFromTheLinkToARecognisedFaceOnAPhone(t *testing.T) {
	camera := rtspcam.New(t, rtspcam.Options{User: "door", Password: "secret"})
	camera.Loop(testkit.Clip(t, "milk"))
	u := newUser(t, newSite(t), phone)
	u.look("live-empty")

	u.press("Add a camera")
	u.enter("Name", "front")
	u.enter("Address", camera.URL())
	u.enter("Camera’s user", "door")
	u.enter("Camera’s password", "wrong")
	u.press("Test the connection")
	u.sees("Failed at")
	u.look("camera-test-failed")
	u.enter("Camera’s password", "secret")
	u.press("Test the connection")
	u.sees("Large enough")
	u.look("camera-test")
	u.press("Add the camera")
	u.watchesWebRTC()
	u.look("live-first")

	u.press("Add a person")
	u.enter("Name", markupName)
	u.press("Start")
	u.Until(`document.querySelector('.guide:not([hidden]), .notice.good')`)
	u.look("enrol-camera")
	u.sees(markupName + " is enrolled")
	u.look("enrol-camera-done")
	u.press("Watch live")
	u.seesMatch(markupName)
	u.watchesWebRTC()
	u.Until(fmt.Sprintf(`document.querySelector('lintel-player').shadowRoot.querySelector('.face')?.textContent === %q`, markupName))
	u.look("live")

	u.press("Events")
	u.press("Filters")
	u.enter("Person", "al</u>")
	u.Until(`location.hash.includes('person=') && !document.querySelector('.feed li:not(.match)')`)
	u.seesMatch(markupName)
	u.look("events-filtered")
	table, err := csv.NewReader(strings.NewReader(browser.Eval[string](u.Page, "fetch("+control("Export CSV")+".href).then((r) => r.text())"))).ReadAll()
	require.NoError(t, err)
	require.Greater(t, len(table), 1)
	for _, record := range table[1:] {
		require.Contains(t, record, markupName)
	}

	before := run[struct{ Templates int }](u.site, "people", "list")[0].Templates
	u.press("Wrong person?")
	u.sees("this photo of " + markupName)
	u.Until(`[...document.querySelectorAll('dialog img')].filter((e) => e.naturalWidth).length === 2`)
	u.look("wrong-person")
	u.press("Remove the photo")
	u.sees("The photo is removed")
	require.Equal(t, before-1, run[struct{ Templates int }](u.site, "people", "list")[0].Templates)

	u.press("System")
	u.sees("Finding faces")
	u.look("system")
	u.press("Changes")
	u.sees("Person enrolled: " + markupName)
	u.look("changes")

	u.press("People")
	u.sees("1 person")
	u.look("people-one")
	u.press(markupName)
	u.seesMatch(markupName)
	u.look("person-seen")
	u.press("Remove")
	u.sees(markupName + " will no longer")
	u.look("person-remove")
	u.press("Remove the person")
	u.sees("Nobody is enrolled yet")
	require.Empty(t, run[fileResult](u.site, "people", "list"))

	u.press("Events")
	u.sees("A removed person")
	require.NotContains(t, strings.Join(u.listed("main"), ""), markupName)
	u.look("events")

	u.press("Cameras")
	u.press("Settings and zone")
	u.Until(`document.querySelector('.zone-editor img')?.naturalWidth`)
	u.enter("Narrowest face, in pixels", "90")
	u.press("Save")
	u.Until(control("Narrowest face, in pixels") + `?.defaultValue === '90'`)
	u.Until(`document.querySelector('.zone-editor img')?.naturalWidth`) // so it has kept its password
	u.excused = []string{"/cameras/front/snapshot"}
	u.choose("Turn the picture", "A")
	u.press("Mirror it")
	u.press("Save")
	u.Until(`((e) => e?.naturalHeight > e?.naturalWidth)(document.querySelector('.zone-editor img'))`)
	require.Equal(t, "90 true", browser.Eval[string](u.Page, `fetch('api/v1/cameras').then((r) => r.json()).then(({cameras: [c]}) => c.rotate + ' ' + c.mirror)`))
	u.look("camera-turned")
	u.press("Remove")
	u.press("Remove the camera")
	u.sees("No camera yet")
}

func TestBrowserPlaysAnMJPEGCameraAndRecognisesAnUpload(t *testing.T) {
	camera := rtspcam.New(t, rtspcam.Options{Codec: rtspcam.MJPEG})
	s := newSite(t)
	s.configure(fmt.Sprintf("cameras: [{name: side, url: %q}]\n", camera.URL()))
	u := newUser(t, s, desktop)
	u.watchesWebRTC()

	u.press("Add a person")
	u.press("From photos")
	u.sees("Drop photos")
	u.enter("Name", "Person C")
	u.upload(s.glob("clip_people/C/*")...)
	u.sees("1 of 1 photo enrolled")
	u.press("Live")
	u.sees("Nothing yet")
	camera.Loop(testkit.Clip(t, "walk"))
	u.seesMatch("Person C")

	u.press("Cameras")
	u.Until(`document.querySelector('.screen img')?.naturalWidth`)
	u.look("cameras")
	u.press("Settings and zone")
	u.sees("Set on the device")
	require.True(t, browser.Eval[bool](u.Page, control("Address")+".disabled"))
	require.False(t, u.offered("Remove"))

	saves := func(want face.Zone) {
		t.Helper()
		u.press("Save the zone")
		u.Until("!" + control("Save the zone") + ".ariaDisabled")
		got := browser.Eval[face.Zone](u.Page, `fetch('api/v1/cameras').then((r) => r.json()).then((r) => r.cameras[0].zone)`)
		require.InDeltaSlice(t, []float32{want.Left, want.Top, want.Right, want.Bottom}, []float32{got.Left, got.Top, got.Right, got.Bottom}, 0.005)
	}
	at := func(x, y float64) (float64, float64) {
		box := browser.Eval[struct{ X, Y, Width, Height float64 }](u.Page,
			`scrollTo(0, 0); (({x, y, width, height}) => ({X: x, Y: y, Width: width, Height: height}))(document.querySelector('.zone-editor').getBoundingClientRect())`)
		return box.X + x*box.Width, box.Y + y*box.Height
	}
	touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
		_, err := chromedp.Call(u.Context(), input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)})
		require.NoError(t, err)
	}

	x0, y0 := at(0.8, 0.7)
	x1, y1 := at(0.2, 0.1)
	u.Do(chromedp.DragAndDropXY(x0, y0, x1, y1))
	u.look("camera")
	saves(face.Zone{Left: 0.2, Top: 0.1, Right: 0.8, Bottom: 0.7})

	x0, y0 = at(0.5, 0.7)
	x1, y1 = at(0.5, 0.9)
	touch("touchStart", &input.TouchPoint{X: x0, Y: y0})
	touch("touchMove", &input.TouchPoint{X: x1, Y: y1})
	touch("touchEnd")
	u.focus("The zone’s left edge")
	u.Do(chromedp.KeyEvent(kb.ArrowRight + kb.ArrowRight))
	saves(face.Zone{Left: 0.24, Top: 0.1, Right: 0.8, Bottom: 0.9})

	u.press("Whole picture")
	saves(face.Zone{})

	u.excused = []string{"/cameras/side/"}
	u.press("Live")
	camera.Stop()
	u.sees("No picture")
	u.sees("1 problem")
	u.look("live-fault")
	camera.Start()
	u.watchesWebRTC()
}

func TestBrowserFiltersEventsByKindAndTimeOverTLS(t *testing.T) {
	camera := rtspcam.New(t, rtspcam.Options{})
	s := newSite(t)
	s.enrolClipPeople("B")
	s.configure(fmt.Sprintf("cameras: [{name: front, url: %q}]\nconsole: {cert: site.pem, key: site.pem}\n", camera.URL()))
	trust := s.giveCertificate("site.pem")
	// The page's times are in the browser's zone, which is here never the daemon's.
	const zone = 5*time.Hour + 45*time.Minute
	s.serve()
	u := signIn(s, browser.New(t, trust, chromedp.Env("TZ=Asia/Kathmandu")), desktop)
	require.Equal(t, "https: h2", browser.Eval[string](u.Page, `location.protocol + ' ' + performance.getEntriesByType('navigation')[0].nextHopProtocol`))
	u.watchesWebRTC()
	<-camera.Play(testkit.Clip(t, "milk"))
	u.seesMatch("B")
	camera.Loop(testkit.Clip(t, "walk"))
	u.press("Events")
	shows := func(matches, strangers bool) {
		t.Helper()
		u.Until(fmt.Sprintf(`!document.querySelector('[aria-busy]') && !!document.querySelector('.feed .match') === %t && !!document.querySelector('.feed .unknown') === %t`, matches, strangers))
	}
	shows(true, true)
	u.choose("Kind", "Not")
	shows(false, true)
	u.Do(chromedp.KeyEvent(kb.ArrowUp))
	shows(true, false)

	events := s.journal()
	minute := events[slices.IndexFunc(events, func(e event.Event) bool { return e.Type == event.Match })].Time.UTC().Add(zone)
	set := func(label string, after time.Duration) {
		u.set(control(label), minute.Add(after).Format("2006-01-02T15:04"))
	}
	set("From", time.Minute)
	u.sees("No events fit")
	set("From", 0)
	shows(true, false)
	set("To", 0)
	u.sees("No events fit")
	set("To", time.Minute)
	shows(true, false)
	export := browser.Eval[string](u.Page, "fetch("+control("Export CSV")+".href).then((r) => r.text())")
	require.Contains(t, export, ",match,front,B,")
	require.NotContains(t, export, ",unknown,")

	set("From", time.Minute)
	u.sees("No events fit")
	u.Do(chromedp.Reload())
	u.sees("No events fit")
	u.press("Clear the filters")
	shows(true, true)
}

func TestBrowserGivesEachUploadedFileItsResult(t *testing.T) {
	s := newSite(t)
	u := newUser(t, s, desktop)
	for _, page := range []string{"Events", "Cameras", "System", "People"} {
		u.press(page)
		u.Until(fmt.Sprintf(`document.querySelector('h1').textContent === %q`, page))
		u.look(strings.ToLower(page) + "-empty")
	}
	u.press("Add a person")
	u.sees("Drop photos")
	u.look("enrol-photos")

	u.enter("Name", markupName)
	u.upload(s.dataset("photos/refuse/no_face.jpg"), s.dataset("photos/refuse/two_faces.jpg"))
	u.sees("0 of 2 photos enrolled")
	require.Equal(t, []string{"Refused", "Choose a face"}, u.listed(".uploads .badge"))
	u.upload(s.glob("clip_people/E/*")...)
	u.sees("1 of 3 photos enrolled")
	u.look("enrol-results")
	u.press("Face 1 from the left")
	u.sees("In doubt")
	u.look("enrol-doubt")
	u.press("Enrol anyway")
	u.sees("2 of 3 photos enrolled")

	u.press(markupName)
	u.sees("Last seen")
	u.look("person")
	u.press("Rename")
	u.enter("Name", "Zoë")
	u.Do(chromedp.KeyEvent(kb.Enter))
	u.Until(`document.querySelector('h1').textContent === 'Zoë'`)
	for left := 1; left >= 0; left-- {
		u.press("Remove this photo")
		u.press("Remove the photo")
		u.Until(fmt.Sprintf(`document.querySelectorAll('.photos li').length === %d`, left))
	}

	folder := s.path("staff")
	for _, name := range []string{"B", "C", "D"} {
		require.NoError(t, os.CopyFS(filepath.Join(folder, "Person "+name), os.DirFS(s.dataset("clip_people", name))))
	}
	require.NoError(t, os.WriteFile(filepath.Join(folder, ".DS_Store"), nil, 0o600))
	u.press("People")
	u.press("Add a person")
	u.sees("Drop photos")
	u.drop(folder)
	u.sees("3 people: Person B, Person C, Person D")
	u.look("enrol-folder")
	u.press("Enrol")
	u.sees("3 of 3 photos enrolled")

	u.press("People")
	u.sees("4 people")
	require.Equal(t, []string{"Person B", "Person C", "Person D", "Zoë"}, u.listed(".people strong"))
	u.look("people")
	u.enter("Search by name", "zoe")
	u.sees("1 person")
	require.Equal(t, []string{"Zoë"}, u.listed(".people strong"))
}

func TestBrowserPagesThroughPeople(t *testing.T) {
	s := newSite(t)
	require.NoError(t, os.Mkdir(s.path("crowd"), 0o700))
	for i, photo := range s.glob("lfw/*/*_0001.jpg")[:70] {
		require.NoError(t, os.Symlink(photo, s.path(fmt.Sprintf("crowd/Person %02d.jpg", i))))
	}
	s.try("enroll", "--dir", s.path("crowd")) // a few are refused
	var everyone []string
	for _, person := range run[struct{ Name string }](s, "people", "list") {
		everyone = append(everyone, person.Name)
	}
	slices.Sort(everyone)

	u := newUser(t, s, desktop)
	u.press("People")
	u.sees(fmt.Sprintf("1–48 of %d people", len(everyone)))
	require.Equal(t, everyone[:48], u.listed(".people strong"))
	u.press("Next")
	u.sees("49–")
	require.Equal(t, everyone[48:], u.listed(".people strong"))
	u.press(everyone[48])
	u.sees("Last seen")
	browser.Eval[any](u.Page, "history.back()")
	u.sees("49–")
}

func TestBrowserPlaysFourCamerasAndAnyOtherOnRequest(t *testing.T) {
	var args []string
	for range 5 {
		args = append(args, "--camera", rtspcam.New(t, rtspcam.Options{}).URL())
	}
	u := newUser(t, newSite(t), desktop, args...)
	playing := func(want string) {
		t.Helper()
		u.Until(fmt.Sprintf(`[...document.querySelectorAll('.camera')].map((e) => e.querySelector('[mode=webrtc]') ? 1 : 0).join('') === %q`, want))
	}
	playing("11110")
	u.look("live-five")
	u.press("Watch")
	playing("11101")
}

func TestBrowserOffersEachRoleOnlyWhatItMayDo(t *testing.T) {
	s := newSite(t)
	s.enrolClipPeople("B")
	u := newUser(t, s, desktop)
	u.press("System")
	u.press("Keep pictures of strangers")
	u.sees("kept from now on")
	u.press("Update")
	u.sees("From a file")
	require.True(t, u.Holds(control("Choose a bundle")+".disabled && document.querySelector('.notice.warn')"), "only the installed service takes an update")
	u.look("update-unavailable")
	u.press("Accounts")
	for _, role := range []string{"Viewer", "Operator"} {
		u.press("Add an account")
		u.enter("Name", strings.ToLower(role))
		u.choose("Role", role)
		u.enter("Password", adminPassword)
		u.press("Add the account")
		u.sees(strings.ToLower(role) + " · ")
	}
	u.press("Make a token")
	u.enter("Name", markupName)
	u.press("Make the token")
	u.sees("It will not be shown again")
	u.look("token")
	asToken := fmt.Sprintf(`fetch('api/v1/session', {credentials: 'omit', headers: {Authorization: 'Bearer ' + %q}}).then((r) => r.status)`,
		browser.Eval[string](u.Page, control("Token")+".value"))
	require.Equal(t, 200, browser.Eval[int](u.Page, asToken))
	u.Do(chromedp.KeyEvent(kb.Escape))
	u.sees(markupName)
	u.look("accounts")
	u.press("Revoke")
	u.press("Revoke the token")
	u.sees("A token lets a program")
	u.excused = []string{"401 (Unauthorized)"}
	require.Equal(t, 401, browser.Eval[int](u.Page, asToken))

	signedIn := "admin"
	for _, role := range []string{"operator", "viewer"} {
		u.signOut(signedIn)
		u.enter("Name", role)
		u.enter("Password", "not the password")
		u.press("Sign in")
		u.Until(`document.querySelector('[role=alert]').textContent`)
		u.look("sign-in")
		u.enter("Password", adminPassword)
		u.press("Sign in")
		signedIn = role

		u.sees("Ask an admin to add one")
		require.False(t, u.offered("Add a camera"))
		u.press("System")
		u.sees("Kept for a week")
		require.False(t, u.offered("Accounts"))
		u.press("People")
		u.sees("1 person")
		require.Equal(t, role == "operator", u.offered("Add a person"))
		u.press("B")
		u.sees("Last seen")
		for _, label := range []string{"Rename", "Remove", "Add photos", "Remove this photo"} {
			require.Equal(t, role == "operator", u.offered(label), label)
		}
	}

	u.press("viewer")
	u.press("Change password")
	u.enter("Current password", adminPassword)
	u.enter("New password", "battery staple")
	u.press("Save")
	u.sees("Your password is changed")

	browser.Eval[int](u.Page, `fetch('api/v1/session', {method: 'DELETE'}).then((r) => r.status)`)
	u.sees("forgotten your password")
}
