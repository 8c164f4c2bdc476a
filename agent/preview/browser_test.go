//go:build browser

package preview

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lintel/agent/event"
	"lintel/agent/watch"
	"lintel/face"
	"lintel/testkit"
	"lintel/testkit/browser"
	"lintel/testkit/rtspcam"
)

// helpers is the script of the tests' page. number reads the clip that numbered makes.
const helpers = `
	window.add = () => {
		window.player = document.createElement("lintel-player");
		player.setAttribute("camera", "door");
		document.body.append(player);
	};
	window.mode = () => player.getAttribute("mode");
	window.labels = () => [...player.shadowRoot.querySelectorAll(".face")].map((face) => face.textContent);
	const bits = new OffscreenCanvas(8, 1).getContext("2d", { willReadFrequently: true });
	bits.imageSmoothingEnabled = false;
	window.number = () => {
		const picture = player.shadowRoot.querySelector(mode() === "mjpeg" ? "canvas" : "video");
		bits.drawImage(picture, 0, 4, picture.videoWidth ?? picture.width, 2, 0, 0, 8, 1);
		return bits.getImageData(0, 0, 8, 1).data.reduce((sum, value, i) => sum + (i % 4 === 1 && value > 128 ? 1 << (i >> 2) : 0), 0);
	};`

// visit opens a page that has the player's script, under a strict content policy.
func (r *rig) visit(page *browser.Page) {
	r.routes.Handle("/player.js", http.FileServer(http.Dir(filepath.Join(testkit.Root(), "agent", "console", "static"))))
	r.routes.HandleFunc("/favicon.ico", func(http.ResponseWriter, *http.Request) {})
	r.routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; require-trusted-types-for 'script'")
		fmt.Fprint(w, `<!doctype html><script type="module" src="/player.js"></script><body>`)
	})
	page.Open(r.url)
	do(page, helpers)
}

func do(page *browser.Page, script string) { browser.Eval[bool](page, "{"+script+"}; true") }

// showFaces stands in for recognition. The first face is named after the number in its frame.
func (r *rig) showFaces(others ...watch.Seen) {
	var showing sync.WaitGroup
	r.tb.Cleanup(showing.Wait)
	showing.Go(func() {
		for {
			frame, err := r.camera.Next(r.tb.Context())
			if err != nil {
				return
			}
			number := 0
			for bit := range 8 {
				number |= int(frame.Pix[3*(4*frame.Width+(2*bit+1)*frame.Width/16)]>>7) << bit
			}
			counter := watch.Seen{Box: [4]int{32, 60, 64, 72}, Answer: event.Match, Name: fmt.Sprint(number)}
			r.feed.Show(watch.Scene{Frame: frame.Index, Time: frame.Time, Width: frame.Width, Height: frame.Height, Faces: append([]watch.Seen{counter}, others...)})
			// A player that drew the newest scene, and not the picture's own, would show no faces.
			r.feed.Show(watch.Scene{Time: frame.Time.Add(time.Hour), Faces: []watch.Seen{}})
		}
	})
}

func requireAdvances(page *browser.Page, mode string) {
	page.Until(fmt.Sprintf("mode() === %q", mode))
	do(page, "window.seen = new Set()")
	page.Until("seen.add(number()).size > 10")
}

func TestBrowserPlaysWithBoxesInStep(t *testing.T) {
	const markup = "<img src=x onerror=alert(1)>"
	page, clip := browser.New(t), numbered(t, 320, 240, 60)
	for name, test := range map[string]struct {
		camera       rtspcam.Options
		script, mode string
	}{
		"passthrough": {rtspcam.Options{Encoding: highProfile}, "", "webrtc"},
		"encoded":     {rtspcam.Options{Codec: rtspcam.MJPEG}, "", "webrtc"},
		"no WebRTC":   {rtspcam.Options{}, "delete window.RTCPeerConnection", "mjpeg"},
	} {
		t.Run(name, func(t *testing.T) {
			r := startLive(t, filmed(t, test.camera, clip).URL(), Options{})
			r.showFaces(watch.Seen{Box: [4]int{140, 100, 40, 48}, Answer: event.Match, Name: markup}, watch.Seen{Box: [4]int{250, 180, 40, 48}, Reason: face.TooDark})
			r.visit(page)
			do(page, test.script+"; add()")
			requireAdvances(page, test.mode)
			if name == "passthrough" {
				eventually(t, func() bool { return !r.wish().Encoded })
				requireAdvances(page, test.mode)
			}
			page.Until("labels()[0] === String(number())")
			page.Until(fmt.Sprintf("labels().slice(1).join() === %q", markup+",Too dark"))

			// In a frame of another shape, the box stays on its part of the picture.
			do(page, `player.style.width = "800px"; player.style.height = "480px"`)
			page.Until(`(({x, y, width} = {}) => [x - 8, y - 8, width].map(Math.round).join())(player.shadowRoot.querySelector(".face")?.getBoundingClientRect()) === "144,120,128"`)
			if dir := os.Getenv("LINTEL_SCREENSHOTS"); dir != "" {
				require.NoError(t, os.WriteFile(filepath.Join(dir, "player-"+test.mode+".png"), page.Screenshot(), 0o600))
			}

			do(page, "player.hidden = true")
			eventually(t, func() bool { return r.Viewers() == 0 })
			do(page, "player.hidden = false")
			requireAdvances(page, test.mode)
			do(page, "player.remove()")
			eventually(t, func() bool { return r.Viewers() == 0 })
			require.Empty(t, page.Errors())
		})
	}
}

