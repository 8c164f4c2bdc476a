//go:build browser

package e2e

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"lintel/testkit/browser"
)

const (
	// markupName would leave an element that look finds, if any page read it as HTML.
	markupName    = `<u>Al</u><img src=x>"'&amp;`
	adminPassword = "correct horse"
)

type viewport struct {
	name          string
	width, height int64
}

var (
	phone   = viewport{"phone", 375, 740}
	desktop = viewport{"desktop", 1280, 800}
)

// user is someone at the console, who finds things by the words on them.
type user struct {
	*site
	*browser.Page
	view viewport
	// excused holds parts of the console errors that the test causes on purpose.
	excused []string
}

// newUser starts the daemon, and signs in by its one-time link.
func newUser(t *testing.T, s *site, view viewport, args ...string) *user {
	s.serve(append([]string{"--listen", "127.0.0.1:0"}, args...)...)
	return signIn(s, browser.New(t), view)
}

// listenAt changes the file as it now is, so that an open page finds the daemon again after a reload or a restart.
func (s *site) listenAt(address string) {
	s.shell("sed -i \"s/^listen: .*/listen: '%s'/\" lintel.yaml", address)
}

// giveCertificate writes a certificate and its key, and returns the option by which a browser trusts that one.
func (s *site) giveCertificate(name string) chromedp.ExecAllocatorOption {
	server := httptest.NewTLSServer(nil)
	server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(s, err)
	require.NoError(s, os.WriteFile(s.path(name), append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	pin := sha256.Sum256(server.Certificate().RawSubjectPublicKeyInfo)
	return chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(pin[:]))
}

func signIn(s *site, page *browser.Page, view viewport) *user {
	u := &user{site: s, Page: page, view: view}
	s.Cleanup(func() {
		require.Empty(s, slices.DeleteFunc(u.Errors(), func(text string) bool {
			return slices.ContainsFunc(u.excused, func(part string) bool { return strings.Contains(text, part) })
		}), "errors in the browser's console")
	})
	u.resize(view)
	u.Open(run[struct{ URL string }](s, "sign-in")[0].URL)
	u.sees("Welcome")
	u.look("welcome")
	u.enter("Password", adminPassword)
	u.press("Continue")
	u.sees("Latest")
	return u
}

func (u *user) signOut(name string) {
	u.press(name)
	u.press("Sign out")
	u.sees("forgotten your password")
}

func (u *user) resize(view viewport) {
	u.Do(chromedp.EmulateViewport(view.width, view.height, chromedp.EmulateTouch))
}

// visible is JavaScript for the elements of a kind that the user can reach: those of the top dialog, if one is open.
func visible(selector string) string {
	return fmt.Sprintf(`[...([...document.querySelectorAll('dialog[open]')].at(-1) ?? document).querySelectorAll(%q)]
		.filter((e) => e.checkVisibility() && !e.closest('[aria-busy]'))`, selector)
}

func control(label string) string {
	return fmt.Sprintf(`%s.find((e) => [e.ariaLabel, e.textContent, e.querySelector('strong')?.textContent, e.labels?.[0]?.textContent].includes(%q))`,
		visible("a, button, summary, input, select, textarea, [role=slider]"), label)
}

func (u *user) sees(text string) {
	u.Helper()
	u.Until(fmt.Sprintf(`document.body?.innerText.includes(%q) && !document.querySelector('[aria-busy]')`, text))
}

func (u *user) offered(label string) bool { return u.Holds(control(label)) }

func (u *user) press(label string) {
	u.Helper()
	u.click(control(label))
}

// click uses the mouse, once the element is at rest, nothing covers it, and its page is not being left.
func (u *user) click(element string) {
	u.Helper()
	for landed := false; !landed; {
		u.Until(fmt.Sprintf(`((e) => {
			if (!e || e.ariaDisabled || window.leaving || document.querySelector('main[aria-busy]')) return false;
			e.scrollIntoView({block: 'center'});
			const box = e.getBoundingClientRect();
			window.aim = [box.x + box.width / 2, box.y + box.height / 2];
			return e.contains(document.elementFromPoint(...aim)) && (window.wanted = e);
		})(%s)`, element))
		// A new event can move a list between aiming and clicking. Such a click is swallowed, and tried again.
		aim := browser.Eval[[2]float64](u.Page, `window.missed = true; addEventListener('click', (event) => {
			window.missed = !wanted.contains(event.target);
			if (missed) { event.preventDefault(); event.stopPropagation(); }
			const link = event.target.closest('a[href^="#/"]');
			window.leaving = !missed && link && link.hash !== location.hash;
			addEventListener('hashchange', () => { window.leaving = false; }, {once: true});
		}, {capture: true, once: true}); aim`)
		u.Do(chromedp.MouseClickXY(aim[0], aim[1]))
		landed = !u.Holds("window.missed")
	}
}

func (u *user) focus(label string) {
	u.Helper()
	u.Until(fmt.Sprintf(`((e) => e && (e.focus(), e.select?.(), document.activeElement === e))(%s)`, control(label)))
}

func (u *user) enter(label, text string) {
	u.Helper()
	u.focus(label)
	_, err := chromedp.Call(u.Context(), input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(u, err)
}

// set fills in a date or a time, whose keys depend on the browser's language.
func (u *user) set(element, value string) {
	u.Helper()
	u.Until(fmt.Sprintf(`((e) => e && (e.value = %q, ['input', 'change'].every((type) => e.dispatchEvent(new Event(type, {bubbles: true})))))(%s)`, value, element))
}

// choose picks the option that begins so, by typing as one does on a closed list.
func (u *user) choose(label, option string) {
	u.Helper()
	u.focus(label)
	u.Do(chromedp.KeyEvent(option))
	u.Until(fmt.Sprintf(`document.activeElement.selectedOptions[0].text.startsWith(%q)`, option))
}

func (u *user) upload(files ...string) {
	u.Until(`document.querySelector('[type=file]')`)
	u.Do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]:not([webkitdirectory])"), files))
}

func (u *user) drop(paths ...string) {
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		_, err := chromedp.Call(u.Context(), input.DispatchDragEvent, input.DispatchDragEventParams{
			Type: step, X: 300, Y: 300, Data: &input.DragData{Items: []*input.DragDataItem{}, Files: paths, DragOperationsMask: 1},
		})
		require.NoError(u, err)
	}
}

