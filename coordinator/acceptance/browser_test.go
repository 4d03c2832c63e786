//go:build unix

package acceptance

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// tab is one of Chromium's. It finds things by the words that a person sees, and uses the mouse and the keyboard.
type tab struct {
	*world
	ctx   context.Context
	close func()
	// console holds what the page has logged. A test fails on whatever it has not taken from there.
	console *buffer
}

const wide, tall = 1360, 860

// browser starts one with no cookies, which must come after the coordinator so that it ends first, and which saves downloads in the world's folder.
func (w *world) browser() *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testbed.Program(w.t, "chromium")), chromedp.NoSandbox, chromedp.Flag("no-proxy-server", true))
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	w.t.Cleanup(cancel)
	b := (&tab{world: w, ctx: ctx}).another()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: w.dir})
	require.NoError(w.t, err)
	return b
}

// another opens a tab in the same browser.
func (b *tab) another() *tab {
	ctx, cancel := chromedp.NewContext(b.ctx)
	n := &tab{b.world, ctx, cancel, &buffer{}}
	require.NoError(b.t, chromedp.Do(ctx, chromedp.EmulateViewport(wide, tall)))
	messages := chromedp.Console(ctx)
	go func() {
		for m, err := range messages {
			if err == nil && m.Type != "debug" {
				fmt.Fprintln(n.console, m.Type, m.Text, m.URL, m.Line+1)
			}
		}
	}()
	b.t.Cleanup(func() {
		if b.t.Failed() && ctx.Err() == nil {
			n.keep("failed-" + b.t.Name())
		}
		assert.Empty(b.t, n.console.String(), "the console")
		cancel()
	})
	return n
}

// refused takes the line that the browser logs for a request that the test has made to fail.
func (b *tab) refused(status int) {
	b.t.Helper()
	b.await("the refusal is logged", func() bool { return b.console.String() != "" })
	require.Contains(b.t, b.console.String(), fmt.Sprint("status of ", status))
	require.Equal(b.t, 1, strings.Count(b.console.String(), "\n"), b.console.String())
	b.console.reset()
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, actions...))
}

func (b *tab) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.vars["server"] + strings.TrimPrefix(path, b.vars["server"])))
}

func evaluate[T any](b *tab, script string, args ...any) (T, error) {
	for i, arg := range args {
		encoded, _ := json.Marshal(arg)
		args[i] = string(encoded)
	}
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](fmt.Sprintf(script, args...), chromedp.EvalAwaitPromise))
}

// until waits for a script to give something, through any loading of pages.
func until[T any](b *tab, script string, args ...any) T {
	b.t.Helper()
	for deadline := time.Now().Add(*browserPatience); ; time.Sleep(20 * time.Millisecond) {
		got, err := evaluate[*T](b, `document.readyState === "complete" && !document.querySelector("#editor:not([data-ready])") && (`+script+`) || null`, append([]any{}, args...)...)
		if err == nil && got != nil {
			return *got
		}
		if time.Now().After(deadline) {
			shown, _ := evaluate[string](b, `location.href + "\n" + document.body.innerText`)
			b.t.Fatalf("gave up waiting for %s %q: %v\n%s\n%s", script[:min(len(script), 70)], args, err, shown, b.console)
		}
	}
}

// sees waits until a part of the page has a text.
func (b *tab) sees(selector, text string) {
	b.t.Helper()
	until[bool](b, `[...document.querySelectorAll(%s)].some((e) => e.checkVisibility() && e.innerText.replace(/\s+/g, " ").includes(%s))`, selector, text)
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return until[string](b, `((e) => e && (e.value || e.innerText))(document.querySelector(%s))`, selector)
}

// click presses the control with a name, or else the first whose name starts so.
func (b *tab) click(name string) {
	b.t.Helper()
	at := until[[2]float64](b, `((wanted) => {
		const all = [...(document.querySelector("dialog[open]") ?? document).querySelectorAll("a, button, summary, label, input, [role=option]")].filter((e) => e.checkVisibility() && !e.disabled);
		const name = (e) => (e.ariaLabel ?? e.innerText ?? "").replace(/\s+/g, " ").trim();
		const e = all.find((e) => name(e) === wanted) ?? all.find((e) => name(e).startsWith(wanted));
		e?.scrollIntoView({block: "nearest"});
		const box = (e?.control ?? e)?.getClientRects()[0];
		return box && !e.closest("[aria-busy]") && [box.x + box.width / 2, box.y + box.height / 2];
	})(%s)`, name)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// keys sends each letter with its key press, as a keyboard does, so that a page can take the key for itself.
func (b *tab) keys(keys string) {
	for _, r := range keys {
		key := kb.Keys[r]
		event := input.DispatchKeyEventParams{Key: key.Key, Code: key.Code, WindowsVirtualKeyCode: key.Windows, Text: key.Text}
		for _, event.Type = range []input.DispatchKeyEventType{"keyDown", "keyUp"} {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event)
			require.NoError(b.t, err)
		}
	}
}

func (b *tab) control(key string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(key, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

func (b *tab) paste(text string) {
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(b.t, err)
}

func (b *tab) fill(label, text string) {
	b.t.Helper()
	b.click(label)
	b.control("a")
	b.paste(text)
}

// line puts the editor's cursor at the end of a line, by a click on its number.
func (b *tab) line(number int) {
	b.t.Helper()
	at := until[[2]float64](b, `((e) => e && (e.scrollIntoView({block: "nearest"}), e = e.getBoundingClientRect(), [e.x + 9, e.y + 9]))(document.querySelector(".gutter").children[%s])`, number-1)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b *tab) signIn(name string) {
	b.t.Helper()
	b.open("/")
	b.fill("Name", name)
	b.fill("Password", password)
	b.keys("\r")
	b.sees("h1", "Home")
}

// keep saves a picture if STEPMESH_TEST_OUTPUT names a folder.
func (b *tab) keep(name string) {
	if dir := os.Getenv("STEPMESH_TEST_OUTPUT"); dir != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600))
	}
}

// inspect has axe-core look at the page: light on a wide screen, and dark on a phone, where it must not scroll sideways.
func (b *tab) inspect(name string) {
	b.t.Helper()
	axe, err := os.ReadFile(filepath.Join(testbed.NodePackage(b.t, "axe-core"), "axe.min.js"))
	require.NoError(b.t, err)
	until[bool](b, `true`)
	b.do(chromedp.Evaluate[chromedp.Void](string(axe)))
	for _, screen := range []struct {
		scheme string
		width  int64
	}{{"dark", 380}, {"light", wide}} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}}})
		require.NoError(b.t, err)
		b.do(chromedp.EmulateViewport(screen.width, tall))
		faults, err := evaluate[[]string](b, `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => [
			...violations.filter((v) => ["serious", "critical"].includes(v.impact)).flatMap((v) => v.nodes.slice(0, 2).map((n) => v.id + " " + n.target + " " + n.failureSummary)),
			...(document.documentElement.scrollWidth > innerWidth ? ["it scrolls sideways"] : [])])`)
		require.NoError(b.t, err)
		assert.Empty(b.t, faults, "%s, %s", name, screen.scheme)
		b.keep(name + "-" + screen.scheme)
	}
}

var browserPatience = flag.Duration("browser.patience", patience, "how long to wait for a page")

func (b *tab) front() {
	_, err := chromedp.Call(b.ctx, page.BringToFront, struct{}{})
	require.NoError(b.t, err)
}