func TestBrowserReconnectsAndFallsBack(t *testing.T) {
	page := browser.New(t)
	r := startLive(t, numbered(t, 320, 240, 60), Options{})
	r.visit(page)
	do(page, "add()")
	requireAdvances(page, "webrtc")

	r.feed.Close()
	page.Until(`mode() === "failed" && player.shadowRoot.textContent.includes("not running")`)
	r.Attach("door", r.camera)
	requireAdvances(page, "webrtc")

	// As behind a firewall, the answer's addresses lead nowhere.
	do(page, `
		const { setRemoteDescription } = RTCPeerConnection.prototype;
		RTCPeerConnection.prototype.setRemoteDescription = function ({ type, sdp }) {
			return setRemoteDescription.call(this, { type, sdp: sdp.replace(/^a=(candidate|end-of).*\r\n/gm, "") });
		};
		player.remove();
		add();`)
	requireAdvances(page, "mjpeg")
	eventually(t, func() bool { return r.Viewers() == 1 })
}

func TestBrowserPlaysAsAnyWHEPClientWouldAsk(t *testing.T) {
	page := browser.New(t)
	startLive(t, smallTestSource, Options{}).visit(page)
	for _, kinds := range []string{`["video"]`, `["video", "audio"]`, `["audio", "video"]`} {
		for _, policy := range []string{"balanced", "max-bundle"} {
			t.Log(kinds, policy)
			do(page, fmt.Sprintf("window.peer?.close(); window.peer = new RTCPeerConnection({ bundlePolicy: %q }); window.kinds = %s", policy, kinds))
			browser.Eval[bool](page, `(async () => {
				kinds.forEach((kind) => peer.addTransceiver(kind));
				window.video = Object.assign(document.createElement("video"), { muted: true });
				peer.ontrack = ({ streams }) => { video.srcObject = streams[0]; video.play(); };
				await peer.setLocalDescription();
				const answer = await fetch("`+door+`/whep", { method: "POST", headers: { "Content-Type": "application/sdp" }, body: peer.localDescription.sdp });
				await peer.setRemoteDescription({ type: "answer", sdp: await answer.text() });
				return true;
			})()`)
			page.Until("video.videoWidth === 320")
		}
	}
}

// BenchmarkPage times the first picture from the player's being added, and
// each frame of the next 8 s from the camera's sending it to the page's showing it.
func BenchmarkPage(b *testing.B) {
	page, clip := browser.New(b), numbered(b, 1280, 720, benchFrames)
	for _, source := range benchSources {
		b.Run(source.name, func(b *testing.B) {
			camera := filmed(b, source.camera, clip)
			r := startLive(b, camera.URL(), Options{})
			r.visit(page)
			var firsts, delays []float64
			for b.Loop() {
				seen := browser.Eval[struct {
					First  float64
					Frames []struct{ Number, Shown float64 }
				}](page, `new Promise((resolve) => {
					const start = performance.now(), frames = [];
					let first;
					add();
					const next = () => player.video.requestVideoFrameCallback((now, { expectedDisplayTime }) => {
						first ??= expectedDisplayTime - start;
						frames.push({ Number: number(), Shown: performance.timeOrigin + expectedDisplayTime });
						if (now - start < 8000) return next();
						player.remove();
						resolve({ First: first, Frames: frames });
					});
					next();
				})`)
				firsts = append(firsts, seen.First)
				sent := camera.Sent()
				for _, frame := range seen.Frames {
					shown, i := time.UnixMicro(int64(1000*frame.Shown)), int(frame.Number)
					for i+benchFrames < len(sent) && sent[i+benchFrames].Before(shown) {
						i += benchFrames
					}
					delays = append(delays, shown.Sub(sent[i]).Seconds()*1000)
				}
				time.Sleep(700 * time.Millisecond) // so each visit meets another part of the key-frame interval
			}
			slices.Sort(firsts)
			slices.Sort(delays)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(firsts[len(firsts)/2], "first-ms")
			b.ReportMetric(firsts[len(firsts)-1], "first-max-ms")
			b.ReportMetric(delays[len(delays)/2], "delay-ms")
			b.ReportMetric(delays[len(delays)*95/100], "delay-p95-ms")
			b.ReportMetric(float64(len(delays))/float64(8*len(firsts)), "shown/s")
		})
	}
}
