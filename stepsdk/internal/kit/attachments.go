package main

import (
	"os"

	"github.com/stepmesh/stepmesh/stepsdk"
)

var attachmentSamples = map[string]func(*team){
	"attachments": attachments,
	"examples-tables-attachment": func(k *team) {
		k.Step("a JPEG image is attached", attachFile("cucumber.jpeg", "", "image/jpeg"))
		k.Step("a PNG image is attached", attachFile("cucumber.png", "", "image/png"))
	},
	"hooks-attachment": func(k *team) {
		k.Before(attachFile("cucumber.svg", "", "image/svg+xml"))
		k.Step("a step passes", pass)
		k.After(attachFile("cucumber.svg", "", "image/svg+xml"))
	},
	"global-hooks-attachments": func(k *team) {
		k.BeforeRun(attachText("Attachment from BeforeAll hook"))
		k.Step("a step passes", pass)
		k.AfterRun(attachText("Attachment from AfterAll hook"))
	},
}

func attachments(k *team) {
	k.Step("the string {string} is attached as {string}", func(t *step, text, mediaType string) { t.AttachText("", mediaType, text) })
	k.Step("the string {string} is logged", func(t *step, text string) { t.Logf("%s", text) })
	k.Step("text with ANSI escapes is logged", func(t *step) {
		var word []any
		for i, colour := range []string{"31", "91", "33", "32", "34", "95", "35"} {
			word = append(word, "\x1b["+colour+"m"+"rainbow"[i:i+1]+"\x1b[0m")
		}
		t.Logf("This displays a %s%s%s%s%s%s%s", word...)
	})
	k.Step("the following string is attached as {string}:", func(t *step, mediaType string, d stepsdk.DocString) { t.AttachText("", mediaType, d.Content) })
	k.Step("an array with {int} bytes is attached as {string}", func(t *step, size byte, mediaType string) {
		var data []byte
		for b := range size {
			data = append(data, b)
		}
		t.Attach("", mediaType, data)
	})
	k.Step("a PDF document is attached and renamed", attachFile("document.pdf", "renamed.pdf", "application/pdf"))
	k.Step("a link to {string} is attached", func(t *step, url string) { t.AttachText("", "text/uri-list", url) })
	k.Step("the string {string} is attached as {string} before a failure", func(t *step, text, mediaType string) error {
		t.AttachText("", mediaType, text)
		return fail(t)
	})
}

func attachFile(file, name, mediaType string) func(*step) error {
	return func(t *step) error {
		data, err := os.ReadFile(file)
		t.Attach(name, mediaType, data)
		return err
	}
}

func attachText(text string) func(*step) error {
	return func(t *step) error {
		t.AttachText("", "text/plain", text)
		return nil
	}
}
