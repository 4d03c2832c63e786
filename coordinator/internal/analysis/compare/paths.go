package compare

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// root finds what a path has before the part that a project keeps: a scheme, the way up, or the folder that a build copies resources to.
var root = regexp.MustCompile(`^(?:.*[/:])?(?:target/(?:test-)?classes|build/resources/[^/]+|[^/]+\.jar!)/|^(?:classpath:|file:)?(?:\.\./|/)*`)

func segments(uri string) []string {
	if strings.HasPrefix(uri, "classpath:") || strings.HasPrefix(uri, "file:") {
		unescaped, err := url.PathUnescape(uri)
		if err == nil {
			uri = unescaped
		}
	}
	uri = path.Clean(strings.ReplaceAll(uri, `\`, "/"))
	return strings.Split(path.Clean(root.ReplaceAllString(uri, "")), "/")
}

// closeness is 0 unless one path ends in the other, as where the two were started in different folders. Equal paths come closest.
func closeness(a, b []string) int {
	shared := min(len(a), len(b))
	if !slices.Equal(a[len(a)-shared:], b[len(b)-shared:]) {
		return 0
	}
	if len(a) == len(b) {
		return 2*shared + 1
	}
	return 2 * shared
}

// pairFiles returns the run's file for each of a report's. Two files are a pair if no other comes as close to either.
func pairFiles(ours, theirs []string) map[string]string {
	type link struct {
		ours, theirs string
		closeness    int
	}
	byName := map[string][]string{}
	for _, uri := range ours {
		byName[path.Base(uri)] = append(byName[path.Base(uri)], uri)
	}
	byCloseness := map[int][]link{}
	closest := 0
	for _, their := range theirs {
		parts := segments(their)
		for _, our := range byName[parts[len(parts)-1]] {
			l := link{our, their, closeness(segments(our), parts)}
			byCloseness[l.closeness] = append(byCloseness[l.closeness], l)
			closest = max(closest, l.closeness)
		}
	}
	pairs := map[string]string{}
	// These count the links of each file that are as close as the present ones, or closer.
	ourLinks := map[string]int{}
	theirLinks := map[string]int{}
	for level := closest; level > 0; level-- {
		open := slices.DeleteFunc(byCloseness[level], func(l link) bool { return ourLinks[l.ours] > 0 || theirLinks[l.theirs] > 0 })
		for _, l := range open {
			ourLinks[l.ours]++
			theirLinks[l.theirs]++
		}
		for _, l := range open {
			if ourLinks[l.ours] == 1 && theirLinks[l.theirs] == 1 {
				pairs[l.theirs] = l.ours
			}
		}
	}
	return pairs
}
