package main

import "github.com/stepmesh/stepmesh/stepsdk"

var hookSamples = map[string]func(*team){
	"hooks": func(k *team) {
		k.Before(pass)
		k.Step("a step passes", pass)
		k.Step("a step fails", fail)
		k.After(pass)
	},
	"hooks-conditional": func(k *team) {
		k.Before(pass, stepsdk.Tags("@passing-hook"))
		k.Before(fail, stepsdk.Tags("@fail-before"))
		k.Step("a step passes", pass)
		k.After(fail, stepsdk.Tags("@fail-after"))
		k.After(pass, stepsdk.Tags("@passing-hook"))
	},
	"hooks-named": func(k *team) {
		k.Before(pass, stepsdk.Named("A named before hook"))
		k.Step("a step passes", pass)
		k.After(pass, stepsdk.Named("A named after hook"))
	},
	"hooks-skipped": func(k *team) {
		k.Before(pass)
		k.Before(skip, stepsdk.Tags("@skip-before"))
		k.Before(pass)
		k.Step("a normal step", pass)
		k.Step("a step that skips", skip)
		k.After(pass)
		k.After(skip, stepsdk.Tags("@skip-after"))
		k.After(pass)
	},
	"hooks-undefined": func(k *team) {
		k.Before(pass)
		k.After(pass)
	},
	"skipped-failing-hook": func(k *team) {
		k.Step("a step that skips", skip)
		k.After(fail)
	},
	"global-hooks": func(k *team) {
		k.BeforeRun(pass)
		k.BeforeRun(pass)
		k.Step("a step passes", pass)
		k.Step("a step fails", fail)
		k.AfterRun(pass)
		k.AfterRun(pass)
	},
	"global-hooks-beforeall-error": func(k *team) {
		k.BeforeRun(pass)
		k.BeforeRun(fail)
		k.BeforeRun(pass)
		k.Step("a step passes", pass)
		k.AfterRun(pass)
		k.AfterRun(pass)
	},
	"global-hooks-afterall-error": func(k *team) {
		k.BeforeRun(pass)
		k.BeforeRun(pass)
		k.Step("a step passes", pass)
		k.AfterRun(pass)
		k.AfterRun(fail)
		k.AfterRun(pass)
	},
}