// watchesWebRTC waits for the player to decode a second's worth of new frames.
func (u *user) watchesWebRTC() {
	u.Helper()
	const player = `document.querySelector('lintel-player[mode=webrtc]')`
	const frames = player + `?.video.getVideoPlaybackQuality().totalVideoFrames`
	u.Until(frames + " > 0")
	u.Until(fmt.Sprintf("%s > %d", frames, browser.Eval[int](u.Page, frames)+15))
	require.Positive(u, browser.Eval[int](u.Page, player+".video.videoWidth"))
}

// look holds the page to what every page must keep: text stays text, controls have names, and it fits the window.
// With LINTEL_SCREENSHOTS set to a folder, it saves the page there at both widths, light and dark.
func (u *user) look(name string) {
	u.Helper()
	require.False(u, u.Holds(`document.querySelector('u, img[src=x]')`), "%s: a name became markup", name)
	require.Empty(u, browser.Eval[[]string](u.Page, visible("a, button, input, select")+
		`.filter((e) => !(e.ariaLabel || e.labels?.length || e.matches('a, button') && e.textContent)).map((e) => e.outerHTML)`), "%s: nameless controls", name)
	defer u.resize(u.view)
	for _, view := range []viewport{phone, desktop} {
		u.resize(view)
		require.LessOrEqual(u, browser.Eval[int64](u.Page, "document.documentElement.scrollWidth"), view.width, "%s scrolls sideways", name)
		if dir := os.Getenv("LINTEL_SCREENSHOTS"); dir != "" {
			u.photograph(filepath.Join(dir, name+"-"+view.name), view)
		}
	}
}

func (u *user) photograph(stem string, view viewport) {
	view.height = min(browser.Eval[int64](u.Page, "document.documentElement.scrollHeight"), 2*view.height)
	u.resize(view)
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(u.Context(), emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		require.NoError(u, err)
		time.Sleep(200 * time.Millisecond) // for the colours to finish fading
		require.NoError(u, os.WriteFile(stem+"-"+scheme+".png", u.Screenshot(), 0o600))
	}
}
