// Package browser drives a real, headless Chromium in tests.
package browser

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// patience bounds each step. Only a failure waits that long.
const patience = 60 * time.Second

// Page is the one tab of a browser that lasts as long as the test.
type Page struct {
	tb  testing.TB
	ctx context.Context

	mu     sync.Mutex
	errors []string
}

// New starts the Chromium on the PATH with an empty profile, and any further options.
func New(tb testing.TB, options ...chromedp.ExecAllocatorOption) *Page {
	tb.Helper()
	options = slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 800),
		chromedp.StartTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it cannot start as root otherwise
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("allow-loopback-in-peer-connection", true),
		chromedp.Flag("disable-features", "Translate,MediaRouter,WebRtcHideLocalIpsWithMdns"), // no multicast
	}, options)
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	var listening sync.WaitGroup
	tb.Cleanup(func() {
		closeTab()
		release()
		listening.Wait()
	})
	require.NoError(tb, chromedp.Do(ctx), "starting Chromium")

	p := &Page{tb: tb, ctx: ctx}
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Type == chromedp.ConsoleError || m.IsException() {
				p.mu.Lock()
				p.errors = append(p.errors, m.Text+" "+m.URL)
				p.mu.Unlock()
			}
		}
	})
	return p
}

// Context is the tab's, for what Page does not offer.
func (p *Page) Context() context.Context { return p.ctx }

// Errors returns the console's errors so far: exceptions, failed requests and breaches of the content policy.
func (p *Page) Errors() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.errors)
}

// Do takes steps that must succeed.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.tb.Helper()
	run(p, chromedp.Steps(steps...), "a step in the browser")
}

// Open loads an address.
func (p *Page) Open(url string) {
	p.tb.Helper()
	run(p, chromedp.Navigate(url), url)
}

// Holds reports whether a JavaScript expression is truthy. While the page is being replaced, none is.
func (p *Page) Holds(expression string) bool {
	p.tb.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
	require.NotErrorAs(p.tb, err, new(*chromedp.ExceptionError), expression)
	return holds
}

// Until waits for a JavaScript expression to be truthy.
func (p *Page) Until(expression string) {
	p.tb.Helper()
	for deadline := time.Now().Add(patience); !p.Holds(expression); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.tb.Fatalf("waited in vain for %s\nthe page says:\n%s\nerrors: %q", expression, Eval[string](p, "document.body.innerText"), p.Errors())
		}
	}
}

// Screenshot returns a PNG of what is in view.
func (p *Page) Screenshot() []byte {
	p.tb.Helper()
	return run(p, chromedp.CaptureScreenshot(), "a screenshot")
}

// Eval returns the value of a JavaScript expression, or of the promise that it gives.
func Eval[T any](p *Page, expression string) T {
	p.tb.Helper()
	return run(p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise), expression)
}

func run[T any](p *Page, action chromedp.Action[T], what string) T {
	p.tb.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	require.NoError(p.tb, err, what)
	return value
}
