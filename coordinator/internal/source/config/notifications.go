package config

import (
	"errors"
	"slices"
)

// Target is a place that is told of runs.
type Target struct {
	// Slack is the URL of an incoming webhook, or with Token and Channel that of chat.postMessage.
	Slack   Parameter `yaml:"slack"`
	Token   Parameter `yaml:"token"`
	Channel Text      `yaml:"channel"`
	// Webhook is a URL that gets JSON, signed with Secret.
	Webhook Parameter `yaml:"webhook"`
	Secret  Parameter `yaml:"secret"`

	// On holds some of [Occasions]. Each of the others, if it is given, limits what the target hears of.
	On           List `yaml:"on"`
	Team         Text `yaml:"team"`
	Projects     List `yaml:"projects"`
	Environments List `yaml:"environments"`
	Definitions  List `yaml:"definitions"`
}

// Occasions holds what a target can be told of.
var Occasions = []Text{"finish", "failure", "recovery", "hold"}

func (t Target) check() error {
	var none Parameter
	switch toSlack := t.Slack != none || t.Token != none; {
	case toSlack == (t.Webhook != none):
		return errors.New("give either slack or token, or else webhook")
	case (t.Token != none) != (t.Channel != ""):
		return errors.New("token and channel go together; an incoming webhook has a channel of its own")
	case toSlack == (t.Secret != none):
		return errors.New("a webhook needs a secret to sign with, and Slack takes none")
	case slices.ContainsFunc(t.On, func(on Text) bool { return !slices.Contains(Occasions, on) }):
		return errors.New("on is a list of finish, failure, recovery and hold")
	}
	return nil
}
